"""Runs a model with its composites inlined, which only LiteRT's C API can ask for."""

import ctypes
from pathlib import Path

import ai_edge_litert
import numpy as np

LIBRARY = ctypes.CDLL(str(Path(ai_edge_litert.__file__).with_name("libLiteRt.so")))
Handle = ctypes.c_void_p
CPU, HOST_MEMORY, READ, WRITE = 1, 1, 0, 1
KEEP = ctypes.CFUNCTYPE(None, Handle)(lambda _: None)


class TensorType(ctypes.Structure):
    _fields_ = (
        ("element", ctypes.c_int),
        ("rank", ctypes.c_uint, 7),
        ("sizes", ctypes.c_int32 * 8),
        ("strides", ctypes.c_uint32 * 8),
    )


def call(name, *arguments):
    arguments = [ctypes.c_size_t(a) if isinstance(a, int) else a for a in arguments]
    if status := getattr(LIBRARY, "LiteRt" + name)(*arguments):
        raise RuntimeError(f"LiteRt{name} gave status {status}")


def get(name, *arguments, kind=Handle):
    result = kind()
    call(name, *arguments, ctypes.byref(result))
    return result


class InlinedModel:
    """The first signature of a model. Any runtime options turn inlining on."""

    def __init__(self, path, xnnpack):
        self.environment = get("CreateEnvironment", 0, None)
        model = get("CreateModelFromFile", self.environment, bytes(path))
        options = get("CreateOptions")
        call("SetOptionsHardwareAccelerators", options, CPU)
        self.settings = {b"runtime_options_string": b"enable_profiling = false\n"}
        if not xnnpack:
            self.settings[b"cpu_options"] = b'kernel_mode = "builtin"\n'
        for name, text in self.settings.items():
            call("AddOpaqueOptions", options, get("CreateOpaqueOptions", name, text, KEEP))
        self.model = get("CreateCompiledModel", self.environment, model, options)
        self.signature = get("GetModelSignature", model, 0)

    def run(self, inputs, like):
        """The outputs are read as having the shapes and types of `like`."""
        sources = []
        for index, values in enumerate(inputs):
            shape = (ctypes.c_int * values.ndim)(*values.shape)
            if values.ndim:
                call(
                    "CompiledModelResizeInputTensorNonStrict",
                    self.model,
                    0,
                    index,
                    shape,
                    len(shape),
                )
            sources.append(self.buffer("Input", index, values))
        results = [self.buffer("Output", i, np.zeros_like(x)) for i, x in enumerate(like)]
        lists = [(Handle * len(buffers))(*buffers) for buffers in (sources, results)]
        call("RunCompiledModel", self.model, 0, len(sources), lists[0], len(results), lists[1])
        return [self.read(*pair) for pair in zip(results, like, strict=True)]

    def buffer(self, side, index, values):
        tensor = get(f"GetSignature{side}TensorByIndex", self.signature, index)
        kind = get("GetRankedTensorType", tensor, kind=TensorType)
        kind.rank, kind.sizes[: values.ndim] = values.ndim, values.shape
        size = values.nbytes + 64  # XNNPACK reads past the end.
        buffer = get(
            "CreateManagedTensorBuffer", self.environment, HOST_MEMORY, ctypes.byref(kind), size
        )
        ctypes.memmove(self.lock(buffer, WRITE), values.tobytes(), values.nbytes)
        call("UnlockTensorBuffer", buffer)
        return buffer

    def read(self, buffer, like):
        data = ctypes.string_at(self.lock(buffer, READ), like.nbytes)
        call("UnlockTensorBuffer", buffer)
        return np.frombuffer(data, like.dtype).reshape(like.shape)

    @staticmethod
    def lock(buffer, mode):
        address = Handle()
        call("LockTensorBuffer", buffer, ctypes.byref(address), mode)
        return address
