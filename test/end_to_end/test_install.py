"""Installed outside the checkout, the main job runs with the built-in configs."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest
from conftest import EXAMPLE, ROOT, TAC_OPT

from tac_opt import __version__
from tac_opt.compiler.executables import execute

BUILD = TAC_OPT.parents[1]
COMMANDS = ("tac-opt", "tac-run", "tac-study", "tac-translate")
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def from_cmake(folder):
    run("cmake", "--install", BUILD, "--prefix", folder / "usr", "--component", "executables")


def from_deb(folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder / "pack")
    (package,) = folder.glob(f"pack/tac-opt_{__version__}_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "libc6" in needs
    assert "llvm" not in needs
    run("dpkg-deb", "--extract", package, folder)
    assert (folder / "usr/share/doc/tac-opt/docs/install.md").exists()


@pytest.mark.parametrize("install", [from_cmake, from_deb])
def test_main_job(tac_opt, tmp_path, install):
    install(tmp_path)
    for name in COMMANDS:
        assert run(tmp_path / "usr/bin" / name, "--version") == f"{name} {__version__}\n"
    shutil.copy(EXAMPLE, tmp_path / "model.tflite")
    # That flag hands over to the plugin host, which must have come along.
    job = ["model.tflite", "--config=pixel4", "--allow-plugins", "-o"]
    run(tmp_path / "usr/bin/tac-opt", *job, "installed.tflite", cwd=tmp_path, env={})
    tac_opt(*job, "built.tflite")
    assert (tmp_path / "installed.tflite").read_bytes() == (tmp_path / "built.tflite").read_bytes()


@pytest.mark.parametrize("name", [*COMMANDS, "tac-opt-plugin-host"])
def test_needs_only_libraries_that_every_linux_has(name):
    needed = re.findall(r"NEEDED.*\[lib(.+)\.so", run("readelf", "-d", TAC_OPT.with_name(name)))
    assert "c" in needed
    assert set(needed) <= {"c", "dl", "gcc_s", "m", "pthread", "resolv", "rt", "stdc++", "z"}


def test_the_wheel_brings_what_the_package_imports():
    imported = set()
    for path in ROOT.glob("python/tac_opt/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "tac_opt", "tflite_micro"}
    required = {re.match(r"[\w-]+", line)[0] for line in PYPROJECT["project"]["dependencies"]}
    assert {"pillow" if name == "PIL" else name.replace("_", "-") for name in imported} == required


def test_a_failed_source_install_names_the_build_packages():
    packages = run("bash", "-c", 'source scripts/setup.sh; echo "${BUILD_PACKAGES[@]}"', cwd=ROOT)
    message = PYPROJECT["tool"]["scikit-build"]["messages"]["after-failure"]
    assert set(packages.split()) - set(message.split()) <= {"libgtest-dev", "python3-venv"}


def test_finds_the_commands_of_a_user_install_that_is_not_on_path(tmp_path, monkeypatch):
    monkeypatch.setitem(sysconfig.get_config_vars(), "userbase", str(tmp_path))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tac-user-install").symlink_to(TAC_OPT)
    assert execute("tac-user-install", "--version").returncode == 0
