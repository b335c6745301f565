"""Tables and raw features whose rounding is worse than their relative error suggests."""

import numpy as np
import pytest
from hard_models import RNG, WIDTH, Bench, dense, layer_norm, weights

from tac_opt.model_builder import Model, table

ROWS = 256


def ids_below(limit):
    return lambda seed: list(RNG(seed).integers(0, limit, (16, 8), np.int32))


def looking_up(values, then=None, kind="gather", is_tied=False):
    model = Model()
    graph = model.main
    stored, ids = graph.constant(values), graph.input([8], "int32")
    operands = (stored, ids) if kind == "gather" else (ids, stored)
    x = graph.op(kind, *operands, shape=[8, values.shape[1]])
    if then:
        x = graph.op(
            then, x, options=table("SoftmaxOptions", beta=1) if then == "softmax" else None
        )
    if is_tied:
        graph.returns(dense(graph, layer_norm(graph, x), stored, -1))
    else:
        graph.returns(dense(graph, x, weights(RNG(1), 32, values.shape[1])))
    return model


@pytest.mark.parametrize("is_calibrated", [True, False])
@pytest.mark.parametrize("kind", ["gather", "embedding_lookup"])
def test_a_mask_in_a_table_spares_the_values_beside_it(tac_opt, kind, is_calibrated):
    values = RNG(0).normal(0, 2, (WIDTH, WIDTH)) + np.triu(np.full((WIDTH, WIDTH), -1e9), 1)
    bench = Bench(tac_opt, looking_up(values, "softmax", kind), ids_below(WIDTH))
    assert bench.compile("--quantize=dynamic", calibrated=is_calibrated).snr() > 30


def test_a_table_of_angles_is_not_ruined_without_calibration(tac_opt):
    angles = np.arange(ROWS)[:, None] * np.linspace(0.5, 1, 32)
    bench = Bench(tac_opt, looking_up(angles, "sin"), ids_below(ROWS))
    assert bench.compile("--quantize=dynamic", calibrated=False).snr() > 20


def test_noise_follows_the_rows_that_are_looked_up(tac_opt):
    values = RNG(0).normal(0, 1, (ROWS, WIDTH))
    values[:4, 0] = 60
    bench = Bench(tac_opt, looking_up(values, "tanh"), ids_below(4))
    bench.compile("--quantize=weight-only", "--keep-float-op=fully_connected", "--min-snr=off")
    assert bench.expected_snr() == pytest.approx(bench.snr(), abs=3)


@pytest.mark.parametrize(("kind", "width"), [("gather", 64), ("embedding_lookup", 63)])
@pytest.mark.parametrize(
    "flags", [["--objective=size"], ["--config=litert-cpu", "--precision=auto"]]
)
def test_tied_weights_are_stored_once_where_the_lookup_has_no_4_bits(tac_opt, kind, width, flags):
    model = looking_up(RNG(0).normal(0, 1, (512, width)), kind=kind, is_tied=True)
    Bench(tac_opt, model, ids_below(512)).compile(*flags, "--min-snr=12")
    sizes = [(tac_opt.folder / name).stat().st_size for name in ("in.tflite", "out.tflite")]
    assert sizes[1] < 0.4 * sizes[0]


def test_a_table_that_arithmetic_reads_too_is_stored_once(tac_opt):
    model = Model()
    graph = model.main
    codes = graph.constant(RNG(0).normal(0, 1, (8, 512)))
    rows = graph.op("gather", codes, graph.input([8], "int32"))
    graph.returns(graph.op("sub", rows, codes))
    source = model.save(tac_opt.folder / "in.tflite")
    tac_opt(source, "--quantize=dynamic", "-o", "out.tflite")
    assert (tac_opt.folder / "out.tflite").stat().st_size < 1.05 * source.stat().st_size


def test_features_in_different_units_are_not_ruined_without_calibration(tac_opt):
    units, model = 10 ** RNG(0).uniform(-2, 3, WIDTH), Model()
    x = dense(model.main, model.main.input([4, WIDTH]), weights(RNG(1), WIDTH, WIDTH) / units)
    model.main.returns(dense(model.main, x, weights(RNG(2), 32, WIDTH)))

    def samples(seed):
        return list((RNG(seed).normal(0, 1, (16, 4, WIDTH)) * units).astype(np.float32))

    assert Bench(tac_opt, model, samples).compile("--quantize=dynamic", calibrated=False).snr() > 20
