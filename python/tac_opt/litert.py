"""The LiteRT runtime and its schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from tac_opt.support.errors import TacError, one_line

__all__ = [
    "KERNELS",
    "LIBRARY",
    "Array",
    "interpreter",
    "kernel_sets",
    "load",
    "read_tensor",
    "runtime_errors",
    "schema",
]

Array = NDArray[Any]

#: The C library, which tac-run and the runtime library load.
LIBRARY = Path(interpreter.__file__).with_name("libLiteRt.so")

KERNELS = {
    "optimized": interpreter.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "reference": interpreter.OpResolverType.BUILTIN_REF,
    "xnnpack": interpreter.OpResolverType.AUTO,
}

#: What an application runs on a CPU, with and without the default delegate.
DEFAULT_KERNELS = ("optimized", "xnnpack")


def kernel_sets(kernels: str | None) -> tuple[str, ...]:
    """Returns the kernel sets to evaluate a model on: the named one, or else the defaults."""
    if kernels is not None and kernels not in KERNELS:
        raise TacError(f"there are no kernels '{kernels}'; choose from {', '.join(KERNELS)}")
    return DEFAULT_KERNELS if kernels is None else (kernels,)


def load(kernels: str = "optimized", **options: Any) -> Any:
    return interpreter.Interpreter(experimental_op_resolver_type=KERNELS[kernels], **options)


def read_tensor(runtime: Any, index: int) -> Array:
    try:
        return np.asarray(runtime.get_tensor(index))
    except ValueError:
        # The interpreter refuses to return a tensor of no elements.
        for detail in runtime.get_tensor_details():
            if detail["index"] == index and 0 in detail["shape"]:
                return np.empty(detail["shape"], detail["dtype"])
        raise


@contextmanager
def runtime_errors(
    place: str, remedy: str = "Use a model and samples that the stock interpreter runs"
) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        raise TacError(f"{place}: LiteRT cannot run it: {one_line(error)}. {remedy}") from error
