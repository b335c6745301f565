"""How far a quantized model's outputs may rightly be from those of its float source.

Rounding alone can cost any amount of accuracy, so no fixed SNR tells a right model from a wrong
one. The source is therefore run with noise of about a step added to each tensor that the written
model stores in fewer bits. An error well past the worst that this noise causes is a fault.
"""

import copy
import re

import numpy as np

from tac_opt.litert import load, schema
from tac_opt.model_builder import table

TYPES = schema.TensorType
MARGIN = 2.5
#: The positions of each layer's data, weights and bias.
LAYERS = {
    **dict.fromkeys(["conv_2d", "depthwise_conv_2d", "fully_connected"], (0, 1, 2)),
    "transpose_conv": (2, 1, 3),
}


def read_model(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes())


def stored_forms(models):
    """For the name of each tensor of the source: the tensors that hold its values."""
    forms = {}
    for tensor in (t for model in models for graph in model.subgraphs for t in graph.tensors):
        forms.setdefault(re.match(r"(t\d+)?", (tensor.name or b"").decode())[0], []).append(tensor)
    return forms


def step_of(tensor, values):
    """The distance between neighbouring values of that form, in a shape that fits `values`."""
    if tensor.type == TYPES.FLOAT16:
        return np.abs(values) * 2.0**-10 + 2.0**-24
    scales = tensor.quantization and tensor.quantization.scale
    if scales is None:
        return 0.0
    if len(scales) == 1 or list(tensor.shape) != list(values.shape):
        return scales.max()
    axis = tensor.quantization.quantizedDimension
    return scales.reshape([-1 if i == axis else 1 for i in range(values.ndim)])


class NoisySource:
    """The source with one more input for each float tensor, which is added to that tensor."""

    def __init__(self, model):
        model = copy.deepcopy(model)
        graph, root = model.main, model.main.root
        self.input, self.outputs = root.inputs[0], list(root.outputs)
        self.noise_inputs, self.sums, self.constants = {}, {}, set()
        ops, root.operators = root.operators, []

        def add_noise(index):
            tensor = root.tensors[index]
            if index >= 0 and index not in self.sums and tensor.type == TYPES.FLOAT32:
                self.noise_inputs[index] = graph.input(tensor.shape)
                self.sums[index] = graph.op(
                    "add", index, self.noise_inputs[index], options=table("AddOptions")
                )
                if tensor.buffer:
                    self.constants.add(index)
            return self.sums.get(index, index)

        for op in ops:
            op.inputs = [add_noise(index) for index in op.inputs]
            root.operators.append(op)
        self.outputs = [add_noise(index) for index in self.outputs]
        root.outputs, model.root.signatureDefs = list(self.sums.values()), []
        self.shapes = {index: root.tensors[index].shape for index in self.sums}
        self.runtime = load("optimized", model_content=model.to_bytes())
        self.runtime.allocate_tensors()

    def run(self, samples, noise, tensors):
        """Each of those tensors, over all samples. `noise` gives that of a tensor's index."""
        rows = []
        for sample in samples:
            self.runtime.set_tensor(self.input, sample)
            for index, target in self.noise_inputs.items():
                self.runtime.set_tensor(
                    target, np.broadcast_to(noise(index), self.shapes[index]).astype("f")
                )
            self.runtime.invoke()
            rows.append([self.runtime.get_tensor(index) for index in tensors])
        return [np.stack(column).astype(float) for column in zip(*rows, strict=True)]


def errors_of(got, expected):
    """For each output: the root mean square error, and the largest."""
    differences = [
        np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf)
        for a, b in zip(got, expected, strict=True)
    ]
    return np.array([[np.sqrt(np.mean(d**2)), d.max()] for d in differences])


