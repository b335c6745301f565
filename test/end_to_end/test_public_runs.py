"""tac-run gives the Python runner's bits on the public models, whole and cut across devices."""

import numpy as np
import pytest
from native_runs import Native, assert_same_bits, entries_of, names_of, python_outputs
from systems import cutting
from test_public_models import compare_models, every_model, kinds, runs

from tac_opt.runtimes.model import Model
from tac_opt.support.errors import TacError


def inputs_for(source, entry, rng):
    graph = source.graphs[entry["subgraph"]]
    tensors = dict(zip(entry["inputs"], (graph.tensors[i] for i in graph.inputs), strict=True))
    inputs = {}
    for name, wire in names_of(entry, "inputs").items():
        tensor = tensors[wire]
        details = {"shape": tensor.shape, "dtype": "S" if tensor.type == "string" else tensor.type}
        inputs[name] = np.asarray(compare_models.sample(rng, details))
    return inputs


@every_model
@pytest.mark.parametrize("kernels", ["xnnpack", "optimized"])
def test_same_bits(tac_opt, tmp_path, model, kernels):
    if not runs(model):
        pytest.skip("the interpreter cannot run the source")
    # The built-in kernels get the finest cut, and XNNPACK gets a pipeline.
    system = cutting(kinds(model) if kernels == "optimized" else [])
    for own in system["devices"][1:]:
        own["target"]["ops"] |= {"transpose": {}, "maximum": {}}
    flags = ["--rewrites=off", "--emit-devices=out"]
    if kernels == "xnnpack":
        system["devices"][1] = system["devices"][0] | {"name": "GPU"}
        flags.append("--objective=throughput")
    tac_opt(model, tac_opt.config(system), *flags)
    native, folder, source = Native(tmp_path), tmp_path / "out", Model(model, trusted=True)
    devices = {step["device"] for entry in entries_of(folder) for step in entry["steps"]}
    flags = ["--frames=3", *(f"--device={device}={kernels}" for device in devices)]
    if any(tensor.table.isVariable for graph in source.graphs for tensor in graph.tensors):
        assert "it has variable tensors" in native.fails("out", *flags)
        pytest.skip("LiteRT's C interface loads no variable tensors")
    for entry in entries_of(folder):
        inputs = inputs_for(source, entry, np.random.default_rng(0))
        own = [*flags, *[f"--signature={entry['signature']}"] * bool(entry["signature"])]
        try:
            expected = python_outputs(folder, entry, inputs, kernels, frames=3)
        except TacError:
            assert "LiteRT cannot" in native.fails("out", *native.input_flags(inputs), *own)
            continue
        assert_same_bits(native.outputs(inputs, *own), expected)
