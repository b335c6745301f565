"""Builds slices, gathers and reductions."""

import math
from collections.abc import Callable

import numpy as np

from tac_opt.litert import Array, schema
from tac_opt.model_builder import table
from tac_opt.probing.builder import OpBuilder


def _positions(b: OpBuilder, bound: int, *shapes: tuple[int, ...]) -> Array:
    shape = b.pick("index_shape", *shapes)
    return np.asarray((np.arange(math.prod(shape)).reshape(shape) * 5 + 1) % max(bound, 1))


def plain_slice(b: OpBuilder) -> None:
    x, shape = b.first_input()
    axis, begin, result = b.axis(len(shape)), [0] * len(shape), list(shape)
    begin[axis] = shape[axis] // 2
    result[axis] -= begin[axis]
    sizes = [-1] * len(shape) if b.pick("to_end", False, True) else result
    b.finish([x, b.index(begin), b.index(sizes)], result)


def strided_slice(b: OpBuilder) -> None:
    x, shape = b.first_input()
    rank = len(shape)
    axis = b.axis(rank) % rank
    begin, end, steps, result = [0] * rank, list(shape), [1] * rank, list(shape)
    step = steps[axis] = b.pick("step", 1, 2, 3, -1)
    bounds = b.pick(
        "bounds", "masked", "inner", "from the end", "beyond", "others masked", "shrink"
    )
    options = table("StridedSliceOptions")
    own = {"masked": (None, None), "from the end": (-3, -1), "beyond": (1, 99), "shrink": (0, 1)}
    start, stop = own.get(bounds, (shape[axis] // 2, shape[axis]))
    result[axis] = len(range(shape[axis])[start:stop:step])
    if bounds == "others masked":
        options.beginMask = options.endMask = (1 << rank) - 1 - (1 << axis)
        end = [0] * rank
    begin[axis], end[axis] = start or 0, stop or shape[axis]
    if bounds == "masked":
        options.beginMask = options.endMask = 1 << axis
    elif bounds == "shrink":
        options.shrinkAxisMask = 1 << axis
        del result[axis]
    used = axis + 1 if b.pick("omits_later_axes", False, True) else rank
    b.finish([x, *(b.index(values[:used]) for values in (begin, end, steps))], result, options)


def gather(b: OpBuilder) -> None:
    x, shape = b.first_input()
    axis = b.axis(len(shape))
    at = axis % len(shape)
    indices = _positions(b, shape[at], (3,), (), (1,), (1, 3), (2, 3))
    result = [*shape[:at], *indices.shape, *shape[at + 1 :]]
    inputs = [x, b.index(indices, is_usually_constant=False)]
    b.finish(inputs, result, table("GatherOptions", axis=axis), **b.typed())


def gather_nd(b: OpBuilder) -> None:
    x, shape = b.first_input()
    indices = _positions(b, min(shape[:2]), (3, 1), (3, 2), (1,), (2, 3, 1))
    result = [*indices.shape[:-1], *shape[indices.shape[-1] :]]
    b.finish([x, b.index(indices, is_usually_constant=False)], result, **b.typed())


def embedding_lookup(b: OpBuilder) -> None:
    shape = b.pick("shape", (10, 32), (7, 5), (6, 2, 4))
    rows, _ = b.weights(shape, 0)
    ids = _positions(b, shape[0], (3,), (1,), (12,))
    b.finish([b.index(ids, is_usually_constant=False), rows], [*ids.shape, *shape[1:]], **b.typed())


def one_hot(b: OpBuilder) -> None:
    indices = _positions(b, 6, (3,), (), (1,), (1, 3), (2, 3), (1, 1, 3), (2, 2, 3))
    axis = b.pick("axis", -1, *range(indices.ndim + 1))
    result = list(indices.shape)
    result.insert(axis % (indices.ndim + 1), 6)
    on, off = b.pick("values", (1, 0), (3, 2))
    inputs = [b.index(indices, is_usually_constant=False), b.graph.constant(6, "int32")]
    inputs += [b.graph.constant(value, b.dtype) for value in (on, off)]
    b.finish(inputs, result, table("OneHotOptions", axis=axis), dtype=b.dtype)


def dynamic_update_slice(b: OpBuilder) -> None:
    x, shape = b.first_input()
    axis, part, start = b.axis(len(shape)), list(shape), [0] * len(shape)
    part[axis], start[axis] = 1, b.pick("start", shape[axis] // 2, 99)
    update = b.data(part, b.pick("constant", False, True))
    b.finish([x, update, b.index(start, is_usually_constant=False)], shape, **b.typed())


def top_k(b: OpBuilder) -> None:
    x, shape = b.first_input()
    shape[-1] = b.pick("k", 2, 1, 4)
    results = [b.graph.tensor(shape, **b.typed()), b.graph.tensor(shape, "int32")]
    b.graph.operator(b.kind, [x, b.index(shape[-1])], results)
    b.graph.root.outputs += results


def along_axis(b: OpBuilder) -> None:
    x, shape = b.first_input()
    axis = b.axis(len(shape))
    if b.kind == "cumsum":
        options = table("CumsumOptions", exclusive=b.pick("exclusive", False, True))
        options.reverse = b.pick("reverse", False, True)
        b.finish([x, b.index(axis)], shape, options)
        return
    dtype = b.pick("result_type", "int32", "int64")
    options = table(b.kind.title().replace("_", "") + "Options")
    options.outputType = getattr(schema.TensorType, dtype.upper())
    del shape[axis]
    b.finish(
        [x, b.index(axis if b.pick("scalar_axis", False, True) else [axis])],
        shape,
        options,
        dtype=dtype,
    )


def reduce(b: OpBuilder) -> None:
    x, shape = b.first_input()
    rank = len(shape)
    wanted = b.pick("axes", (1, 2), (-1,), (0,), (1,), (2,), (2, 3), (1, 2, 3), tuple(range(7)))
    axes = [axis for axis in wanted if axis < rank] or [0] * (rank > 0)
    keep = b.pick("keep_dims", False, True)
    reduced = {axis % max(rank, 1) for axis in axes}
    result = [1 if i in reduced else n for i, n in enumerate(shape) if keep or i not in reduced]
    is_scalar = len(axes) == 1 and b.pick("scalar_axis", False, True)
    options = table("ReducerOptions", keepDims=keep)
    b.finish([x, b.index(axes[0] if is_scalar else axes)], result, options)


FAMILIES: dict[Callable[[OpBuilder], None], str] = {
    plain_slice: "slice",
    strided_slice: "strided_slice",
    gather: "gather",
    gather_nd: "gather_nd",
    embedding_lookup: "embedding_lookup",
    one_hot: "one_hot",
    dynamic_update_slice: "dynamic_update_slice",
    top_k: "topk_v2",
    along_axis: "arg_max arg_min cumsum",
    reduce: "mean sum reduce_max reduce_min reduce_prod reduce_all reduce_any",
}
