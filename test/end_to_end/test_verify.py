"""tac-runtime verify on every output form, and on pairs of models with a known fault."""

import json
import math

import graphs
import numpy as np
import pytest
from runtime_command import ENVIRONMENT, Runtime

from tac_opt import TacError, run_tac, verify
from tac_opt.model_builder import Model, affine, table

FORMS = {
    "out.tflite": ["-o", "out.tflite"],
    "composites.tflite": ["-o", "composites.tflite", "--composites"],
    "out.mlir": ["-o", "out.mlir"],
    "out.mlirbc": ["-o", "out.mlirbc"],
    "devices": ["--emit-devices=devices"],
}
COSTS = {"default": {"fixed_us": 10}}
SYSTEM = {
    "version": 1,
    "host": "CPU",
    "devices": [
        {"name": "CPU", "target": "cpu", "cost_model": COSTS},
        {
            "name": "DSP",
            "target": {"ops": {"add": {}, "neg": {}, "quantize": {}}},
            "cost_model": {"default": {"fixed_us": 1}},
        },
    ],
    "links": [{"between": ["CPU", "DSP"], "latency_us": 0.1, "gb_per_s": 100}],
}


@pytest.fixture(autouse=True)
def executables_on_path(monkeypatch):
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])


def rounded(graph, name, step, kind, *operands, **fields):
    """An op. With a step, its result passes through int8, and is named as the quantizer would."""
    if not step:
        return graph.op(kind, *operands, name=name, **fields)
    x = graph.op(kind, *operands, name=f"{name}/float", **fields)
    x = graph.op("quantize", x, dtype="int8", quantization=affine(step), name=f"{name}/quantized")
    return graph.op("dequantize", x, name=name)


def shifts(steps=(0, 0, 0), name="second"):
    """The last op leaves little signal, so it has the worst cumulative SNR whoever is at fault."""
    model = Model()
    graph = model.main
    x = graph.input([64], name="x")
    for label, step, shift in zip(["first", name, "third"], steps, [1, 1, -2.5], strict=True):
        x = rounded(graph, label, step, "add", x, graph.constant([shift]))
    graph.returns(x, signature="serve")
    return model


def compare(folder, source, compiled, *arguments, **options):
    paths = source.save(folder / "source.tflite"), compiled.save(folder / "compiled.tflite")
    return verify(*paths, *arguments, **options)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", [graphs.counter, graphs.loop])
