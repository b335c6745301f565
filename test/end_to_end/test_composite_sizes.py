"""A model with composites gives its source's results when an application resizes it."""

import numpy as np
import pytest
from programs import BOOL, F32, I8, I16, I32, U8, Program
from systems import device, system
from wrapping import kinds, wrap

FC = {"keep_num_dims": False, "weights_format": "DEFAULT", "fused_activation_function": "NONE"}


def read_on_both_sides(shape, element=F32):
    p = Program()
    kind = "logical_and" if element == BOOL else "minimum"
    x, y = p.input(shape, element), p.input(shape, element)
    first = p.op(kind, [x, y], shape, element)
    return p.text([first, p.op(kind, [first, x], shape, element)]), kind


def resized(shape):
    """Another batch, other sizes throughout, and the same elements in other sizes."""
    others = [[3, *shape[1:]], [2 * size for size in shape], shape[::-1]] if shape else []
    return [[other, other] for other in others]


@pytest.mark.parametrize("shape", [[], [4], [1, 4], [1, 2, 4], [1, 2, 3, 4], [1, 2, 1, 3, 4]])
@pytest.mark.parametrize("element", [F32, I8])
def test_copy_of_an_output_fits_every_size(tac_opt, shape, element):
    text, kind = read_on_both_sides(shape, element)
    model, _ = wrap(tac_opt, text, system(device("NPU", None)), shapes=resized(shape))
    assert kinds(model, 1) == [kind, kind, "transpose" if len(shape) > 1 else "reshape"]


@pytest.mark.parametrize("copy", ["transpose", "concatenation", "maximum"])
@pytest.mark.parametrize("element", [F32, I8, U8, I16, I32, BOOL])
def test_copy_is_an_op_that_the_device_takes(tac_opt, copy, element):
    text, kind = read_on_both_sides([1, 2, 4], element)
    copy = "logical_or" if (copy, element) == ("maximum", BOOL) else copy
    config = system(device("NPU", [kind, "reshape", copy]))
    model, _ = wrap(tac_opt, text, config, shapes=resized([1, 2, 4]))
    assert kinds(model, 1) == [kind, kind, copy]


def test_reshape_is_no_copy_of_a_tensor_that_can_be_resized(tac_opt):
    text, kind = read_on_both_sides([1, 2, 4])
    config = system(device("NPU", [kind, "reshape"]))
    model, log = wrap(tac_opt, text, config, shapes=resized([1, 2, 4]))
    assert kinds(model, 0) == [kind, kind]
    assert (
        "1 partition on NPU is not wrapped in a composite, because it contains an output "
        "that is also read inside" in log
    )
    assert "add --input-shape" in log

    fixed = [f"--input-shape=input{i}=1x2x4" for i in range(len(model.subgraphs[0].inputs))]
    model, _ = wrap(tac_opt, text, config, *fixed)
    assert kinds(model, 1) == [kind, kind, "reshape"]


def test_reshape_copies_a_tensor_whose_other_sizes_the_weights_fix(tac_opt):
    p = Program()
    weights = p.constant(np.arange(12).reshape(4, 3), F32)
    y = p.op("fully_connected", [p.input([1, 3]), weights, p.absent()], [1, 4], **FC)
    config = system(device("NPU", ["fully_connected", "neg", "reshape"]))
    text = p.text([y, p.op("neg", [y], [1, 4])])
    model, _ = wrap(tac_opt, text, config, shapes=[[[5, 3]], [[1, 6]]])
    assert kinds(model, 1) == ["fully_connected", "neg", "reshape"]


def test_computed_weights_get_no_bias_of_a_fixed_length(tac_opt):
    p = Program()
    y = p.op("fully_connected", [p.input([1, 3]), p.input([1, 3]), p.absent()], [1, 1], **FC)
    config = system(device("NPU", ["fully_connected"]))
    model, _ = wrap(tac_opt, p.text([y]), config, shapes=[[[4, 3], [4, 3]]])
    assert len(model.subgraphs[1].operators[0].inputs) == 2

    config["devices"][1]["target"]["ops"]["fully_connected"] = {"max_version": 5}
    model, log = wrap(tac_opt, p.text([y]), config)
    assert kinds(model, 0) == ["fully_connected"]
    assert "an absent operand" in log


def test_output_that_is_computed_from_constants_leaves_through_a_copy(tac_opt):
    """The `reshape` kernel writes it as it is prepared, before the composite supplies memory."""
    p = Program()
    table = p.op("reshape", [p.constant(np.arange(6), F32), p.constant([2, 3])], [2, 3])
    text = p.text([p.op("minimum", [table, p.op("neg", [p.input([1, 3])], [1, 3])], [2, 3])])
    config = system(device("NPU", ["reshape", "neg", "transpose"]))
    model, _ = wrap(tac_opt, text, config, shapes=[[[2, 3]]])
    assert kinds(model, 1)[-1] == "transpose"
