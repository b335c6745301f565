"""Builds ops that pad, join, split or rearrange data, and those on shapes."""

import math
from collections.abc import Callable

import numpy as np

from tac_opt.litert import schema
from tac_opt.model_builder import table
from tac_opt.probing.builder import OpBuilder

_MOST_PARTS = 24


def pad(b: OpBuilder) -> None:
    x, shape = b.first_input()
    amounts = np.zeros((len(shape), 2), int)
    amounts[b.axis(len(shape))] = b.pick("amounts", (1, 1), (0, 1), (2, 0), (0, 0))
    amounts[b.pick("more_axes", slice(0), slice(None), slice(1, -1)), 1] += 1
    fill = [b.data([], b.pick("constant", True, False))] if b.kind == "padv2" else []
    options = (
        table("MirrorPadOptions", mode=b.pick("mode", 0, 1)) if b.kind == "mirror_pad" else None
    )
    b.finish([x, b.index(amounts), *fill], list(shape + amounts.sum(axis=1)), options)


def join(b: OpBuilder) -> None:
    x, shape = b.first_input()
    count = b.size("count", 2, _MOST_PARTS, 1, 3, 6)
    form = b.pick("others", "input", "constant", "same", "longer")
    is_pack = b.kind == "pack"
    axis, other = b.axis(len(shape) + is_pack), list(shape)
    if form == "longer" and not is_pack:
        other[axis] += 1
    rest = [x if form == "same" else b.data(other, form == "constant") for _ in range(count - 1)]
    if is_pack:
        shape.insert(axis % (len(shape) + 1), count)
        b.finish([x, *rest], shape, table("PackOptions", valuesCount=count, axis=axis))
    else:
        shape[axis] += other[axis] * len(rest)
        b.finish([x, *rest], shape, table("ConcatenationOptions", axis=axis))


def split(b: OpBuilder) -> None:
    part = b.shape()
    count = b.size("count", 2, _MOST_PARTS, 1, 3, 5)
    axis, whole = b.axis(len(part) + (b.kind == "unpack")), list(part)
    if b.kind == "unpack":
        whole.insert(axis % (len(part) + 1), count)
    else:
        whole[axis] *= count
    x = b.data(whole, b.pick("constant_input", False, True))
    if b.kind == "unpack":
        b.finish([x], part, table("UnpackOptions", num=count, axis=axis), count)
    elif b.kind == "split":
        b.finish([b.index(axis), x], part, table("SplitOptions", numSplits=count), count)
    else:
        inputs = [x, b.index([part[axis]] * count), b.index(axis)]
        b.finish(inputs, part, table("SplitVOptions", numSplits=count), count)


def reshape(b: OpBuilder) -> None:
    x, shape = b.first_input()
    size = math.prod(shape)
    forms = [
        [2, size // 2],
        [-1],
        [size],
        [1, -1],
        [1, 1, size],
        [2, 1, -1, 1],
        [1, -1, 1, 1, 2],
        [],
    ]
    # The choice is a position, since the sizes depend on the shape.
    sizes = forms[b.pick("sizes", *range(len(forms)))]
    result = [size // -math.prod(sizes) if n < 0 else n for n in sizes]
    if b.pick("as_option", False, True):
        b.finish([x], result, table("ReshapeOptions", newShape=sizes))
    else:
        b.finish([x, b.index(sizes)], result)


def rearrange(b: OpBuilder) -> None:
    x, shape = b.first_input()
    rank = len(shape)
    if b.kind == "squeeze":
        b.finish([x], [size for size in shape if size != 1], table("SqueezeOptions"))
    elif b.kind == "expand_dims":
        axis = b.axis(rank + 1)
        shape.insert(axis % (rank + 1), 1)
        b.finish([x, b.index(axis)], shape)
    elif b.kind == "reverse_v2":
        axes = sorted({b.axis(rank), *b.pick("more_axes", [], [1])})
        b.finish([x, b.index(axes)], shape)
    elif b.kind == "tile":
        multiples = np.ones(rank, int)
        multiples[b.axis(rank)] = 2
        b.finish([x, b.index(multiples)], list(multiples * shape))
    elif b.kind == "broadcast_to":
        result = [*b.pick("new_axes", [], [2]), *(3 if size == 1 else size for size in shape)]
        b.finish([x, b.index(result)], result)
    else:
        order = list(range(rank))[:: b.pick("direction", 1, -1)]
        order.insert(b.pick("to", 0, 1, 2, 3), order.pop(b.axis(rank)))
        b.finish([x, b.index(order)], [shape[i] for i in order])


def move_blocks(b: OpBuilder) -> None:
    block, batch = b.pick("block", 2, 1, 3, 4), b.pick("batch", 1, 2)
    depth = b.pick("channels", 2, 1, 4)
    spread = [batch, 4 * block, 3 * block, depth]
    if "batch" in b.kind:
        packed, options = [batch * block**2, 4, 3, depth], None
        others = [b.index([block, block]), b.index([[0, 0], [0, 0]])]
    else:
        packed, others = [batch, 4, 3, depth * block**2], []
        options = table(b.kind.title().replace("_", "") + "Options", blockSize=block)
    source, result = (spread, packed) if b.kind.startswith("space") else (packed, spread)
    b.finish([b.data(source, b.pick("constant_input", False, True)), *others], result, options)


def sizes(b: OpBuilder) -> None:
    if b.kind == "shape":
        x, shape = b.first_input()
        options = table("ShapeOptions", outType=schema.TensorType.INT32)
        b.finish([x], [len(shape)], options, dtype="int32")
    else:
        shape = b.shape()
        b.finish([b.index(shape), b.data([], b.pick("constant", False, True))], shape, **b.typed())


FAMILIES: dict[Callable[[OpBuilder], None], str] = {
    pad: "pad padv2 mirror_pad",
    join: "concatenation pack",
    split: "split split_v unpack",
    reshape: "reshape",
    rearrange: "squeeze expand_dims reverse_v2 tile broadcast_to transpose",
    move_blocks: "space_to_depth depth_to_space space_to_batch_nd batch_to_space_nd",
    sizes: "shape fill",
}
