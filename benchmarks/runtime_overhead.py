"""What the runtime library adds to a one-device plan, beside direct calls of LiteRT's C interface.

python -m benchmarks.runtime_overhead MODEL...

Both run the same file in one process, a frame each in turn. The inputs are zeros, and
the library's frame includes finding each output. Models that take under 1 ms are left out.
"""

import ctypes
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from benchmarks.common import BIN, print_table
from tac_opt.compiler.executables import compile_model
from tac_opt.litert import LIBRARY

FRAMES, LEAST_US = 300, 1000
#: Room for any struct of either interface.
STRUCT_BYTES = 128


def created(function: Any, *arguments: Any) -> c_void_p:
    """Calls a function whose last parameter receives a handle or a count."""
    result = c_void_p()
    if function(*arguments, byref(result)):
        raise RuntimeError(f"{function.__name__} has failed")
    return result


def direct(model_file: Path) -> Callable[[], object]:
    litert, first = ctypes.CDLL(str(LIBRARY)), c_size_t(0)
    environment = created(litert.LiteRtCreateEnvironment, 0, None)
    model = created(litert.LiteRtCreateModelFromFile, environment, bytes(model_file))
    options = created(litert.LiteRtCreateOptions)
    litert.LiteRtSetOptionsHardwareAccelerators(options, 1)
    compiled = created(litert.LiteRtCreateCompiledModel, environment, model, options)
    signature = created(litert.LiteRtGetModelSignature, model, first)

    def buffer(side: str, index: c_size_t) -> c_void_p:
        tensor = created(litert[f"LiteRtGetSignature{side}TensorByIndex"], signature, index)
        needs = created(
            litert[f"LiteRtGetCompiledModel{side}BufferRequirements"], compiled, first, index
        )
        kind = (ctypes.c_int32 * (STRUCT_BYTES // 4))()
        litert.LiteRtGetRankedTensorType(tensor, kind)
        kind[2:10] = [max(size, 1) for size in kind[2:10]]
        create = litert.LiteRtCreateManagedTensorBufferFromRequirements
        result = created(create, environment, kind, needs)
        litert.LiteRtClearTensorBuffer(result)
        return result

    arguments: list[Any] = []
    for side in ("Input", "Output"):
        count = created(litert[f"LiteRtGetNumSignature{side}s"], signature).value or 0
        buffers = [buffer(side, c_size_t(index)) for index in range(count)]
        arguments += [c_size_t(count), (c_void_p * count)(*buffers)]
    return lambda: litert.LiteRtRunCompiledModel(compiled, first, *arguments)


def through_library(folder: Path) -> Callable[[], object]:
    tac = ctypes.CDLL(str(BIN.parent / "runtime/libtac_runtime.so"))
    tac.tacInputName.restype = tac.tacOutputName.restype = c_char_p
    options = (c_char_p * (STRUCT_BYTES // 8))(bytes(LIBRARY))
    plan = created(tac.tacOpenFolder, bytes(folder), options)
    signature = created(tac.tacFindSignature, plan, None)
    tensor = ctypes.create_string_buffer(STRUCT_BYTES)
    for index in range(tac.tacInputCount(signature)):
        tac.tacMapInput(signature, tac.tacInputName(signature, c_size_t(index)), tensor)
    outputs = [
        tac.tacOutputName(signature, c_size_t(index))
        for index in range(tac.tacOutputCount(signature))
    ]
    return lambda: (
        tac.tacRun(signature) or any(tac.tacGetOutput(signature, name, tensor) for name in outputs)
    )


def row_of(model: Path, folder: Path) -> list[object] | None:
    compile_model(model, "--config=litert-cpu", f"--emit-devices={folder}")
    calls = [direct(folder / "CPU.tflite"), through_library(folder)]
    times: list[list[float]] = [[], []]
    for frame in range(2 * FRAMES):
        # The order alternates, so that neither always runs second.
        which = (frame + frame // 2) % 2
        start = time.perf_counter()
        if calls[which]():
            raise RuntimeError(f"{model} does not run")
        times[which].append((time.perf_counter() - start) * 1e6)
    plain, ours = map(statistics.median, times)
    return [model.stem, plain, ours, f"{ours / plain - 1:+.2%}"] if plain >= LEAST_US else None


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row_of(Path(name), Path(scratch, str(at))) for at, name in enumerate(sys.argv[1:])]
    print_table(["Model", "LiteRT (us)", "The library (us)", "Added"], filter(None, rows))


if __name__ == "__main__":
    main()
