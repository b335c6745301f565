"""The facts about an op from which rules are made. Each is an expression that tac-opt evaluates."""

import ast
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

_COMMON_NAMES = {"op", "operands", "results", "result", "tensors", "data", "activations", "null"}


class Kind(Enum):
    FLAG = "true or false"
    CATEGORY = "one of a set of values"
    NUMBER = "a number that may have bounds"


@dataclass(frozen=True)
class Feature:
    kind: Kind
    expression: str
    #: Completes "needs ...": a noun phrase, or for a flag the case in which it is true.
    text: str
    #: For a flag, the case in which it is false.
    opposite: str = ""
    #: A key of a rule that says the same: an upper bound, or a flag that must be false.
    key: str = ""

    @cached_property
    def names(self) -> set[str]:
        """The operands and options that it mentions. Only an op that has them all may use it."""
        nodes = list(ast.walk(ast.parse(self.expression)))
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in functions]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return {name.id for name in names} - bound - _COMMON_NAMES


def _flag(expression: str, text: str, opposite: str, key: str = "") -> Feature:
    return Feature(Kind.FLAG, expression, text, opposite, key)


def _number(expression: str, text: str, key: str = "") -> Feature:
    return Feature(Kind.NUMBER, expression, text, key=key)


def _category(expression: str, text: str) -> Feature:
    return Feature(Kind.CATEGORY, expression, text)


PRECISION = _category("op.precision", "a precision")
VERSION = _number("op.version", "a version", "max_version")
#: These are refused unless an op that has them is seen to work.
UNUSUAL = [
    _flag(
        "any(x.sized_at_run_time for x in tensors)",
        "run-time sizes",
        "no run-time sizes",
        "run_time_sizes",
    ),
    _flag(
        "any(x.blockwise for x in tensors)",
        "scales for blocks",
        "no scales for blocks",
        "blockwise",
    ),
    _flag(
        "any(x.per_axis for x in activations)",
        "data with several scales",
        "one scale for its data",
        "per_axis_activations",
    ),
]

_SCALED = "for x in data if x != result and x.quantized"
_AXES = "[a % input.rank for a in axes.values]"
_GENERAL = [
    PRECISION,
    _number("max(x.rank for x in tensors)", "a highest rank", "max_rank"),
    _flag(
        "all(x.quantized for x in data if x.type not in ['f32', 'f16', 'bool'])",
        "a scale on integer data",
        "integer data with no scale",
    ),
    _flag("any(x.quantized for x in data)", "quantized data", "no quantized data"),
    _flag("any(x.elements == 0 for x in data)", "an empty tensor", "no empty tensor"),
    _flag(
        "any(not x.constant for x in data if x != result)",
        "an input that is not constant",
        "constant inputs",
    ),
    _flag("any(x.constant for x in data)", "a constant input", "no constant input"),
    _flag(
        "all(x.constant for x in tensors if x not in data and x != result)",
        "constant indices and biases",
        "a computed index or bias",
    ),
    _flag("any(x.type == 'i64' for x in tensors)", "an i64 tensor", "no i64 tensor"),
    _number("min(x.rank for x in activations)", "a lowest rank"),
    _flag("all(x.type == result.type for x in data)", "one type throughout", "mixed types"),
    _flag(
        "all([x.scale, x.zero_point] == [result.scale, result.zero_point] for x in data)",
        "one scale and zero point throughout",
        "a change of scale or zero point",
    ),
    _flag("any(x.dynamic for x in tensors)", "a dynamic dimension", "no dynamic dimension"),
    _flag(
        "any('densify' in [x.producer.kind, x.producer.operands[0].producer.kind] "
        "for x in data if x.constant)",
        "a sparse constant",
        "no sparse constant",
    ),
    _flag(
        "any(x.producer.operands[0].quantized for x in data if x.constant)",
        "a constant that is expanded from integers",
        "no constant that is expanded from integers",
    ),
    _flag(
        "any(x.producer.operands[0].type == 'f16' for x in data if x.constant)",
        "a constant that is expanded from f16",
        "no constant that is expanded from f16",
    ),
    VERSION,
    _number("len(operands)", "a number of operands"),
    _number("len(results)", "a number of results"),
    _flag(
        "all(operands[i] not in operands[:i] for i in range(len(operands)) if operands[i])",
        "different tensors as its operands",
        "one tensor as two operands",
    ),
    _flag("all(x.shape[0] == 1 for x in activations)", "a batch of 1", "a batch other than 1"),
    _flag(
        "any(x.zero_point for x in activations)",
        "a zero point on its data",
        "no zero point on its data",
    ),
    _number(
        f"min(x.scale / result.scale {_SCALED})",
        "a least ratio of an input's scale to the result's",
    ),
    _number(
        f"max(x.scale / result.scale {_SCALED})",
        "a greatest ratio of an input's scale to the result's",
    ),
    _number(
        f"product(x.scale {_SCALED}) / result.scale",
        "a ratio of the product of the inputs' scales to the result's",
    ),
    _number("max(max([0] + x.shape) for x in activations)", "a longest axis"),
    _category("result.type", "a result type"),
    _number("result.rank", "a result rank"),
]

