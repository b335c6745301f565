"""Random chains of layout ops, rewritten and then resized. TAC_RESIZING_SEEDS sets how many."""

import math
import os
import random

import numpy as np
import pytest
from programs import F32, Program
from resized import IMAGE, NONE, compare_when_resized, mean, reshape, strided

STEPS = [
    "reshape",
    "reshape",
    "reshape",
    "transpose",
    "expand_dims",
    "pack",
    "concatenation",
    "split",
    "mul",
    "squeeze",
    "unpack",
    "strided_slice",
    "mean",
]
LAYOUT_REWRITES = [
    "collapse_to_rank_4",
    "squeeze_to_reshape",
    "expand_dims_to_reshape",
    "align_ranks",
    "pack_to_concatenation",
    "unpack_to_split",
    "unpack_to_slices",
    "split_to_slices",
    "strided_slice_to_slice",
    "slice_to_rank_4",
    "concatenation_to_rank_4",
    "mean_to_average_pool",
    "mean_in_two_steps",
]


def random_step(p, rng, x, shape):
    """One op on `x`. Returns its result and that result's shape."""
    rank, count = len(shape), math.prod(shape)
    axis = rng.randrange(rank)
    size, before, after = shape[axis], shape[:axis], shape[axis + 1 :]
    kind = rng.choice(STEPS)
    if kind == "reshape":
        factor = rng.choice([n for n in range(1, size + 1) if size % n == 0])
        options = [[*before, factor, size // factor, *after], [*before, count // math.prod(before)]]
        result = rng.choice([option for option in options if len(option) <= 5] or [shape])
        free = rng.randrange(len(result) + 1)
        stated = [-1 if a == free else n for a, n in enumerate(result)]
        return reshape(p, x, stated, result), result
    if kind == "transpose":
        order = rng.sample(range(rank), rank)
        result = [shape[a] for a in order]
        return p.op(kind, [x, p.constant(order)], result), result
    if kind == "expand_dims" and rank < 5:
        result = [*before, 1, size, *after]
        return p.op(kind, [x, p.constant(axis)], result), result
    if kind == "pack" and rank < 5 and count < 2000:
        result = [*before, 2, size, *after]
        return p.op(kind, [x, p.op("neg", [x], shape)], result, axis=axis, values_count=2), result
    if kind == "concatenation" and count < 2000:
        result = [*before, 2 * size, *after]
        return p.op(kind, [x, p.op("neg", [x], shape)], result, axis=axis, **NONE), result
    if kind == "split" and size % 2 == 0:
        result = [*before, size // 2, *after]
        parts = p.ops(kind, [p.constant(axis), x], [result] * 2, F32, num_splits=2)
        return p.op("sub", parts, result, **NONE), result
    if kind == "mul":
        factors = p.constant(np.arange(1, shape[-1] + 1) / shape[-1], F32)
        return p.op(kind, [x, factors], shape, **NONE), shape
    result = before + after
    if kind == "squeeze" and size == 1 and result:
        return p.op(kind, [x], result, squeeze_dims=[axis]), result
    if kind == "unpack" and size <= 4 and result:
        return rng.choice(p.ops(kind, [x], [result] * size, F32, axis=axis, num=size)), result
    if kind == "strided_slice" and result:
        others = 2**rank - 1 - 2**axis
        return strided(p, x, [0] * rank, [1] * rank, result, others, others, 2**axis), result
    if kind == "mean":
        axes = [1, 2] if rank == 4 else [axis]
        result = [1 if a in axes else n for a, n in enumerate(shape)]
        return mean(p, x, axes, result, keeps=True), result
    return x, shape


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAC_RESIZING_SEEDS", "40"))))
def test_random_chains_of_layout_ops(tac_opt, tmp_path, seed):
    p, rng = Program(), random.Random(seed)
    first = rng.choice([IMAGE, [1, 12], [2, 2, 6], [1, 4, 4, 1]])
    x, shape = p.op("abs", [p.input(first)], first), first
    for _ in range(8):
        x, shape = random_step(p, rng, x, shape)
    (tmp_path / "in.mlir").write_text(p.text([x]))
    before, after = tmp_path / "before.tflite", tmp_path / "after.tflite"
    tac_opt("in.mlir", "-o", before)
    names = ",".join(rng.sample(LAYOUT_REWRITES, len(LAYOUT_REWRITES)))
    tac_opt(before, f"-tac-apply-rewrites=names={names}", "-o", after)
    assert first in compare_when_resized(before, after, first)
