"""The accuracy floor: what it widens, what it reports, and what the runtime then measures."""

import re

import numpy as np
import pytest
from hard_models import (
    RNG,
    WIDTH,
    Bench,
    dense,
    normal_samples,
    perceptron,
    token_samples,
    transformer,
    weights,
)

from tac_opt import tune
from tac_opt.litert import schema
from tac_opt.model_builder import Model, table

INTEGER_NPU = {
    "version": 1,
    "host": "CPU",
    "devices": [
        {"name": "CPU", "target": "cpu", "cost_model": {"default": {"gmac_per_s": 0.01}}},
        {
            "name": "NPU",
            "target": {
                "defaults": {"types": ["i8", "i16"], "hybrid": False},
                "ops": {"fully_connected, batch_matmul, add, sub, mul, quantize": {}},
            },
            "cost_model": {"default": {"gmac_per_s": 10, "precisions": {"i16": {"gmac_per_s": 2}}}},
        },
    ],
    "links": [{"between": ["CPU", "NPU"], "latency_us": 0.01}],
}


@pytest.fixture
def language(tac_opt):
    return Bench(tac_opt, transformer(), token_samples)


@pytest.fixture
def plain(tac_opt):
    return Bench(tac_opt, perceptron(WIDTH, 96, 96, 32), normal_samples)


def test_int8_ruins_a_transformer_only_if_the_user_insists(language):
    assert language.compile("--quantize=int8", "--min-snr=off").snr() < 17
    assert "Widened" not in language.log
    assert language.compile("--quantize=int8").snr() > 18
    assert language.expected_snr() >= 20
    assert re.search(r"Widened \d+ ops for the floor of 20 dB", language.log)
    assert "rounding its data alone leaves" in language.log
    assert {stored for _, stored in language.layer_types().values()} == {"int8"}


@pytest.mark.parametrize("floor", [25, 35, 50, 70])
def test_a_floor_holds_on_samples_that_calibration_has_not_seen(language, floor):
    assert language.compile("--quantize=int8", f"--min-snr={floor}").snr() > floor - 2.5
    assert language.expected_snr() >= floor


@pytest.mark.parametrize("scheme", ["int8", "int16x8", "dynamic", "weight-only", "int4", "fp16"])
def test_the_expected_snr_is_near_the_measured_one(plain, scheme):
    plain.compile(f"--quantize={scheme}", "--min-snr=off")
    assert plain.expected_snr() == pytest.approx(plain.snr(), abs=2.5)
    assert "from the noise that calibration measured" in plain.log


def test_the_summary_gives_the_size_of_the_file(plain):
    plain.compile("--quantize=dynamic")
    size = (plain.folder / "out.tflite").stat().st_size
    assert f"File size: {size / 1000:.1f} kB." in plain.log


def test_the_default_spares_an_ordinary_network_and_a_given_floor_does_not(tac_opt):
    bench = Bench(tac_opt, perceptron(*[WIDTH] * 5), normal_samples)
    bench.compile("--quantize=int4")
    assert 10 < bench.expected_snr() < 20
    assert set(bench.layer_types().values()) == {("float32", "int4")}
    assert bench.compile("--quantize=int4", "--min-snr=20").snr() > 19
    assert set(bench.layer_types().values()) == {("float32", "int4"), ("float32", "int8")}


def test_the_default_rescues_an_ordinary_network_that_would_be_ruined(tac_opt):
    """A fast sine magnifies the errors before it."""
    rng, model = RNG(0), Model()
    graph = model.main
    x = dense(graph, graph.input([16, WIDTH]), weights(rng, WIDTH, WIDTH), name="first")
    x = graph.op("sin", graph.op("mul", x, graph.constant(40)))
    graph.returns(dense(graph, x, weights(rng, 32, WIDTH), name="last"))
    bench = Bench(tac_opt, model, normal_samples)
    assert bench.compile("--quantize=int8", "--min-snr=off").snr() < 10
    assert bench.compile("--quantize=int8").snr() > 20
    assert bench.layer_types()["last"] == ("int8", "int8")


def test_without_measurements_the_noise_is_estimated_and_the_summary_says_so(tac_opt):
    bench = Bench(tac_opt, transformer(), token_samples, ranges_only=True)
    assert not (bench.folder / "ranges.json.stats").exists()
    assert bench.compile("--quantize=int8").snr() > 15
    assert "estimated from ranges and weights alone" in bench.log
    assert "Widened" in bench.log
    bench.compile("--quantize=dynamic", calibrated=False)
    assert "estimated from ranges and weights alone" in bench.log


@pytest.mark.parametrize("flag", ["--quantize=int8", "--precision=auto"])
def test_a_device_without_float_gets_16_bits_where_8_are_too_few(language, flag):
    plan = language.plan(INTEGER_NPU, flag, "--min-snr=34")
    products = [
        op for op in plan["subgraphs"][0]["ops"] if op["op"] in ("fully_connected", "batch_matmul")
    ]
    assert {op["device"] for op in products} == {"NPU"}
    assert {op["precision"] for op in products} == {"i8", "i16"}
    assert plan["expected_snr_db"] >= plan["floor_db"] == 34
    assert plan["file_bytes"] == (language.folder / "out.tflite").stat().st_size
    assert {"int16x8", "float"} <= {op["scheme"] for op in plan["widened"]}
    assert language.snr() > 31


def test_a_higher_floor_is_never_faster(language):
    totals = [
        language.plan(INTEGER_NPU, "--precision=auto", f"--min-snr={floor}")["total_us"]
        for floor in (5, 20, 30, 60)
    ]
    assert totals == sorted(totals)
    assert totals[0] < totals[-1]


