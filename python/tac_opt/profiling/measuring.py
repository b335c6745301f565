"""Times single ops and whole models on each back end.

An op's time is that of a model with only that op, less the launch overhead. In a real model, ops
meet colder caches or are fused, so their times can then be scaled to add up to the model's time.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from tac_opt.profiling.microbenchmarks import Microbenchmark, ProfiledModel
from tac_opt.profiling.overheads import Overheads, measure_overheads
from tac_opt.profiling.timing import Job, mean_of_fastest, measure
from tac_opt.profiling.workloads import Workload
from tac_opt.runtimes.backend import Backend, invoke_all
from tac_opt.support.errors import TacError, one_line

# Subtracting the launch overhead from a very fast op can leave zero or less.
_MIN_US = 0.02
# A model's time scales all of its ops, so it is measured several times to reduce noise.
_WHOLE_MODEL_REPEATS = 3
# A smaller ratio between a model's time and the sum of its ops may be noise, and is ignored.
_MIN_SIGNIFICANT_RATIO = 1.25


@dataclass(eq=False)
class DeviceMeasurements:
    backend: Backend
    overheads: Overheads
    #: The time of each op when it runs alone, in microseconds.
    times: dict[Workload, float] = field(default_factory=dict)
    delegated: set[Workload] = field(default_factory=set)
    #: Maps the index of each model that ran to its time divided by the sum of its ops' times.
    ratios: dict[int, float] = field(default_factory=dict)
    failed_models: set[int] = field(default_factory=set)

    def record_op(self, workload: Workload, benchmark: Microbenchmark, us: float) -> None:
        if workload in self.delegated or not self.backend.delegate:
            us -= self.overheads.launch_us
            us -= self.overheads.boundary_us_per_byte * benchmark.boundary_bytes
        self.times[workload] = max(us, _MIN_US)

    def record_model(self, position: int, profiled: ProfiledModel, us: float) -> None:
        # If a delegate splits the model, the ratio would include launches and transfers.
        is_split = self.backend.delegate and not self.delegated.issuperset(profiled.benchmarks)
        if (total := self._sum_of_ops(profiled)) and not is_split:
            launches = self.overheads.launch_us * len(profiled.sample)
            self.ratios[position] = max(us - launches, _MIN_US) / total

    def _sum_of_ops(self, profiled: ProfiledModel) -> float:
        return sum(
            self.times.get(workload, 0) * count for workload, count in profiled.counts.items()
        )

    def times_in_context(self, profiled_models: Sequence[ProfiledModel]) -> dict[Workload, float]:
        """Returns the ops' times, scaled to their model's time where the two differ widely."""
        ratios, weights = defaultdict(list), defaultdict(list)
        for position, ratio in self.ratios.items():
            profiled = profiled_models[position]
            total = self._sum_of_ops(profiled)
            # Variants are scaled like the ops that they would replace, which keeps their ranking.
            for workload, count in {
                **dict.fromkeys(profiled.variants, 1),
                **profiled.counts,
            }.items():
                ratios[workload].append(
                    ratio if max(ratio, 1 / ratio) > _MIN_SIGNIFICANT_RATIO else 1
                )
                # A workload in several models is weighted by its share of each model's time.
                weights[workload].append(count / total)
        return {
            workload: time * statistics.fmean(ratios[workload], weights[workload])
            if ratios[workload]
            else time
            for workload, time in self.times.items()
        }


def measure_devices(
    backends: Sequence[Backend],
    benchmarks: Mapping[Workload, Microbenchmark],
    profiled_models: Sequence[ProfiledModel],
    passes: int,
    max_seconds: float = math.inf,
    progress: bool = False,
) -> tuple[list[DeviceMeasurements], int]:
    """Times everything on each back end. Returns the results and the number of passes made."""
    measurements = [DeviceMeasurements(backend, _overheads_of(backend)) for backend in backends]
    jobs: dict[tuple[DeviceMeasurements, Workload | int, int], Job] = {}
    for device in measurements:
        for workload, benchmark in benchmarks.items():
            jobs[device, workload, 0] = partial(_load_op, device, workload, benchmark)
        for (position, profiled), repeat in product(
            enumerate(profiled_models), range(_WHOLE_MODEL_REPEATS)
        ):
            jobs[device, position, repeat] = partial(_load_model, device, profiled)
    on_one_thread = all(backend.threads == 1 and not backend.delegate for backend in backends)
    times, passes = measure(
        jobs, passes, max_seconds=max_seconds, progress=progress, on_one_thread=on_one_thread
    )

    model_times = defaultdict(list)
    for (device, key, _), time in times.items():
        if isinstance(key, Workload):
            device.record_op(key, benchmarks[key], time)
        else:
            model_times[device, key].append(time)
    for (device, position), repeats in model_times.items():
        device.record_model(position, profiled_models[position], mean_of_fastest(repeats))
    for device in measurements:
        device.failed_models = {
            at for at in range(len(profiled_models)) if (device, at) not in model_times
        }
    return measurements, passes


def _overheads_of(backend: Backend) -> Overheads:
    try:
        return measure_overheads(backend)
    except (RuntimeError, ValueError) as error:
        raise TacError(
            f"{backend}: LiteRT cannot run even an addition with it: {one_line(error)}; check the "
            "delegate's options and its device"
        ) from error


def _load_op(
    device: DeviceMeasurements, workload: Workload, benchmark: Microbenchmark
) -> Callable[[], object] | None:
    try:
        call = benchmark.load(device.backend)
    except (RuntimeError, ValueError):
        return None
    if benchmark.is_delegated(call):
        device.delegated.add(workload)
    return call.invoke


def _load_model(device: DeviceMeasurements, profiled: ProfiledModel) -> Callable[[], object] | None:
    try:
        return invoke_all(profiled.load(device.backend))
    except (RuntimeError, ValueError):
        return None
