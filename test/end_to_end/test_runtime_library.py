"""The runtime library, built alone: under each sanitizer, as an installed package, and for Arm."""

import os
import shutil

import concurrent_models as models
import numpy as np
import pytest
from concurrent_models import emit, twins, with_b_for
from conftest import ROOT, TAC_OPT
from native_runs import entries_of
from test_install import run

from tac_opt.litert import LIBRARY

BUILD = TAC_OPT.parents[1]


def build(source, name, *definitions, target="all"):
    """The folder is kept, so that later runs rebuild only what has changed."""
    folder = BUILD / "runtime-builds" / name
    run("cmake", "-S", ROOT / source, "-B", folder, "-GNinja", *(f"-D{d}" for d in definitions))
    run("cmake", "--build", folder, "--target", target)
    return folder


@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_under_sanitizers(tac_opt, tmp_path, sanitizers):
    throughput = "--objective=throughput"
    emit(tac_opt, models.chain(), with_b_for("square"), throughput, folder="chain")
    emit(tac_opt, models.branches(), twins(concurrent=True), folder="branches")
    emit(tac_opt, models.counter(), with_b_for("neg"), "--pin-op=neg=B", folder="counter")
    emit(tac_opt, models.lookup(), with_b_for("neg"), throughput, folder="lookup")
    emit(tac_opt, models.delay(), twins(), folder="delay")
    assert entries_of(tmp_path / "branches")[0]["concurrent"]
    steps = entries_of(tmp_path / "counter")[0]["steps"]
    assert [step["stateful"] for step in steps] == [True, False, True]

    flags = f"-O1 -gline-tables-only -fsanitize={sanitizers} -fno-sanitize-recover=all"
    compiler = [
        "CMAKE_CXX_COMPILER=clang++-22",
        f"CMAKE_CXX_FLAGS={flags}",
        "CMAKE_BUILD_TYPE=None",
    ]
    folder = build("test/runtime", sanitizers.split(",")[0], *compiler, target="tac-runtime-tests")
    environment = os.environ | {"TAC_LITERT": str(LIBRARY)}
    assert "PASSED" in run(folder / "tac-runtime-tests", cwd=tmp_path, env=environment)


def test_the_example_builds_against_the_installed_package(tac_opt, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "usr", "--component", "runtime")
    [library] = (tmp_path / "usr").rglob("libtac_runtime.so.1")
    run("strip", library)
    assert library.stat().st_size < 1_000_000
    names = run("nm", "--dynamic", "--demangle", library)
    assert "tacOpenFolder" in names
    assert "llvm" not in names

    shutil.copytree(ROOT / "examples/runtime", tmp_path / "app")
    # A bare machine may lack cc and make.
    flags = ["-GNinja", "-DCMAKE_C_COMPILER=clang-22", f"-DCMAKE_PREFIX_PATH={tmp_path}/usr"]
    run("cmake", "-S", "app", "-B", "app/build", *flags, cwd=tmp_path)
    run("cmake", "--build", "app/build", cwd=tmp_path)
    model = models.Model()
    graph, centres = model.main, [0.02, 0.31, 0.62, 0.93]
    distances = graph.op("sub", graph.input([1, 4]), graph.constant(centres))
    graph.returns(graph.op("neg", graph.op("abs", distances)))
    assert "period_us" in emit(tac_opt, model, twins(), "--objective=throughput")
    printed = run(tmp_path / "app/build/classify", tmp_path / "out", LIBRARY)
    classes = [np.abs(np.subtract(centres, frame / 10)).argmin() for frame in range(10)]
    assert printed.splitlines() == [f"frame {i}: class {best}" for i, best in enumerate(classes)]


def test_it_cross_compiles_for_aarch64():
    folder = build("runtime", "aarch64", "CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++")
    for name in ("libtac_runtime.so.1", "tac-run"):
        assert "ARM aarch64" in run("file", folder / name)
