"""Builds small models, and compares two models at other input sizes than they state."""

import numpy as np
from programs import F32

from tac_opt.litert import KERNELS, load

NONE = {"fused_activation_function": "NONE"}
IMAGE = [1, 4, 6, 8]


def results_at(path, kernels, shape):
    """Each input gets the shape. None if the runtime refuses that."""
    rng = np.random.default_rng(0)
    try:
        model = load(kernels, model_path=str(path))
        for detail in model.get_input_details():
            model.resize_tensor_input(detail["index"], shape)
        model.allocate_tensors()
        for detail in model.get_input_details():
            values = rng.uniform(-3, 3, shape) * (1 if detail["dtype"] == np.float32 else 40)
            model.set_tensor(detail["index"], values.astype(detail["dtype"]))
        model.invoke()
        return [model.get_tensor(detail["index"]) for detail in model.get_output_details()]
    except (RuntimeError, ValueError):
        return None


def other_shapes(shape):
    """Each size alone is changed, and then each pair so that the element count stays."""
    shapes = [shape]
    for axis, size in enumerate(shape):
        shapes += [[*shape[:axis], n, *shape[axis + 1 :]] for n in {1, 2 * size, 3 * size} - {size}]
        for other in (a for a, n in enumerate(shape) if a != axis and n % 2 == 0):
            traded = list(shape)
            traded[axis], traded[other] = 2 * size, shape[other] // 2
            shapes.append(traded)
    return shapes


def compare_when_resized(before, after, shape, steps=0):
    """Returns the shapes at which the source runs."""
    runs = []
    for other in other_shapes(shape):
        expected = results_at(before, "reference", other)
        if expected is None:
            continue
        runs.append(other)
        for kernels in KERNELS:
            if steps or kernels == "xnnpack":
                expected = results_at(before, kernels, other)
            if expected is None:
                continue
            got = results_at(after, kernels, other)
            if got is None:
                assert other[1:] != shape[1:], f"it does not run at {other} on {kernels}"
                continue
            for old, new in zip(expected, got, strict=True):
                assert old.shape == new.shape, (other, kernels)
                np.testing.assert_allclose(new.astype(float), old, rtol=1e-4, atol=steps + 1e-4)
    return runs


def reshape(p, x, sizes, shape, element=F32):
    return p.op("reshape", [x, p.constant(sizes)], shape, element)


def rows(p, shape=IMAGE):
    """A tensor of which only the first size can change."""
    return reshape(p, p.input(shape), [-1, *shape[1:]], shape)


def strided(p, x, start, stop, shape, begin=0, end=0, shrink=0):
    masks = {"begin_mask": begin, "end_mask": end, "shrink_axis_mask": shrink}
    operands = [x, p.constant(start), p.constant(stop), p.constant([1] * len(start))]
    return p.op("strided_slice", operands, shape, ellipsis_mask=0, new_axis_mask=0, **masks)


def dense(p, x, shape, data=F32, weights=F32):
    values = np.random.default_rng(1).uniform(-1, 1, (4, 8)) * (1 if weights == F32 else 100)
    options = {"keep_num_dims": len(shape) != 2, "weights_format": "DEFAULT", **NONE}
    return p.op("fully_connected", [x, p.constant(values, weights)], shape, data, **options)


def mean(p, x, axes, shape, element=F32, keeps=False):
    return p.op("mean", [x, p.constant(axes)], shape, element, keep_dims=keeps)
