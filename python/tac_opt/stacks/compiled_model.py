"""LiteRT's CompiledModel, through which its GPU accelerator and vendors' plugins run."""

import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import compiled_model

from tac_opt.litert import Array
from tac_opt.runtimes.model import Model
from tac_opt.stacks.stack import Runner, UnrunnableError

_BUFFER_TYPES = ("float32", "float16", "int64", "int32", "int8", "uint8", "bool")


def environment_with(dispatch: Path | None = None) -> Any:
    """Returns an environment with no compiler plugin. LiteRT would otherwise load any it finds."""
    empty = tempfile.mkdtemp()
    return compiled_model.Environment.create(
        runtime_path=str(Path(compiled_model.__file__).parent),
        compiler_plugin_path=empty,
        dispatch_library_path=str(dispatch or empty),
    )


@contextmanager
def captured_log() -> Iterator[list[str]]:
    """Yields a list that, after the block, holds the lines written to standard error."""
    lines: list[str] = []
    saved = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            log.seek(0)
            lines += log.read().decode(errors="replace").splitlines()


def compiled_runner(path: Path, environment: Any, options: Any) -> Runner:
    """Raises `RuntimeError` if the accelerators that `options` names do not take every op."""
    compiled = compiled_model.CompiledModel.from_file(
        str(path), environment=environment, options=options
    )
    model = Model(path, trusted=True)

    def run(subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        entry = next(entry for entry in model.entries if entry.graph.index == subgraph)
        graph, index, ends = entry.graph, 0, (entry.graph.inputs, entry.graph.outputs)
        for tensor in (graph.tensors[t] for t in graph.inputs + graph.outputs):
            if tensor.type not in _BUFFER_TYPES:
                raise UnrunnableError(f"LiteRT's buffers for Python hold no {tensor.type}")
        if entry.signature is not None:
            index = compiled.get_signature_index(entry.signature)
            names = compiled.get_signature_by_index(index)
            ends = (
                [entry.inputs[name] for name in names["inputs"]],
                [entry.outputs[name] for name in names["outputs"]],
            )
        values = dict(zip(graph.inputs, inputs, strict=True))
        for position, tensor_index in enumerate(ends[0]):
            if values[tensor_index].shape != graph.tensors[tensor_index].shape_signature:
                compiled.resize_input_tensor(position, values[tensor_index].shape, index, False)
        sources, results = (
            compiled.create_input_buffers(index),
            compiled.create_output_buffers(index),
        )
        for buffer, tensor_index in zip(sources, ends[0], strict=True):
            buffer.write(values[tensor_index])
        compiled.run_by_index(index, sources, results)
        buffers = dict(zip(ends[1], results, strict=True))
        return [_read(buffers[tensor_index]) for tensor_index in graph.outputs]

    return run


def _read(buffer: Any) -> Array:
    details = buffer.get_tensor_details()
    values = buffer.read(math.prod(details["shape"]), np.dtype(details["dtype"]))
    return np.reshape(values, details["shape"])