class ErrorBudget:
    def __init__(self, model, samples, written, rounds_as_it_runs):
        """`written` are the paths of the output, and of any model that it was made by way of."""
        self.source, self.samples = NoisySource(model), samples
        self.rng = np.random.default_rng(0)
        exact = self.source.run(samples, lambda _: 0, self.source.sums.values())
        self.exact = dict(zip(self.source.sums, exact, strict=True))
        self.expected = self.source.run(samples, lambda _: 0, self.source.outputs)
        forms = stored_forms(map(read_model, written))
        codes = [model.codes.get(kind) for kind in ("exp", "gelu", "log", "rsqrt", "softmax")]
        looked_up = {op.outputs[0] for op in model.main.root.operators if op.opcodeIndex in codes}
        self.steps = {}
        for index, values in self.exact.items():
            is_constant = index in self.source.constants
            # Masks aside, float arithmetic in another order is off by a share of the largest value.
            largest = np.abs(values[np.abs(values) < 1e30]).max(initial=0)
            step = largest * (1 / 127 if rounds_as_it_runs and not is_constant else 1e-5)
            # A rewrite may give a constant another name.
            if is_constant and f"t{index}" not in forms:
                step = largest / 127
            for tensor in forms.get(f"t{index}", []):
                # The 16-bit kernels that look values up are held to the precision of 8 bits.
                is_looked_up = tensor.type == TYPES.INT16 and index in looked_up
                step = np.maximum(step, step_of(tensor, values[0]) * (256 if is_looked_up else 1))
            self.steps[index] = step * len(written) + 1e-30
        self.allow_bias_correction(model, forms)
        self.worst = np.zeros((len(self.expected), 2))

    def allow_bias_correction(self, model, forms):
        """An integer bias takes back the error that its rounded weights make on the mean input."""
        kinds = {code: kind for kind, code in model.codes.items()}
        for op in model.main.root.operators:
            if (kind := kinds[op.opcodeIndex]) not in LAYERS or len(op.inputs) <= LAYERS[kind][2]:
                continue
            data, weights, bias = (op.inputs[position] for position in LAYERS[kind])
            if all(tensor.type == TYPES.FLOAT32 for tensor in forms.get(f"t{bias}", [])):
                continue
            values, shape = self.exact[data], self.source.shapes[weights]
            means = values.reshape(-1, values.shape[-1]).mean(0)
            terms = np.prod(shape) / self.source.shapes[bias][0]
            shift = np.ravel(self.steps[weights]) * np.sqrt(terms * np.mean(means**2))
            if shift.size in (1, self.source.shapes[bias][0]):
                self.steps[bias] = np.maximum(self.steps[bias], shift)

    def run_rounded(self):
        """Rounding makes small values exactly zero, as random noise all but never does."""
        rows = []
        for sample in self.samples:
            noise = dict.fromkeys(self.steps, 0)
            # Tensors are in the order of their first use, so each follows all that it depends on.
            for index, step in self.steps.items():
                ([values],) = self.source.run([sample], noise.get, [self.source.sums[index]])
                noise[index] = np.nan_to_num(np.round(values / step) * step - values)
            rows.append(self.source.run([sample], noise.get, self.source.outputs))
        return [np.concatenate(column) for column in zip(*rows, strict=True)]

    def try_noise(self):
        """Kernels may round all values of a tensor the same way, so the noise has an offset."""
        noise = {}
        for index, step in self.steps.items():
            values = self.exact[index][0]
            offset = self.rng.choice([-1, 0, 1]) * step
            if index in self.source.constants:
                offset = np.sign(offset) * (np.round(values / step) * step - values)
            noise[index] = offset + self.rng.uniform(-0.5, 0.5, values.shape) * step
        got = self.source.run(self.samples, noise.get, self.source.outputs)
        self.worst = np.maximum(self.worst, errors_of(got, self.expected))

    def excess(self, got):
        """Empty if rounding explains the outputs' errors. It tries more noise before saying no."""
        errors = errors_of(got, self.expected)
        for _ in range(200):
            if (errors <= MARGIN * self.worst).all():
                return ""
            self.try_noise()
        self.worst = np.maximum(self.worst, errors_of(self.run_rounded(), self.expected))
        if (errors <= MARGIN * self.worst).all():
            return ""
        explained = self.worst.tolist()
        return f"errors (rms, largest) of {errors.tolist()}, where rounding explains {explained}"
