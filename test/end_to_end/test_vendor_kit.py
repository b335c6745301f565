"""The installed kit, plugins and `--check-config`, as a vendor meets them."""

import json
import os
import subprocess

import pytest
from conftest import ROOT, TAC_OPT
from contents import op_kinds
from graphs import chain, counter
from runtime_command import DELEGATE
from systems import device, system
from test_configs import BUILT_INS

from tac_opt.runtimes.model import Model

BUILD = TAC_OPT.parents[1]
EXAMPLE = ROOT / "examples/vendor"
BUILT_EXAMPLE = BUILD / "examples/vendor"
ACME = f"--config={BUILT_EXAMPLE}/with-plugin.json", "--allow-plugins"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_kit_builds_the_example_and_a_program_outside_the_tree(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    assert not any(str(ROOT) in file.read_text() for file in prefix.rglob("*.cmake"))
    (tmp_path / "program").mkdir()
    (tmp_path / "program/CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        include({prefix}/share/tac-opt/compiler.cmake)
        project(program CXX)
        find_package(tac-opt REQUIRED)
        add_executable(program main.cpp)
        target_link_libraries(program tac-opt::driver)""")
    (tmp_path / "program/main.cpp").write_text("""
        #include "driver/Compile.h"
        int main(int, char **argv) {
          tac::CompileOptions options{.input = argv[1], .config = "pixel4"};
          return tac::compile(options, llvm::outs(), llvm::outs()) ? 0 : 1;
        }""")
    # The same generator as ours, since a bare machine may lack make.
    environment = os.environ | {"CMAKE_GENERATOR": "Ninja"}
    for source, build in [(EXAMPLE, tmp_path / "acme"), (tmp_path / "program", tmp_path / "built")]:
        run("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", env=environment)
        run("cmake", "--build", build)
    assert "0 tests failed out of 9" in run("ctest", "--output-on-failure", cwd=tmp_path / "acme")
    assert "Proved optimal" in run(
        tmp_path / "built/program", ROOT / "examples/classifier_int8.tflite"
    )


def test_partition_becomes_a_custom_op_in_each_form(tac_opt, tmp_path):
    model = EXAMPLE / "model.mlir"
    tac_opt(model, *ACME, "-o", "flat.tflite", "--emit-devices=out", "--report=plan.json")
    assert op_kinds(tmp_path / "flat.tflite") == ["custom", "conv_2d"]
    assert op_kinds(tmp_path / "out/NPU.tflite") == ["custom"]
    [graph] = Model(tmp_path / "flat.tflite").graphs
    program = bytes(graph.ops[0].table.customOptions)
    assert program.startswith(b"conv_2d @0;mul @2304;logistic;mul;mul;.")
    assert graph.tensors[graph.ops[0].outputs[0]].name == "energy"
    assert sum(tensor.is_constant for tensor in graph.tensors) == 1
    [planned] = json.loads((tmp_path / "plan.json").read_text())["subgraphs"]
    assert (planned["ops"][0]["cost_source"], planned["ops"][0]["cost_us"]) == ("plugin", 23.04)
    [step, _] = json.loads((tmp_path / "out/schedule.json").read_text())["entries"][0]["steps"]
    assert step["predicted_us"] == pytest.approx(50 + planned["partitions"][0]["compute_us"])

    tac_opt(model, *ACME, "--compile-partitions=off", "-o", "flat.tflite")
    assert "custom" not in op_kinds(tmp_path / "flat.tflite")
    assert "--compile-partitions=off" in tac_opt.fails(
        model, *ACME, "--composites", "-o", "c.tflite"
    )


def test_partition_with_state_keeps_its_ops(tac_opt, tmp_path):
    config = system(device("NPU", None, compiler="acme.compile"))
    flags = tac_opt.config(config), f"--plugin={BUILT_EXAMPLE}/libacme.so", "-o", "out.tflite"
    assert "are not compiled" in tac_opt(counter().save(tmp_path / "m.tflite"), *flags).stderr
    assert "custom" not in op_kinds(tmp_path / "out.tflite")


def test_config_loads_no_code_unless_allowed(tac_opt, tmp_path):
    model = chain("neg").save(tmp_path / "m.tflite")
    source = '#include <cstdio>\nstatic auto *mark = std::fopen("ran", "w");'
    run("clang++-22", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "mark.so", input=source)
    config = tac_opt.config(system(plugins=["mark.so"]))
    for flags in [(model, config), (config, "--check-config")]:
        assert "plugins[0]: it asks for the native code in 'mark.so'" in tac_opt.fails(*flags)
    assert "add TAC_PLUGIN" in tac_opt.attempt(model, config, "--allow-plugins").stderr
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "static int info[] = {99, 22, 1};",
            "it is for plugin interface 99, and this tac-opt has 2",
        ),
        ("static int info[] = {2, 19, 1};", "it was built with LLVM 19"),
        ("static int info[] = {2, 22, 0};", "it must be built with Clang"),
        ("extern int info[];", "undefined symbol: info"),
    ],
)
def test_plugin_that_does_not_fit_says_why(tac_opt, tmp_path, source, message):
    source += "int *tacPluginInfo(void) { return info; }"
    run("clang-22", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "p.so", input=source)
    assert message in tac_opt.fails(EXAMPLE / "model.mlir", "--plugin", "p.so")


def test_missing_plugins_and_names(tac_opt):
    model, plugin = EXAMPLE / "model.mlir", f"--plugin={BUILT_EXAMPLE}/libacme.so"
    assert "there is no such file" in tac_opt.fails(model, "--plugin=missing.so")
    assert "invalid ELF header" in tac_opt.fails(model, f"--plugin={model}")
    assert "it has no entry point" in tac_opt.fails(model, f"--plugin={DELEGATE}")
    config = tac_opt.config(system(device("NPU", None, compiler="acme.compil")))
    assert "load its plugin with tac-opt --plugin=FILE" in tac_opt.fails(model, config)
    assert "did you mean 'acme.compile'" in tac_opt.fails(model, config, plugin)


@pytest.mark.parametrize("path", BUILT_INS, ids=lambda path: path.stem)
def test_built_in_configs_pass_the_check(tac_opt, path):
    assert " is a valid " in tac_opt("--check-config", path).stdout


def test_check_finds_what_would_fail_a_later_model(tac_opt):
    npu = device("NPU", ["neg", "abs", "exp"])
    npu["cost_model"] = {"ops": {"neg": {}, "sin": {}}, "fits": {"abs": [{"terms": {"1": 1}}]}}
    message = tac_opt.fails(tac_opt.config(system(npu)), "--check-config")
    assert "NPU accepts exp, and has no cost for that" in message

    del npu["target"]["ops"]["exp"]
    report = tac_opt(tac_opt.config(system(npu)), "--check-config").stdout
    assert "warning: no formula covers abs" in report
    assert "note: it has costs but no rule for sin" in report

    npu["target"]["ops"]["neg"] = {"min_version": 3, "max_version": 2}
    assert "so it accepts no op" in tac_opt.fails(tac_opt.config(system(npu)), "--check-config")
    npu["target"] = {"ops": {}, "decompositions": ["missing.mlir"]}
    message = tac_opt.fails(tac_opt.config(system(npu)), "--check-config")
    assert "missing.mlir" in message
    assert "target.decompositions[0]" in message
