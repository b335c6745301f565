"""Measures what a device costs besides its ops: launching a partition, and transferring tensors.

The time of a chain of ops is linear in its length, and the intercept is the launch overhead.
Repeating that with small and large tensors separates the fixed cost from the cost per byte.
"""

import random
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

from tac_opt.litert import Array
from tac_opt.model_builder import Model, table
from tac_opt.profiling.op_builder import OpBuilder, noise
from tac_opt.profiling.timing import Job, measure
from tac_opt.runtimes.backend import Backend, Call

_SMALL, _LARGE = 16, 1 << 16
_LONG = 9
_PASSES = 15
_WAKES, _IDLE_SECONDS = 50, 1e-3


@dataclass(frozen=True)
class Overheads:
    launch_us: float
    #: The fixed time to copy a tensor from one interpreter to another.
    copy_us: float
    copy_us_per_byte: float
    #: The time that a delegate spends, inside a call, on each byte of its inputs and outputs.
    boundary_us_per_byte: float


@dataclass(frozen=True)
class _Chain:
    """A chain of ops of one kind, in which each op reads the result of the previous one."""

    backend: Backend
    kind: str
    precision: str

    def load(self, elements: int, length: int) -> tuple[Call, Array, int]:
        """Returns the prepared call, the value of its input, and the index of its output."""
        model, shape = Model(), [1, elements // 16, 1, 16]
        builder = OpBuilder(model.main, self.kind, self.precision, random.Random(0))
        x = first = builder.data(shape)
        for _ in range(length):
            operands, options = (
                ([x, first], table("AddOptions")) if self.kind == "add" else ([x], None)
            )
            x = model.main.op(self.kind, *operands, options=options, **builder.typed())
        model.main.returns(x)
        value = noise(shape, builder.dtype)
        call = Call(self.backend.load(model_content=model.to_bytes()), 0, [first]).prepare([value])
        call.invoke()
        return call, value, x

    def is_delegated(self) -> bool:
        try:
            call, _, output = self.load(_SMALL, 1)
        except (RuntimeError, ValueError):
            return False
        return call.delegates(output)

    def invoking(self, elements: int, length: int) -> Callable[[], object]:
        return self.load(elements, length)[0].invoke

    def copying(self, elements: int) -> Callable[[], object]:
        (source, _, output), (destination, *_) = self.load(elements, 1), self.load(elements, 1)
        return lambda: destination.feed([source.view(output)])


def measure_overheads(backend: Backend) -> Overheads:
    """Times a short and a long chain of ops, and extrapolates to a chain of no ops."""
    chains = [_Chain(backend, *pair) for pair in product(("add", "relu"), ("f32", "i8", "u8"))]
    chain = next(filter(_Chain.is_delegated, chains), chains[0]) if backend.delegate else chains[0]
    jobs: dict[tuple[int, int], Job] = {}
    for elements in (_SMALL, _LARGE):
        jobs |= {(elements, n): partial(chain.invoking, elements, n) for n in (1, _LONG)}
        jobs[elements, 0] = partial(chain.copying, elements)
    times, _ = measure(jobs, _PASSES)

    def rest(elements: int) -> float:
        return times[elements, 1] - (times[elements, _LONG] - times[elements, 1]) / (_LONG - 1)

    size = chain.load(_LARGE, 1)[1].nbytes
    # Built-in kernels copy nothing at the boundary, so for them this would be only noise.
    boundary = (rest(_LARGE) - rest(_SMALL)) / (2 * size) if backend.delegate else 0
    copying = (times[_LARGE, 0] - times[_SMALL, 0]) / size
    return Overheads(max(rest(_SMALL), 0), times[_SMALL, 0], max(copying, 1e-9), max(boundary, 0))


def measure_wake_us() -> float:
    """Times how long a thread that sleeps takes to start on a job."""
    delays = []
    with ThreadPoolExecutor(1) as worker:
        for _ in range(_WAKES):
            time.sleep(_IDLE_SECONDS)
            start = time.perf_counter()
            delays.append(worker.submit(time.perf_counter).result() - start)
    return statistics.median(delays) * 1e6