_PARTICULAR = [
    _flag("bias != null", "a bias", "no bias"),
    _flag(
        "filter.type != 'u8' and any(filter.zero_points)",
        "signed weights with a zero point",
        "no zero point on signed weights",
    ),
    _flag("any(x.per_axis for x in data)", "a scale for each channel", "one scale for the weights"),
    _flag(
        "input.shape[-1] == filter.shape[-1]",
        "weights as deep as the input",
        "weights of another depth than the input",
    ),
    _flag("filter.shape[-1] % 2 == 0", "an even depth of weights", "an odd depth of weights"),
    _flag(
        "filter.shape[-1] % 4 == 0",
        "a depth of weights that is a multiple of 4",
        "any other depth of weights",
    ),
    _flag(
        "filter.shape[1] >= stride_h and filter.shape[2] >= stride_w",
        "a filter no smaller than its strides",
        "a filter smaller than its strides",
    ),
    _flag(
        "filter_height >= stride_h and filter_width >= stride_w",
        "a window no smaller than its strides",
        "a window smaller than its strides",
    ),
    _flag("stride_h == stride_w", "equal strides", "unequal strides"),
    _number("filter.shape[1] if stride_h else null", "a filter height"),
    _number("filter.shape[2] if stride_h else null", "a filter width"),
    _number("(filter.shape[1] - 1) * dilation_h_factor + 1", "a dilated filter height"),
    _number("filter_height * filter_width", "a window area"),
    _number("input.shape[-1]", "an input depth"),
    _number("product(input.shape[:-1])", "a number of input rows"),
    _flag("lhs.shape == rhs.shape", "inputs of one shape", "inputs of different shapes"),
    _flag("lhs.rank == rhs.rank", "inputs of one rank", "inputs of different ranks"),
    _flag(
        "lhs.shape[:-2] == rhs.shape[:-2]", "equal batch dimensions", "different batch dimensions"
    ),
    _flag(
        "lhs.shape == result.shape",
        "a first input of the result's shape",
        "a first input of another shape",
    ),
    _flag(
        "rhs.shape == result.shape",
        "a second input of the result's shape",
        "a second input of another shape",
    ),
    _flag(
        "any(x.elements == 1 for x in data)", "an input of one element", "no input of one element"
    ),
    _flag(
        "all(x.shape == result.shape for x in operands)",
        "no broadcasting",
        "operands of another shape than the result",
    ),
    _flag(
        "alpha.elements == input.shape[-1] == alpha.shape[-1] if alpha.elements else null",
        "an alpha for each channel",
        "another shape of alpha",
    ),
    _number("alpha + 0", "a slope"),
    _number("abs(alpha) * input.scale / result.scale", "a rescaled slope"),
    _flag("alpha == 0 if abs(alpha) != null else null", "an alpha of 0", "an alpha other than 0"),
    _flag(f"0 in {_AXES}", "the first axis among its axes", "axes other than the first"),
    _flag(f"input.rank - 1 in {_AXES}", "the last axis among its axes", "axes other than the last"),
    _flag("min(axes.values) >= 0", "no negative axis", "a negative axis"),
    _number("axes.elements", "a number of axes"),
    _number("input.elements / result.elements", "a ratio of input to result elements"),
    _number("axis % operands[0].rank", "an axis"),
    _number("axis.values[0] % input.rank", "an axis operand"),
    _flag(
        "input.shape[0] == result.shape[0]",
        "an unchanged first dimension",
        "a change of the first dimension",
    ),
    _flag(
        "input.shape[-1] == result.shape[-1]",
        "an unchanged last dimension",
        "a change of the last dimension",
    ),
    _flag("input.rank == result.rank", "an unchanged rank", "a change of rank"),
    _number("min(strides.values)", "a least stride"),
    _number("max(strides.values)", "a greatest stride"),
    _flag(
        "strides.elements == input.rank", "bounds for each axis", "bounds for the first axes only"
    ),
    _flag("min(begin.values) >= 0", "no negative start", "a negative start"),
    _flag("min(size.values) > 0", "positive sizes", "a size of -1"),
    _flag(
        "all(end.values[i] <= input.shape[i] for i in range(end.elements))",
        "ends within the input",
        "an end beyond the input",
    ),
    _flag("min(shape.values or new_shape) < 0", "a -1 in its shape", "no -1 in its shape"),
    _flag("begin_mask or end_mask", "a begin or end mask", "no begin or end mask"),
    _flag("shrink_axis_mask", "a shrink_axis_mask", "no shrink_axis_mask"),
    _category("perm.values", "a permutation"),
    _category(
        "[result.shape[1] / input.shape[1], result.shape[2] / input.shape[2]] "
        "if align_corners != null else null",
        "resizing factors",
    ),
]

_OPERANDS = "input filter bias lhs rhs alpha params indices ids table condition x y update fill"
_FLAG_OPTIONS = (
    "keep_num_dims keep_dims adj_x adj_y align_corners half_pixel_centers approximate exclusive "
    "reverse asymmetric_quantize_inputs"
)
_NUMBER_OPTIONS = (
    "stride_h stride_w dilation_h_factor dilation_w_factor depth_multiplier filter_height "
    "filter_width block_size beta"
)


def _of_operand(name: str) -> list[Feature]:
    return [
        _flag(f"{name}.constant", f"a constant {name} operand", f"a computed {name} operand"),
        _category(f"{name}.type", f"a type of {name}"),
        _number(f"{name}.rank", f"a rank of {name}"),
    ]


#: Where two features explain a refusal equally well, the earlier one is used.
FEATURES = [
    *UNUSUAL,
    *_GENERAL[:3],
    _category("fused_activation_function", "a fused activation"),
    *(feature for name in _OPERANDS.split() for feature in _of_operand(name)),
    *_GENERAL[3:],
    _category("padding if stride_h else null", "padding"),
    _category("mode", "a mode"),
    *(_flag(name, name, f"no {name}") for name in _FLAG_OPTIONS.split()),
    *(_number(name, f"a {name}") for name in _NUMBER_OPTIONS.split()),
    *_PARTICULAR,
]
