"""The decompositions that ship, by running each op and its replacement on the runtime."""

import numpy as np
import pytest
from contents import op_kinds
from programs import F32, I32, Program, outputs_of, quantized

from tac_opt.litert import KERNELS, load, schema
from tac_opt.model_builder import Model


@pytest.fixture
def p():
    return Program()


@pytest.fixture
def check(tac_opt, tmp_path, p):
    def compare(name, result, tolerance=2e-6):
        (tmp_path / "in.mlir").write_text(p.text([result], fixed=True))
        before, after = tmp_path / "before.tflite", tmp_path / "after.tflite"
        tac_opt("in.mlir", "-o", before)
        tac_opt("in.mlir", f"--decompose={name}", "-o", after)
        assert op_kinds(before)[-1] not in op_kinds(after)
        for kernels in KERNELS:
            [old], [new] = outputs_of(before, kernels), outputs_of(after, kernels)
            assert (old.shape, old.dtype) == (new.shape, new.dtype)
            np.testing.assert_allclose(new.astype(float), old, rtol=2e-6, atol=tolerance)
        return before, after

    return compare


SHAPES = pytest.mark.parametrize("shape", [[], [257], [None, 5, 4, 3]], ids=str)


def on(path, values):
    model = load(model_path=str(path))
    model.allocate_tensors()
    model.set_tensor(model.get_input_details()[0]["index"], np.array(values, np.float32))
    model.invoke()
    return model.get_tensor(model.get_output_details()[0]["index"])


@SHAPES
@pytest.mark.parametrize("options", [{}, {"approximate": True}])
def test_gelu(p, check, shape, options):
    check("gelu_to_logistic", p.op("gelu", [p.input(shape)], shape, **options))


def test_gelu_far_from_zero(p, check):
    values = [-1e30, -1e4, -12, -6.5, -4, 0, 4, 6.5, 12, 1e4, 1e30]
    before, after = check("gelu_to_logistic", p.op("gelu", [p.input([11])], [11]))
    np.testing.assert_allclose(on(after, values), on(before, values), rtol=1e-6, atol=1e-6)


@SHAPES
def test_hard_swish(p, check, shape):
    check("hard_swish_to_mul", p.op("hard_swish", [p.input(shape)], shape))


@SHAPES
@pytest.mark.parametrize("alpha", [-0.5, 0.0, 0.2, 1.0, 3.0])
def test_leaky_relu(p, check, shape, alpha):
    [y] = p.ops("leaky_relu", [p.input(shape)], [shape], F32, f"alpha = {alpha} : f32")
    check("leaky_relu_to_maximum", y)


@pytest.mark.parametrize("slopes", [[[[0.25, -1, 3]]], [0.5]])
def test_prelu(p, check, slopes):
    shape = [None, 5, 4, 3]
    check("prelu_to_relu", p.op("prelu", [p.input(shape), p.constant(slopes, F32)], shape))


@pytest.mark.parametrize("shape", [[7], [None, 3, 10]], ids=str)
def test_log_softmax(p, check, shape):
    check("log_softmax_to_sum", p.op("log_softmax", [p.input(shape)], shape))


def test_log_softmax_where_softmax_underflows(p, check):
    _, after = check("log_softmax_to_sum", p.op("log_softmax", [p.input([2])], [2]))
    assert list(on(after, [500, -500])) == [0, -1000]


def test_squared_difference(p, check):
    operands = [p.input([None, 1, 4]), p.input([3, 1])]
    check("squared_difference_to_mul", p.op("squared_difference", operands, [None, 3, 4]))


@pytest.mark.parametrize("element", [F32, I32])
@pytest.mark.parametrize("count", [2, 5])
def test_add_n(p, check, element, count):
    terms = [p.input([None, 4], element) for _ in range(count)]
    _, after = check("add_n_to_add", p.op("add_n", terms, [None, 4], element))
    assert op_kinds(after) == ["add"] * (count - 1)


@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU6", "RELU_N1_TO_1"])
@pytest.mark.parametrize("scales", [[0.004], [0.004, 0.01, 0.0005, 0.002, 0.003]], ids=len)
@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize("shapes", [([None, 32], [None, 5]), ([40, 3, 32], [40, 3, 5])], ids=str)
def test_fully_connected_in_integers(p, check, activation, scales, has_bias, shapes):
    def weight_type(storage, factor):
        own = [np.float32(scale * factor).item() for scale in scales]
        if len(own) == 1:
            return quantized(storage, own[0])
        return f"!quant.uniform<{storage}:f32:0, {{{', '.join(f'{s:.9e}' for s in own)}}}>"

    rng = np.random.default_rng(0)
    x = p.input(shapes[0], quantized("i8", 0.05, -3))
    weights = p.constant(rng.integers(-127, 128, (5, 32)), weight_type("i8", 1))
    bias = (
        p.constant(rng.integers(-9999, 9999, 5), weight_type("i32", 0.05))
        if has_bias
        else p.absent()
    )
    options = {"fused_activation_function": activation, "weights_format": "DEFAULT"}
    options["keep_num_dims"] = len(shapes[0]) > 2
    y = p.op("fully_connected", [x, weights, bias], shapes[1], quantized("i8", 0.15, 7), **options)
    before, after = check("fully_connected_in_integers", y, tolerance=1)
    [old], [new] = outputs_of(before, "reference"), outputs_of(after, "reference")
    assert len(np.unique(old)) > 1
    assert np.mean(old == new) > 0.99
    graph = schema.Model.GetRootAs(after.read_bytes()).Subgraphs(0)
    types = {graph.Tensors(index).Type() for index in range(graph.TensorsLength())}
    assert types == {schema.TensorType.INT8, schema.TensorType.INT32}


@pytest.mark.parametrize(("padding", "sides"), [(1, (10, 12)), (2, (11, 13))])
def test_mediapipe_transpose_convolution(tac_opt, tmp_path, padding, sides):
    rng, model = np.random.default_rng(0), Model()
    graph = model.main
    x, y = graph.input([1, 5, 4, 6], name="x"), graph.tensor([1, *sides, 2])
    constants = [graph.constant(rng.normal(size=shape)) for shape in [(2, 3, 4, 6), (2,)]]
    op = graph.operator("Convolution2DTransposeBias", [x, *constants], [y])
    op.customOptions = np.array([padding, 3, 2], np.int32).view(np.uint8)
    graph.returns(y)
    before, after = model.save(tmp_path / "m.tflite"), tmp_path / "after.tflite"
    flags = "--decompose=transpose_bias_to_transpose_conv", "--input-shape=x=1x5x4x6"
    tac_opt(before, *flags, "-o", after)
    assert op_kinds(after) == ["transpose_conv"]
    # Only XNNPACK has a kernel for the custom op.
    [expected] = outputs_of(before, "xnnpack")
    for kernels in KERNELS:
        np.testing.assert_allclose(outputs_of(after, kernels)[0], expected, atol=1e-4)