def best_within_reach(message):
    return float(re.search(r"within reach has an expected SNR of ([\d.]+) dB", message)[1])


def test_a_floor_that_the_interface_rules_out_is_an_error_with_the_best_within_reach(plain):
    message = plain.fails("--quantize=int8", "--io-type=int8", "--min-snr=60")
    assert "no plan meets the floor of 60 dB with --io-type" in message
    best = best_within_reach(message)
    plain.compile("--quantize=int8", "--io-type=int8", f"--min-snr={best}")
    assert plain.snr() == pytest.approx(best, abs=2)


def test_so_is_one_that_a_pinned_device_rules_out(plain):
    flags = [plain.compiler.config(INTEGER_NPU), "--pin-op=fully_connected=NPU", "--quantize=int8"]
    message = plain.fails(*flags, "--min-snr=70")
    assert "the pins and the devices' kernels" in message
    assert 35 < best_within_reach(message) < 50


def test_the_size_objective_finds_smaller_files_at_lower_floors(tac_opt):
    bench = Bench(tac_opt, perceptron(*[256] * 5), lambda seed: normal_samples(seed, 256))
    shares = []
    for floor in (10, 19, 30, 55, 90):
        bench.compile("--objective=size", f"--min-snr={floor}")
        assert bench.snr() > floor - 1.5
        assert not any(getattr(t.table.quantization, "details", None) for t in bench.graph.tensors)
        shares.append(bench.share_of_size())
    assert shares == sorted(set(shares))
    assert shares[0] < 0.16
    assert shares[-2] < 0.51


def test_a_scheme_for_some_ops_holds_and_the_last_match_wins(plain):
    plain.compile("--quantize=int8", "--scheme=layer[12]=int4", "--scheme=layer2=float")
    assert plain.layer_types() == {
        "layer0": ("int8", "int8"),
        "layer1": ("float32", "int4"),
        "layer2": ("float32", "float32"),
    }
    assert plain.snr() > 18


def test_every_format_can_stand_beside_every_other(tac_opt):
    schemes = ["int8", "int16x8", "uint8", "fp16", "int8", "dynamic", "weight-only", "int16x8"]
    bench = Bench(tac_opt, perceptron(*[WIDTH] * 9), normal_samples)
    bench.compile(*(f"--scheme=layer{index}={own}" for index, own in enumerate(schemes)))
    data = [own for own, _ in bench.layer_types().values()]
    assert data == ["int8", "int16", "uint8", "float32", "int8", "float32", "float32", "int16"]
    assert bench.snr() > 26


def test_other_ops_make_up_for_one_whose_scheme_is_set(plain):
    plain.compile("--quantize=int4", "--scheme=layer0=int4", "--min-snr=20")
    assert [stored for _, stored in plain.layer_types().values()] == ["int4", "int8", "int8"]
    message = plain.fails("--scheme=layer0=int4", "--min-snr=40")
    assert "the formats that are set for some ops" in message
    assert "--scheme=nothing=int4 matches no op" in plain.fails("--scheme=nothing=int4")


def test_a_price_on_noise_uses_what_calibration_measured(plain):
    def precisions(price):
        plan = plain.plan(INTEGER_NPU, "--precision=auto", f"--noise-price={price}")
        return {op["precision"] for op in plan["subgraphs"][0]["ops"] if op["op"] != "quantize"}

    assert precisions(0) == {"i8"}
    assert precisions(1e12) == {"f32"}


def test_noise_is_measured_before_an_op_that_picks_a_winner(tac_opt):
    model = perceptron(WIDTH, WIDTH, 32)
    graph = model.main
    axis = graph.constant([1], "int32")
    options = table("ArgMaxOptions", outputType=schema.TensorType.INT32)
    scores = graph.root.outputs[0]
    graph.returns(graph.op("arg_max", scores, axis, options=options, shape=[16], dtype="int32"))
    bench = Bench(tac_opt, model, normal_samples)
    assert 30 < bench.compile("--quantize=int8").expected_snr() < 42


@pytest.mark.parametrize("is_calibrated", [True, False])
def test_dead_channels_are_not_counted_as_noise(tac_opt, is_calibrated):
    rng, model = RNG(0), Model()
    matrix = weights(rng, WIDTH, WIDTH)
    matrix[rng.random(WIDTH) < 0.4] *= 1e-9
    hidden = dense(model.main, model.main.input([16, WIDTH]), matrix)
    model.main.returns(dense(model.main, hidden, weights(rng, 32, WIDTH)))
    bench = Bench(tac_opt, model, normal_samples)
    bench.compile("--quantize=dynamic", calibrated=is_calibrated)
    assert "Widened" not in bench.log
    assert bench.expected_snr() == pytest.approx(bench.snr(), abs=6)


def test_a_widened_op_keeps_to_one_scale_if_that_was_asked_for(plain):
    assert "Widened" in plain.compile("--quantize=int8", "--per-tensor", "--min-snr=37").log
    assert {len(t.table.quantization.scale) for t in plain.graph.tensors if t.is_quantized} == {1}


@pytest.mark.parametrize("command", ["tac-opt", "tune"])
def test_an_offset_on_the_scores_does_not_hide_their_ruin(tac_opt, command):
    model = Model()
    graph = model.main
    scores = dense(graph, graph.input([16, WIDTH]), weights(RNG(0), 128, WIDTH), np.full(128, -900))
    graph.returns(scores)
    bench = Bench(tac_opt, model, normal_samples)
    if command == "tune":
        tune(bench.source, normal_samples(0), output=bench.folder / "out.tflite")
    else:
        bench.compile("--quantize=int8", "--min-snr=20")
    # The offset alone is worth 59 dB.
    assert bench.snr() > 59 + 10
