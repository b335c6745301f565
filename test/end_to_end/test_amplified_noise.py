"""With ranges alone, the default floor still catches a network that amplifies its rounding."""

import numpy as np
import pytest
from hard_models import Bench, dense, normal_samples, weights

from tac_opt.model_builder import Model, table

CHANNELS = 16
SHAPE = [1, 8, 8, CHANNELS]
WINDOW = {"strideH": 1, "strideW": 1, "dilationHFactor": 1, "dilationWFactor": 1}
RELU = 1


def separable(sizes, dead=0):
    """The first layer gives its channels these sizes, and the depthwise layer undoes that.

    The first `dead` channels are always zero, and have huge weights, as training leaves them.
    """
    rng, model = np.random.default_rng(0), Model()
    graph = model.main

    def pointwise(x, matrix, bias, activation=0):
        options = table("Conv2DOptions", fusedActivationFunction=activation, **WINDOW)
        filters = graph.constant(matrix[:, None, None])
        return graph.op("conv_2d", x, filters, graph.constant(bias), options=options)

    is_dead = np.arange(CHANNELS) < dead
    first = weights(rng, CHANNELS, CHANNELS) * sizes[:, None]
    x = pointwise(graph.input(SHAPE), first, np.where(is_dead, -20, sizes), RELU)
    filters = rng.normal(0, 1 / 3, (1, 3, 3, CHANNELS)) / sizes * np.where(is_dead, 1000, 1)
    options = table("DepthwiseConv2DOptions", depthMultiplier=1, **WINDOW)
    zeros = np.zeros(CHANNELS)
    x = graph.op(
        "depthwise_conv_2d", x, graph.constant(filters), graph.constant(zeros), options=options
    )
    graph.returns(pointwise(x, weights(rng, CHANNELS, CHANNELS), zeros))
    return model


def images(seed):
    return list(np.random.default_rng(seed).normal(0, 1, (16, *SHAPE)))


def drop_means(content):
    for op in content["subgraphs"][0]["ops"]:
        op["outputs"][0].pop("channel_means", None)


@pytest.mark.parametrize("has_means", [True, False])
def test_uneven_channels_before_a_depthwise_layer_are_widened(tac_opt, has_means):
    bench = Bench(tac_opt, separable(np.geomspace(1, 1e-3, CHANNELS)), images, ranges_only=True)
    if not has_means:
        bench.edit_calibration(drop_means)
    assert bench.compile("--quantize=int8", "--min-snr=off").snr() < 10
    assert bench.expected_snr() < 10
    assert bench.compile("--quantize=int8").snr() > 18
    assert "Widened" in bench.log


@pytest.mark.parametrize("dead", [0, 4])
def test_even_channels_stay_in_8_bits(tac_opt, dead):
    model = separable(np.geomspace(1, 0.3, CHANNELS), dead)
    bench = Bench(tac_opt, model, images, ranges_only=True)
    assert bench.compile("--quantize=int8").snr() > 25
    assert "Widened" not in bench.log


@pytest.mark.parametrize("fill", [-1e9, -np.inf])
def test_the_fill_before_a_max_pool_amplifies_nothing(tac_opt, fill):
    model = separable(np.ones(CHANNELS))
    graph = model.main
    sides = graph.constant([[0, 0], [1, 1], [1, 1], [0, 0]], "int32")
    padded = graph.op(
        "padv2", graph.root.outputs[0], sides, graph.constant(fill), shape=[1, 10, 10, CHANNELS]
    )
    window = table("Pool2DOptions", padding=1, strideH=1, strideW=1, filterHeight=3, filterWidth=3)
    graph.returns(graph.op("max_pool_2d", padded, options=window, shape=SHAPE))
    bench = Bench(tac_opt, model, images, ranges_only=True)
    assert bench.compile("--quantize=int8").snr() > 25
    assert "Widened" not in bench.log


def test_a_softmax_that_is_never_sure_amplifies_the_error_in_wide_logits(tac_opt):
    def expected_snr(has_twins):
        """With twins, each class shares its probability with another."""
        rng, model = np.random.default_rng(0), Model()
        graph = model.main
        x = dense(graph, graph.input([16, 64]), weights(rng, 64, 64))
        classes = np.resize(8 * weights(rng, 16 if has_twins else 32, 64), (32, 64))
        options = table("SoftmaxOptions", beta=1.0)
        graph.returns(graph.op("softmax", dense(graph, x, classes), options=options))
        bench = Bench(tac_opt, model, lambda seed: normal_samples(seed, 64), ranges_only=True)
        return bench.compile("--quantize=int8", "--min-snr=off").expected_snr()

    assert expected_snr(has_twins=True) < expected_snr(has_twins=False) - 3


@pytest.mark.parametrize("ranges_only", [True, False])
def test_logits_have_room_for_a_sample_of_which_the_classifier_is_sure(tac_opt, ranges_only):
    """In calibration, two classes tie. Later, both have larger logits, and the first one wins."""

    def samples(seed):
        logits = np.random.default_rng(seed).uniform(-10, 0, (16, 1, 8))
        logits[..., :2] = [14, 10] if seed else [10, 10]
        return list(logits / 20)

    model = Model()
    graph = model.main
    # The input keeps one range, whatever the logits are.
    x = graph.input([1, 9])
    logits = graph.op(
        "reshape", dense(graph, x, 20 * np.eye(8, 9)), graph.constant([1, 8], "int32")
    )
    graph.returns(graph.op("softmax", logits, options=table("SoftmaxOptions", beta=1.0)))
    bench = Bench(
        tac_opt,
        model,
        lambda seed: [np.append(row, [[1]], axis=1) for row in samples(seed)],
        ranges_only=ranges_only,
    )
    assert bench.compile("--quantize=int8", "--min-snr=off").snr() > 25
