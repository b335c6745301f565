"""Installed outside the checkout, the main job runs with the built-in configs."""

import shutil
import subprocess

import pytest
from conftest import EXAMPLE, TAC_OPT

from tac_opt import __version__

BUILD = TAC_OPT.parents[1]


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
    for name in ("tac-opt", "tac-study", "tac-translate"):
        assert run(tmp_path / "usr/bin" / name, "--version") == f"{name} {__version__}\n"
    shutil.copy(EXAMPLE, tmp_path / "model.tflite")
    # That flag hands over to the plugin host, which must have come along.
    job = ["model.tflite", "--config=pixel4", "--allow-plugins", "-o"]
    run(tmp_path / "usr/bin/tac-opt", *job, "installed.tflite", cwd=tmp_path, env={})
    tac_opt(*job, "built.tflite")
    assert (tmp_path / "installed.tflite").read_bytes() == (tmp_path / "built.tflite").read_bytes()
