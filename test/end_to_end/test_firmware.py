"""`-o model.cc`: the source is compiled here against a resolver that prints what it is given."""

import re
import subprocess

import pytest
from conftest import EXAMPLE
from graphs import chain, counter
from micro_runs import assert_same_bits

from tac_opt.model_builder import Model

MAIN = """
#include <cstdint>
#include <cstdio>
#include "HEADER"
int main() {
  SPACE::OpResolver resolver;
  if (SPACE::RegisterOps(resolver) != kTfLiteOk || uintptr_t(SPACE::kModel) % 16 != 0)
    return 1;
  fprintf(stderr, "%d %zu %d", resolver.room, SPACE::kArenaBytes, SPACE::kResourceVariables);
  fwrite(SPACE::kModel, 1, SPACE::kModelBytes, stdout);
}
"""
RESOLVER = """
#include <cstdio>
enum TfLiteStatus { kTfLiteOk, kTfLiteError };
#define TF_LITE_ENSURE_STATUS(call) if ((call) != kTfLiteOk) return kTfLiteError
#define OP(name) TfLiteStatus Add##name() { fputs(#name " ", stderr); --room; return kTfLiteOk; }
namespace tflite {
template <int N> struct MicroMutableOpResolver {
  int room = N;
  OP(Add) OP(AssignVariable) OP(CallOnce) OP(Conv2D) OP(HardSwish) OP(Logistic) OP(Mul) OP(Neg)
  OP(ReadVariable) OP(Tanh) OP(VarHandle) OP(Sub)
};
}
"""


def firmware_of(tac_opt, model, stem="model", space="model_data"):
    """Returns the ops that it registers, its arena's size, its variables, and its model's path."""
    folder = tac_opt.folder
    tac_opt(model.save(folder / "m.tflite"), "--simplify=off", "-o", f"./{stem}.cc")
    (folder / "tensorflow/lite/micro").mkdir(parents=True)
    (folder / "tensorflow/lite/micro/micro_mutable_op_resolver.h").write_text(RESOLVER)
    (folder / "main.cpp").write_text(MAIN.replace("HEADER", f"{stem}.h").replace("SPACE", space))
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I.", "-o", "firmware"]
    subprocess.run(["clang++-22", *flags, "main.cpp", f"./{stem}.cc"], cwd=folder, check=True)
    result = subprocess.run([folder / "firmware"], capture_output=True, check=True)
    (folder / "array.tflite").write_bytes(result.stdout)
    *ops, room, arena, variables = result.stderr.decode().split()
    assert room == "0"
    return ops, int(arena), int(variables), folder / "array.tflite"


def test_the_array_runs_in_the_arena_with_exactly_its_ops(tac_opt, tmp_path):
    ops, arena, variables, path = firmware_of(tac_opt, chain("conv_2d", "hard_swish", "conv_2d"))
    assert (ops, variables) == (["Conv2D", "HardSwish"], 0)
    assert arena < 10_000
    assert_same_bits(tmp_path / "m.tflite", path, arena)


def test_bodies_and_variables_count(tac_opt, tmp_path):
    ops, arena, variables, path = firmware_of(tac_opt, counter())
    assert {"AssignVariable", "CallOnce", "ReadVariable", "VarHandle"} <= set(ops)
    assert variables == 1
    assert_same_bits(tmp_path / "m.tflite", path, arena)


@pytest.mark.parametrize(
    ("stem", "space"),
    [("int", "int_model"), ("2x-net v1.0", "model_2x_net_v1_0"), ("猫", "model_data")],
)
def test_names_stay_identifiers(tac_opt, tmp_path, stem, space):
    model = Model()
    names = ["a/b:0", "a b 0", "*/ \\\n#error", "", "é"]
    inputs = [model.main.input([4], name=name) for name in names]
    model.main.returns(*(model.main.op("neg", x, name="class") for x in inputs[:2]))
    firmware_of(tac_opt, model, stem, space)
    found = re.findall(r"(k(?:In|Out)put\w*) = (\d)", (tmp_path / f"{stem}.h").read_text())
    assert found == [
        *[("kInputAB0", "0"), ("kInputAB0_1", "1"), ("kInputError", "2"), ("kInput", "3")],
        *[("kInput_4", "4"), ("kOutputClass", "0"), ("kOutputClass_1", "1")],
    ]


def test_what_firmware_cannot_hold_is_refused(tac_opt, tmp_path):
    path = chain("neg", "Mine").save(tmp_path / "m.tflite")
    assert "Mine" in tac_opt.fails(path, "-o", "model.cc")
    mine = {"ops": {"custom": {"custom_codes": ["Mine"]}}}
    config = {"extends": "cortex-m", "devices": [{"name": "CPU", "target": mine}]}
    assert '"registrations"' in tac_opt.fails(path, tac_opt.config(config), "-o", "model.cc")
    mine["arena"] = {"registrations": {"Mine": "AddMine"}}
    tac_opt(path, tac_opt.config(config), "-o", "model.cc")
    assert "resolver.AddMine()" in (tmp_path / "model.cc").read_text()

    path = chain("neg").save(tmp_path / "m.tflite")
    assert "such as cortex-m" in tac_opt.fails(path, "--config=pixel4", "-o", "phone.cc")
    assert "#include" in tac_opt.fails(path, "-o", 'a"b.cc')
    assert "net.h" in tac_opt.fails(path.rename(tmp_path / "net.h"), "-o", "net.cc")


def test_a_plan_for_an_npu_is_not_mistaken_for_firmware_that_uses_it(tac_opt):
    assert (
        "such as Vela, and convert" in tac_opt(EXAMPLE, "--config=ethos-u-mcu", "-o", "a.cc").stderr
    )