def test_placed_models_are_exact(tac_opt, tmp_path, make, form):
    source = make().save(tmp_path / "source.tflite")
    tac_opt(source, tac_opt.config(SYSTEM), *FORMS[form])
    result = verify(source, tmp_path / form, samples=3)
    assert [output.snr_db for output in result.outputs] == [math.inf]
    assert {(layer.own_snr_db, layer.cumulative_snr_db) for layer in result.layers} == {
        (math.inf, math.inf)
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_cause_ranks_above_its_victim(tac_opt, tmp_path, form):
    source = shifts().save(tmp_path / "source.tflite")
    lossy = shifts([0.02, 0.25, 0.008]).save(tmp_path / "lossy.tflite")
    tac_opt(lossy, tac_opt.config(SYSTEM), *FORMS[form])
    cause, _, victim, exact = verify(source, tmp_path / form).layers
    assert [cause.name, victim.name, exact.name] == ["second", "third", "x"]
    assert victim.cumulative_snr_db < cause.cumulative_snr_db
    assert victim.own_snr_db > victim.cumulative_snr_db + 20
    assert (exact.own_snr_db, exact.impact_snr_db) == (math.inf, None)


def test_a_small_error_that_ruins_the_output_ranks_first(tmp_path):
    def attention(score_step=0, mask_step=0):
        model = Model()
        graph = model.main
        scores = rounded(graph, "scores", score_step, "neg", graph.input([1, 4], name="x"))
        mask = graph.constant([0, 0, 0, -1e4])
        masked = rounded(graph, "masked", mask_step, "add", scores, mask)
        options = table("SoftmaxOptions", beta=1)
        graph.returns(graph.op("softmax", masked, options=options, name="weights"))
        return model

    masked, scores, *_ = compare(tmp_path, attention(), attention(0.02, 100)).layers
    assert (masked.name, scores.name) == ("masked", "scores")
    assert masked.own_snr_db > scores.own_snr_db


def test_a_fault_in_a_loop_body(tmp_path):
    faulty = graphs.loop()
    scale = faulty.root.subgraphs[2].tensors[-2]
    scale.buffer = faulty.buffer(np.float32(1.6).tobytes())
    cause, *others = compare(tmp_path, graphs.loop(), faulty).layers
    assert (cause.subgraph, cause.op) == (2, "mul")
    assert cause.own_snr_db == pytest.approx(20 * math.log10(1.5 / 0.1), abs=0.01)
    assert {layer.own_snr_db for layer in others} == {math.inf}


def test_snr_on_data_through_a_quantized_interface(tmp_path):
    def doubling(**fields):
        model = Model()
        x = model.main.input([2], name="x", **fields)
        model.main.returns(model.main.op("add", x, x, name="y", **fields))
        return model

    quantized = doubling(dtype="int8", quantization=affine(1, 3))
    result = compare(tmp_path, doubling(), quantized, [[3.25, 4]])
    assert result.min_snr_db == pytest.approx(10 * math.log10((6.5**2 + 8**2) / 0.5**2))
    assert (result.layers[0].op, result.layers[1].own_snr_db) == ("input", math.inf)


def test_nan_is_the_worst_error(tmp_path):
    assert (
        compare(tmp_path, graphs.chain("neg", "abs"), graphs.chain("neg", "sqrt")).min_snr_db
        == -math.inf
    )


def test_random_inputs_follow_the_seed(tmp_path):
    first, again, other = (
        compare(tmp_path, shifts(), shifts([0, 0.25, 0]), seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_every_signature_is_compared(tmp_path):
    def model(second):
        result = Model()
        for graph, kind in (result.main, "abs"), (result.subgraph("other"), second):
            graph.returns(graph.op(kind, graph.input([2])), signature=graph.root.name)
        return result

    outputs = compare(tmp_path, model("abs"), model("neg")).outputs
    assert {output.signature: output.snr_db for output in outputs} == pytest.approx(
        {"main": math.inf, "other": 20 * math.log10(0.5)}
    )
    assert compare(tmp_path, model("abs"), model("neg"), [{"main/x": [1, 2]}]).not_run == ["other"]


def test_the_command(tmp_path):
    name = "red\x1b[31m\n"
    shifts(name=name).save(tmp_path / "a.tflite")
    shifts([0, 0.25, 0], name).save(tmp_path / "b.tflite")
    runtime = Runtime(tmp_path)
    run = runtime("verify", "a.tflite", "b.tflite", "--min-snr=5", "--json=v.json")
    assert "add 'red\\x1b[31m\\n'" in run.stdout
    report = json.loads((tmp_path / "v.json").read_text())
    assert (report["layers"][0]["name"], report["layers"][-1]["own_snr_db"]) == (name, "inf")
    message = runtime.fails("verify", "a.tflite", "b.tflite", "--min-snr=30")
    assert f"'serve/output0' has an SNR of {report['outputs'][0]['snr_db']:.1f} dB" in message


@pytest.mark.parametrize(
    ("compiled", "message"),
    [
        ("other.tflite", "lacks the source's signature 'serve'"),
        ("bad.mlir", "bad.mlir: tac-opt cannot convert it"),
        ("empty", "schedule.json: cannot read it: No such file"),
        ("damaged", "schedule.json: top level: it lacks the key 'files'"),
    ],
)
def test_failures(tmp_path, compiled, message):
    source = shifts().save(tmp_path / "source.tflite")
    graphs.loop().save(tmp_path / "other.tflite")
    (tmp_path / "bad.mlir").write_text("nonsense")
    (tmp_path / "empty").mkdir()
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/schedule.json").write_text('{"version": 1}')
    with pytest.raises(TacError, match=message):
        verify(source, tmp_path / compiled)


def test_run_tac(tmp_path, capsys):
    source, output = graphs.chain("conv_2d").save(tmp_path / "m.tflite"), tmp_path / "out.tflite"
    assert not run_tac(source, ["ABACUS"], output)
    assert "ABACUS" in capsys.readouterr().err
    assert run_tac(source, ["GPU", "CPU"], output)
    assert verify(source, output).min_snr_db == math.inf
    with pytest.raises(ValueError, match="targets"):
        run_tac(source, [], output)


def test_a_fault_that_only_a_late_sample_shows_has_an_impact(tmp_path):
    def clamp(limit):
        model = Model()
        graph = model.main
        x = graph.op("minimum", graph.input([1]), graph.constant([limit]), name="clamp")
        graph.returns(graph.op("neg", x))
        return model

    data = np.ones((20, 1))
    data[11] = 10
    cause = compare(tmp_path, clamp(100), clamp(5), data).layers[0]
    assert (cause.name, cause.impact_snr_db) == ("clamp", pytest.approx(10 * math.log10(103 / 25)))


def test_an_op_of_the_source_that_magnifies_a_small_error_is_named(tmp_path):
    """The sums lie on the edge between two steps, so the least error rounds them the other way."""

    def shifted(shift):
        model = Model()
        graph = model.main
        x = graph.op("add", graph.input([2]), graph.constant([shift]), name="shift")
        x = graph.op("quantize", x, dtype="int8", quantization=affine(1), name="steps")
        graph.returns(graph.op("dequantize", x))
        return model

    shifted(0.4999).save(tmp_path / "a.tflite")
    shifted(0.5001).save(tmp_path / "b.tflite")
    np.save(tmp_path / "d.npy", np.ones((2, 2)))
    report = Runtime(tmp_path)("verify", "a.tflite", "b.tflite", "d.npy").stdout
    assert "        0.0       77.5       77.5  add 'shift'" in report
    assert "quantize 'steps' adds no error of its own" in report
    assert "its operands have 77.5 dB, and its result 0.0 dB" in report


def test_a_softmax_is_not_said_to_magnify_the_error_that_a_mask_hides(tmp_path):
    def shifted(shift):
        model = Model()
        graph = model.main
        x = graph.op("add", graph.input([3]), graph.constant([shift, 0, 0]))
        x = graph.op("add", x, graph.constant([0, 0, -1e30]))
        graph.returns(graph.op("softmax", x, options=table("SoftmaxOptions", beta=1.0)))
        return model

    shifted(0).save(tmp_path / "a.tflite")
    shifted(0.01).save(tmp_path / "b.tflite")
    np.save(tmp_path / "d.npy", np.ones((2, 3)))
    report = Runtime(tmp_path)("verify", "a.tflite", "b.tflite", "d.npy").stdout
    assert "worst cause first" in report
    assert "magnifies" not in report


@pytest.mark.parametrize("form", ["out.tflite", "devices"])
@pytest.mark.parametrize("batch", [1, -1])
def test_the_source_runs_at_the_sizes_that_were_fixed(tac_opt, tmp_path, batch, form):
    model, sizes = Model(), {"shapeSignature": [batch, 2]}
    model.main.returns(model.main.op("neg", model.main.input([1, 2], name="x", **sizes), **sizes))
    source = model.save(tmp_path / "source.tflite")
    tac_opt(source, tac_opt.config(SYSTEM), "--input-shape=x=3x2", *FORMS[form])
    assert verify(source, tmp_path / form).min_snr_db == math.inf
    assert verify(source, tmp_path / form, np.ones((4, 3, 2))).samples == 4
    with pytest.raises(TacError, match=r"input 'x' takes \[3, 2\]"):
        verify(source, tmp_path / form, np.ones((4, 1, 2)))


def test_a_decomposition_at_fixed_sizes(tmp_path):
    model, sizes = Model(), {"shapeSignature": [-1, 2]}
    x = model.main.input([1, 2], name="x", **sizes)
    model.main.returns(model.main.op("hard_swish", x, **sizes))
    model.save(tmp_path / "m.tflite")
    np.save(tmp_path / "d.npy", np.ones((4, 3, 2)))
    command = ["verify", "m.tflite", "d.npy", "--decompose=hard_swish_to_mul", "--min-snr=100"]
    runtime = Runtime(tmp_path)
    assert "on 4 samples" in runtime(*command, "--input-shape=x=3x2").stdout
    assert "input 'x' takes [5, 2]" in runtime.fails(*command, "--input-shape=x=5x2")
