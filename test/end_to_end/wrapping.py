"""Checks on models with composites."""

import numpy as np
from contents import BUILTIN_NAMES
from inlining import InlinedModel

from tac_opt.litert import KERNELS, load, schema

CALLS = 3


def read(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes())


def kinds(model, subgraph):
    """Of each op; for a composite, its name."""
    codes = [BUILTIN_NAMES[code.builtinCode] for code in model.operatorCodes]
    return [
        op.builtinOptions2.name.decode() if is_composite(op) else codes[op.opcodeIndex]
        for op in model.subgraphs[subgraph].operators or []
    ]


def is_composite(op):
    return isinstance(op.builtinOptions2, schema.StableHLOCompositeOptionsT)


def bodies(model, subgraph=0):
    """The subgraph of each composite."""
    ops = filter(is_composite, model.subgraphs[subgraph].operators or [])
    return [op.builtinOptions2.decompositionSubgraphIndex for op in ops]


def stream(path, shapes=None):
    """Seeded inputs for several calls in a row."""
    details = load(model_path=str(path)).get_input_details()
    shapes = shapes or [detail["shape"] for detail in details]
    rng = np.random.default_rng(0)

    def draw(detail, shape):
        values, dtype = rng.uniform(-3, 3, shape), np.dtype(detail["dtype"])
        return np.asarray(values > 0 if dtype.kind == "b" else values).astype(dtype)

    return [[draw(*pair) for pair in zip(details, shapes, strict=True)] for _ in range(CALLS)]


def run(path, kernels, feeds):
    model = load(kernels, model_path=str(path))
    for detail, values in zip(model.get_input_details(), feeds[0], strict=True):
        model.resize_tensor_input(detail["index"], values.shape)
    model.allocate_tensors()
    results = []
    for feed in feeds:
        for detail, values in zip(model.get_input_details(), feed, strict=True):
            model.set_tensor(detail["index"], values)
        model.invoke()
        results.append([model.get_tensor(detail["index"]) for detail in model.get_output_details()])
    return results


def assert_same(got, expected):
    for new, old in zip(got, expected, strict=True):
        assert new.shape == old.shape
        np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-5)


def assert_computes_the_same(source, wrapped, shapes=None, inlined=True):
    """On each set of kernels, and with composites inlined, over several calls."""
    feeds = stream(source, shapes)
    expected = {kernels: run(source, kernels, feeds) for kernels in KERNELS}
    for kernels, results in expected.items():
        for got, wanted in zip(run(wrapped, kernels, feeds), results, strict=True):
            assert_same(got, wanted)
    for kernels in ("optimized", "xnnpack") if inlined else ():
        old, new = (InlinedModel(path, xnnpack=kernels == "xnnpack") for path in (source, wrapped))
        for feed, like in zip(feeds, expected[kernels], strict=True):
            assert_same(new.run(feed, like), old.run(feed, like))


def wrap(tac_opt, source, config, *flags, shapes=None, inlined=True):
    """Returns the model with composites, once it has computed what its source does; and the log."""
    folder = tac_opt.folder
    if isinstance(source, str):
        (folder / "in.mlir").write_text(source)
        tac_opt("in.mlir", "-o", "in.tflite")
    else:
        source.save(folder / "in.tflite")
    form = ["--composites", "--simplify=off"]
    log = tac_opt("in.tflite", tac_opt.config(config), *form, "-o", "out.tflite", *flags)
    for sizes in [None, *(shapes or [])]:
        assert_computes_the_same(folder / "in.tflite", folder / "out.tflite", sizes, inlined)
    return read(folder / "out.tflite"), log.stderr
