"""Small models written as MLIR, for cases that differ in shapes, axes and types."""

import numpy as np

from tac_opt.litert import load

F32, I32, I64, BOOL = "f32", "i32", "i64", "i1"
NUMPY_TYPES = {F32: np.float32, I32: np.int32, I64: np.int64}


def quantized(storage, scale=0.05, zero_point=0):
    return f"!quant.uniform<{storage}:f32, {scale}:{zero_point}>"


I8, U8, I16 = quantized("i8", 0.05, -3), quantized("u8", 0.05, 120), quantized("i16", 0.001)


def attribute(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i32"
    return f'"{value}"' if isinstance(value, str) else str(value)


class Program:
    """A tensor is a pair of its name and its type. A size of None is open."""

    def __init__(self):
        self.inputs, self.lines = [], []

    @staticmethod
    def type(shape, element):
        return f"tensor<{''.join(f'{size or chr(63)}x' for size in shape)}{element}>"

    def input(self, shape, element=F32):
        self.inputs.append((f"%in{len(self.inputs)}", self.type(shape, element)))
        return self.inputs[-1]

    def ops(self, kind, operands, shapes, element, properties="", **options):
        types = [self.type(shape, element) for shape in shapes]
        names = [f"%t{len(self.lines)}_{i}" for i in range(len(shapes))]
        listed = [f"{key} = {attribute(value)}" for key, value in options.items()]
        self.lines.append(
            f'{", ".join(names)} = "tfl.{kind}"({", ".join(name for name, _ in operands)}) '
            f"{{{properties or ', '.join(listed)}}} : ({', '.join(t for _, t in operands)}) "
            f'-> ({", ".join(types)}) loc("{kind}{len(self.lines)}")'
        )
        return list(zip(names, types, strict=True))

    def op(self, kind, operands, shape, element=F32, **options):
        return self.ops(kind, operands, [shape], element, **options)[0]

    def constant(self, values, element=I32):
        storage = element.removeprefix("!quant.uniform<").split(":")[0].replace("u8", "ui8")
        array = np.asarray(
            values, NUMPY_TYPES.get(element, np.float16 if element == "f16" else int)
        )
        text = f'"0x{array.tobytes().hex()}"' if array.dtype.kind == "f" else array.tolist()
        value = f"value = dense<{text}> : {self.type(array.shape, storage)}"
        if not element.startswith("!"):
            return self.ops("pseudo_const", [], [array.shape], element, value)[0]
        value += f", qtype = {self.type(array.shape, element)}"
        return self.ops("pseudo_qconst", [], [array.shape], element, value)[0]

    def absent(self):
        self.lines.append(f'%t{len(self.lines)} = "tfl.no_value"() {{value}} : () -> none')
        return f"%t{len(self.lines) - 1}", "none"

    def text(self, outputs, fixed=False):
        """`fixed` marks the inputs as --input-shape does, and leaves their types as they are."""
        mark = " {tac.fixed_shape}" if fixed else ""
        arguments = ", ".join(f"{name}: {kind}{mark}" for name, kind in self.inputs)
        types = ", ".join(kind for _, kind in outputs)
        body = "\n".join([*self.lines, f"return {', '.join(n for n, _ in outputs)} : {types}"])
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\n}}\n"


def outputs_of(path, kernels="optimized", dynamic_size=3):
    """On seeded inputs that span each type's range. Dynamic dimensions get `dynamic_size`."""
    model = load(kernels, model_path=str(path))
    for detail in model.get_input_details():
        shape = [dynamic_size if size < 0 else size for size in detail["shape_signature"]]
        model.resize_tensor_input(detail["index"], shape)
    model.allocate_tensors()
    rng = np.random.default_rng(0)
    for detail in model.get_input_details():
        kind = np.dtype(detail["dtype"])
        low, high = (-3, 3) if kind.kind in "fb" else (np.iinfo(kind).min, np.iinfo(kind).max)
        values = rng.uniform(max(low, -(2**15)), min(high, 2**15), detail["shape"])
        model.set_tensor(detail["index"], values > 0 if kind.kind == "b" else values.astype(kind))
    model.invoke()
    return [model.get_tensor(detail["index"]) for detail in model.get_output_details()]
