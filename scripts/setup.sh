# Sourced by the other scripts: installs what is missing, and builds.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(
  ccache clang-22 cmake flatbuffers-compiler libeigen3-dev libflatbuffers-dev libgtest-dev
  libhwy-dev libmlir-22-dev libzstd-dev lld-22 llvm-22-dev llvm-22-tools mlir-22-tools ninja-build
  nlohmann-json3-dev python3-venv rapidjson-dev zlib1g-dev
)
LLVM_BIN=/usr/lib/llvm-22/bin
PYTHON=build/venv/bin/python

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

install_packages() {
  command -v dpkg-query >/dev/null ||
    die "this script needs Debian 12 or later. Elsewhere, install the equivalents of: $*"
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing Debian packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    die "the packages did not install. If apt has no LLVM 22, add its source from apt.llvm.org"
}

# Each argument is a pip requirement. A stamp per list saves asking pip again.
install_python_packages() {
  if [[ ! -x build/venv/bin/pip ]]; then
    say "Creating a Python environment in build/venv"
    /usr/bin/python3 -m venv build/venv
  fi
  local stamp
  stamp=build/venv/installed-$(cksum <<<"$*" | cut -d' ' -f1)
  [[ -e $stamp ]] && return 0
  say "Installing into build/venv: $*"
  "$PYTHON" -m pip install --quiet --disable-pip-version-check "$@" && touch "$stamp"
}

install_runtime() {
  install_python_packages ai-edge-litert numpy pillow scipy soundfile tqdm xxhash
  # The examples and benchmarks import the package from this checkout.
  echo "$PWD/python" >"$("$PYTHON" -c 'import site; print(site.getsitepackages()[0])')/tac_opt.pth"
  mkdir -p build/bin
  ln -sf "$PWD/scripts/tac-runtime" build/bin/tac-runtime
}

build() {
  say "Building into build/ (the first build takes a few minutes)"
  [[ -e build/build.ninja ]] || cmake --preset default --log-level=ERROR -Wno-dev >/dev/null
  cmake --build --preset default --parallel "$(nproc)" "$@"
}
