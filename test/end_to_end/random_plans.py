"""Random models in which many ops have rewrites, and random systems to place them on."""

import math

import numpy as np
from plan_oracle import COSTS, RULES

from tac_opt.model_builder import Model, table

# It ignores an operand, so its op needs fewer moves. These models are never run.
DECOMPOSITION = """
decomp.func @maximum_to_relu<T: [f32]>(%a: tensor<T>, %b: tensor<T>) -> tensor<T>
    attributes {builtin = "maximum", when = "lhs.shape == result.shape"} {
  %y = decomp.op "relu"(%a)
  decomp.return %y
}
"""
# What rewrites give, which most devices accept; and what they replace, which fewer do.
BASIC_KINDS = [
    "abs",
    "add",
    "concatenation",
    "conv_2d",
    "dequantize",
    "less",
    "mul",
    "neg",
    "pad",
    "relu",
    "reshape",
    "slice",
    "transpose",
    "while",
]
DERIVED_KINDS = [
    "expand_dims",
    "fully_connected",
    "maximum",
    "pack",
    "padv2",
    "split",
    "squared_difference",
    "squeeze",
    "sub",
    "unpack",
]


class GraphBuilder:
    """Adds ops that read any of the tensors so far."""

    def __init__(self, rng, graph, tensors):
        self.rng, self.graph, self.tensors = rng, graph, tensors
        self.constants = {}

    def constant(self, shape):
        """Often one that another op reads too, and sometimes behind a dequantize."""
        key = tuple(shape)
        if key not in self.constants or self.rng.random() < 0.4:
            values = np.array([self.rng.random() for _ in range(math.prod(shape))]).reshape(shape)
            if self.rng.random() < 0.2:
                stored = self.graph.constant(values, "float16")
                self.constants[key] = self.graph.op("dequantize", stored)
            else:
                self.constants[key] = self.graph.constant(values)
        return self.constants[key]

    def integers(self, values):
        return self.graph.constant(values, "int32")

    def like(self, x):
        shape = self.graph.shape(x)
        return self.rng.choice([t for t in self.tensors if self.graph.shape(t) == shape])

    def reshape(self, x, shape):
        return self.graph.op("reshape", x, self.integers(shape), shape=shape)

    def unary(self, x, _):
        return [self.graph.op(self.rng.choice(["abs", "neg", "relu"]), x)]

    def binary(self, x, shape):
        kind = self.rng.choice(["add", "mul", "sub", "maximum", "squared_difference"])
        other = self.like(x) if self.rng.random() < 0.7 else self.constant(shape[-1:])
        return [self.graph.op(kind, x, other)]

    def squeeze(self, x, shape):
        if len(shape) < 3 or 1 not in shape[1:]:
            return self.expand(x, shape)
        axis = shape.index(1, 1)
        options = table("SqueezeOptions", squeezeDims=[axis])
        return [self.graph.op("squeeze", x, options=options, shape=np.delete(shape, axis).tolist())]

    def expand(self, x, shape):
        if len(shape) > 3:
            return [self.reshape(x, [shape[0], math.prod(shape[1:])])]
        return [self.graph.op("expand_dims", x, self.integers(1), shape=[shape[0], 1, *shape[1:]])]

    def pack(self, x, shape):
        if len(shape) > 3:
            return self.expand(x, shape)
        options = table("PackOptions", valuesCount=2, axis=1)
        packed = [shape[0], 2, *shape[1:]]
        return [self.graph.op("pack", x, self.like(x), options=options, shape=packed)]

    def split(self, x, shape):
        if len(shape) > 2 and shape[1] == 2:
            parts = [self.graph.tensor([shape[0], *shape[2:]]) for _ in range(2)]
            self.graph.operator("unpack", [x], parts, table("UnpackOptions", num=2, axis=1))
            return parts
        if shape[-1] % 2:
            return self.pad(x, shape)
        parts = [self.graph.tensor([*shape[:-1], shape[-1] // 2]) for _ in range(2)]
        operands = [self.integers(len(shape) - 1), x]
        self.graph.operator("split", operands, parts, table("SplitOptions", numSplits=2))
        return parts

    def pad(self, x, shape):
        amounts = self.integers([[0, 0]] * (len(shape) - 1) + [[1, 0]])
        padded = [*shape[:-1], shape[-1] + 1]
        return [self.graph.op("padv2", x, amounts, self.graph.constant(0), shape=padded)]

    def dense(self, x, shape):
        if len(shape) != 2:
            x = self.reshape(x, shape := [shape[0], math.prod(shape[1:])])
        units = self.rng.choice([4, 8])
        bias = self.constant([units]) if self.rng.random() < 0.3 else -1
        operands = x, self.constant([units, shape[1]]), bias
        options = table("FullyConnectedOptions")
        return [self.graph.op("fully_connected", *operands, options=options, shape=[1, units])]

    def shuffle(self, x, shape):
        """Three ops of rank 5, which take their rewrite together."""
        if math.prod(shape) % 4:
            return self.unary(x, shape)
        rest = math.prod(shape) // 4
        x = self.reshape(x, [1, 2, 1, 2, rest])
        x = self.graph.op("transpose", x, self.integers([0, 3, 2, 1, 4]))
        return [self.reshape(x, shape)]

    def loop(self, x, shape):
        model = self.graph.model
        if len(model.root.subgraphs) > 3:
            return self.unary(x, shape)
        condition, body = (model.subgraph(f"graph{len(model.root.subgraphs)}") for _ in range(2))
        flag, _ = condition.input([1]), condition.input(shape)
        condition.returns(condition.op("less", flag, condition.constant([3]), dtype="bool"))
        count = body.input([1])
        inner = GraphBuilder(self.rng, body, [body.input(shape)])
        inner.grow(self.rng.randint(1, 4))
        last = [t for t in inner.tensors if body.shape(t) == shape][-1]
        body.returns(body.op("neg", count), last)
        results = [self.graph.tensor([1]), self.graph.tensor(shape)]
        indices = {"condSubgraphIndex": condition.index, "bodySubgraphIndex": body.index}
        operands = [self.graph.constant([0]), x]
        self.graph.operator("while", operands, results, table("WhileOptions", **indices))
        return results[1:]

    def grow(self, steps):
        recipes = [self.unary, self.binary, self.squeeze, self.pack, self.split, self.pad]
        recipes += [self.dense, self.shuffle, self.loop]
        for recipe in self.rng.choices(recipes, [6, 6, 5, 2, 2, 1, 3, 1, 1], k=steps):
            x = self.rng.choice(self.tensors[-self.rng.choice([1, 2, 8]) :])
            self.tensors += recipe(x, self.graph.shape(x))


def random_model(rng):
    model = Model()
    graph = model.main
    inputs = [graph.input([1, 8], name=f"x{i}") for i in range(rng.randint(1, 2))]
    builder = GraphBuilder(rng, graph, list(inputs))
    builder.grow(rng.choice([2, 4, 8, 14]))
    read = {tensor for op in graph.root.operators for tensor in op.inputs}
    computed = builder.tensors[len(inputs) :]
    graph.returns(*[t for t in computed if t not in read or rng.random() < 0.1])
    return model


def random_costs(rng, most_us, neighbourly):
    def entry():
        terms = {
            "fixed_us": rng.randint(1, most_us),
            "us_per_output_element": rng.choice([0, 0.25]),
        }
        if rng.random() < neighbourly:
            terms["formula_us"] = rng.choice(list(COSTS))
        return terms

    kinds = [kind for kind in BASIC_KINDS + DERIVED_KINDS if rng.random() < 0.6]
    ops = {kind: entry() for kind in kinds}
    return {"launch_us": rng.choice([0, 2, 15]), "default": entry(), "ops": ops}


def random_accelerator(rng, name):
    neighbourly = rng.choice([0, 0.15, 0.5])
    kinds = [kind for kind in BASIC_KINDS if rng.random() < 0.87]
    kinds += [kind for kind in DERIVED_KINDS if rng.random() < 0.35]
    ops = {kind: {} for kind in kinds}
    for kind, rule in ops.items():
        if kind == "fully_connected" and rng.random() < 0.7:
            rule["require"] = {"a bias": "bias"}
        elif rng.random() < neighbourly:
            rule["require"] = {"its neighbours": rng.choice(list(RULES))}
    target = {"ops": ops, "stops_at_first_refusal": rng.random() < 0.3}
    if rng.random() < 0.5:
        target["defaults"] = {"max_rank": 4}
    if rng.random() < 0.5:
        target["decompositions"] = ["ignoring.mlir"]
    if rng.random() < 0.1:
        target["rewrites"] = {rng.choice(["sub_to_add", "squeeze_to_reshape"]): "always"}
    limits = {
        "max_partitions": rng.randint(1, 2),
        "min_partition_ops": rng.randint(2, 4),
        "max_weight_bytes": rng.choice([0, 16, 64, 140, 300, 600]),
    }
    limits = {key: value for key, value in limits.items() if rng.random() < 0.3}
    costs = random_costs(rng, 30, neighbourly)
    return {"name": name, "target": target, "cost_model": costs, **limits}


def random_system(rng):
    host = {"name": "CPU", "target": "cpu", "cost_model": random_costs(rng, 90, 0.05)}
    devices = [random_accelerator(rng, f"D{i}") for i in range(rng.choice([1, 2, 2, 3]))]
    names = ["CPU"] + [device["name"] for device in devices]
    links = [
        {"between": [a, b], "latency_us": rng.randint(0, 12), "gb_per_s": rng.choice([0.01, 1])}
        for i, a in enumerate(names)
        for b in names[i + 1 :]
        if a == "CPU" or rng.random() < 0.5
    ]
    trips = rng.randint(1, 3)
    return {"host": "CPU", "devices": [host, *devices], "links": links, "trip_count": trips}


def without(system, name):
    devices = [device for device in system["devices"] if device["name"] != name]
    links = [link for link in system["links"] if name not in link["between"]]
    return system | {"devices": devices, "links": links}
