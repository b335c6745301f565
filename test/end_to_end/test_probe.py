"""`tac-runtime probe`: the targets that it learns, judged by tac-opt on ops that it never saw."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLE
from runtime_command import Runtime
from systems import device, system

from tac_opt import TacError, probe
from tac_opt.litert import load
from tac_opt.model_builder import Model, affine
from tac_opt.probing.families import BUILDERS, add_op
from tac_opt.stacks import vela, xnnpack

TOY = str(Path(__file__).with_name("toy_stack.py"))


def accepted(tac_opt, target, model):
    path = model if isinstance(model, Path) else model.save(tac_opt.folder / "ops.tflite")
    config = system(device("DEVICE", None) | {"target": target})
    plan = tac_opt.plan(path, config, "--strategy=host", "--rewrites=off", "--reorder=off")
    return ["DEVICE" not in op["unsupported"] for op in plan["subgraphs"][0]["ops"]]


def unary_ops(*cases):
    """Each case is a kind, a shape, and for int8 the scales of its input and its result."""
    model = Model()
    for kind, shape, *scales in cases:
        fields = [{"dtype": "int8", "quantization": affine(scale, 3)} for scale in scales]
        given, result = fields or ({}, {})
        model.main.root.outputs.append(
            model.main.op(kind, model.main.input(shape, **given), **result)
        )
    return model


def test_it_finds_types_ranks_sizes_and_conditions_that_depend_on_the_type(tac_opt):
    target = probe(TOY, ops=["relu", "tanh"]).target
    cases = {
        ("relu", (5, 3, 100)): True,
        ("relu", (5, 3, 101)): False,
        ("relu", (5, 3, 2, 7)): False,
        ("relu", (5, 3, 2, 700), 0.3, 0.3): True,
        ("relu", (5, 3), 0.3, 0.4): False,
        ("tanh", (5, 3)): False,
    }
    assert accepted(tac_opt, target, unary_ops(*cases)) == list(cases.values())
    assert "Toy 1.0" in target["source"]
    assert len(target["ops"]["relu"]["require"]) <= 5


def test_an_op_that_is_taken_but_computed_wrongly_is_refused(tac_opt):
    result = probe(TOY, ops=["abs", "relu"], trials=0)
    assert accepted(tac_opt, result.target, unary_ops(("abs", (2, 3)), ("relu", (2, 3)))) == [
        False,
        True,
    ]
    assert any("wrongly: abs" in doubt for doubt in result.target["unverified"])


@pytest.mark.parametrize("fault", ["crash", "hang", "bug"])
def test_a_crash_or_a_hang_costs_one_verdict(tac_opt, tmp_path, fault):
    model = unary_ops(("neg", (9,)), ("neg", (9, 2)), ("relu", (9,)))
    path = model.save(tmp_path / "m.tflite")
    result = probe(TOY, [path], ops=[], options={"fault": fault}, timeout=3)
    assert result.verdicts == {"accepted": 2, "crashed or hung": 1}
    assert accepted(tac_opt, result.target, path) == [False, True, True]


def test_a_probe_of_xnnpack_agrees_with_the_runtime(tac_opt, tmp_path):
    ops = "conv_2d,depthwise_conv_2d,add,mean,fully_connected,quantize,dequantize,softmax"
    flags = ["--stack=xnnpack", f"--ops={ops}", "--trials=10", "-o", "target.json"]
    assert "with rules for 9 kinds of op" in Runtime(tmp_path)("probe", *flags).stdout
    theirs = xnnpack.verdicts(EXAMPLE)
    ours = accepted(tac_opt, "target.json", EXAMPLE)
    listed = tac_opt(EXAMPLE, "--list-ops").stdout.splitlines()
    probed = [row["index"] for row in map(json.loads, listed) if row["op"] in ops.split(",")]
    assert [ours[index] for index in probed] == [theirs[0, index] for index in probed] != []
    edges = Model()
    for choices in ({}, {"dtype": "int16"}, {"bias": "input"}, {"activation": "TANH"}):
        add_op(edges.main, "conv_2d", **choices)
    assert accepted(tac_opt, "target.json", edges) == [True, False, False, False]


@pytest.mark.skipif(not vela.is_installed(), reason=vela.MISSING)
def test_a_stack_that_only_compiles_is_taken_at_its_word(tac_opt, tmp_path):
    model = unary_ops(("relu", (1, 4), 0.1, 0.1), ("relu", (1, 4)))
    path = model.save(tmp_path / "m.tflite")
    target = probe("vela", [path], ops=[]).target
    assert accepted(tac_opt, target, path) == [True, False]
    assert "ethos-u55-128" in target["source"]


@pytest.mark.skipif(not vela.is_installed(), reason=vela.MISSING)
@pytest.mark.parametrize(("npu", "takes_less"), [("ethos-u55-128", False), ("ethos-u85-256", True)])
def test_vela_needs_only_the_name_of_the_npu(tac_opt, tmp_path, npu, takes_less):
    model = Model()
    for kind in ("relu", "less"):
        add_op(model.main, kind)
    path = model.save(tmp_path / "m.tflite")
    target = probe("vela", [path], ops=[], options={"accelerator-config": npu}).target
    assert accepted(tac_opt, target, path) == [True, takes_less]
    assert npu in target["source"]


def test_every_generated_op_runs_on_litert():
    for kind in BUILDERS:
        is_logical = kind.startswith("logical") or kind in ("reduce_all", "reduce_any")
        usual = "int8" if kind == "dequantize" else "float32"
        builder = add_op(Model().main, kind, dtype="bool" if is_logical else usual)
        # No other op lacks a version 1.
        builder.graph.model.set_version("broadcast_to", 2)
        runtime = load(model_content=builder.graph.model.to_bytes())
        runtime.allocate_tensors()
        for detail in runtime.get_input_details():
            ones = np.ones(detail["shape"], detail["dtype"])
            runtime.set_tensor(detail["index"], builder.values.get(detail["index"], ones))
        runtime.invoke()
        shapes = [list(detail["shape"]) for detail in runtime.get_output_details()]
        assert shapes == [builder.graph.shape(own) for own in builder.graph.root.outputs], kind


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stack=xnpack"], "did you mean 'xnnpack'"),
        (["--stack=gone.so"], "gone.so: there is no such file"),
        (["--stack=empty.py"], "empty.py: it has no stack"),
        (["--stack=broken.py"], "broken.py: cannot load it"),
        (["--stack=junk.so"], "add --option=soc_manufacturer=VALUE"),
        (["--stack=junk.so", "--option=soc_manufacturer=A", "--option=soc_model=B"], "cannot use"),
        (["--stack=xnnpack", "--option=speed=9"], "it has no option 'speed'"),
        (["--stack=xnnpack", "--option=speed"], "KEY=VALUE"),
        (["--stack=xnnpack", "--ops=conv2d"], "did you mean 'conv_2d'"),
        (["--stack=xnnpack", "--ops=sign"], "it took none of the ops"),
        (["--stack=xnnpack", "empty.py"], "empty.py"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    for name, text in {"empty.py": "", "broken.py": "import", "junk.so": "junk"}.items():
        (tmp_path / name).write_text(text)
    assert message in Runtime(tmp_path).fails("probe", *arguments, "-o", "target.json")


def test_a_missing_stack_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("TAC_OPENVINO", str(tmp_path))
    with pytest.raises(TacError, match="pip install --no-deps openvino"):
        probe("openvino")
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "none.json"))
    with pytest.raises(TacError, match="apt-get install libvulkan1"):
        probe("gpu")


def test_the_stack_is_not_overwritten(tmp_path):
    (tmp_path / "mine.py").write_text(Path(TOY).read_text())
    assert "mine.py" in Runtime(tmp_path).fails("probe", "--stack=mine.py", "-o", "mine.py")


def test_interrupt(tmp_path):
    Runtime(tmp_path).is_interrupted("probe", "--stack=xnnpack", "-o", "t.json", after_seconds=2)
