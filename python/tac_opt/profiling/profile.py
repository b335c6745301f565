"""Measures this machine's runtime."""

import datetime
import math
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tac_opt.profiling.fitting import rounded
from tac_opt.profiling.generated import KINDS
from tac_opt.profiling.measuring import measure_devices
from tac_opt.profiling.microbenchmarks import generated_benchmarks
from tac_opt.profiling.overheads import measure_wake_us
from tac_opt.profiling.system import describe_machine, device_of, link_of, to_text
from tac_opt.profiling.timing import DEFAULT_PASSES, METHOD
from tac_opt.profiling.variants import extract_graphs
from tac_opt.runtimes.backend import Backend
from tac_opt.runtimes.model import op_kind
from tac_opt.samples.loading import Data, files_of_samples
from tac_opt.support.errors import TacError, hint
from tac_opt.support.outputs import PathLike, atomic_output

# With no arguments, a slow machine makes fewer passes rather than take over five minutes.
_MAX_SECONDS = 240


def profile(
    models: Sequence[PathLike] = (),
    output: PathLike | None = None,
    *,
    devices: Mapping[str, Backend] | None = None,
    data: Data | None = None,
    generated: Collection[str] | None = None,
    passes: int | None = None,
    scales_to_models: bool = True,
    concurrent: bool = False,
    warn: Callable[[str], None] = lambda message: None,
    progress: bool = False,
) -> dict[str, Any]:
    """Returns a system config, and writes it to `output` if that is given.

    The first of `devices` is the host. `generated` names the ops to generate; None is for all.
    With `concurrent`, latency plans for the system may run its devices at once.
    """
    devices = devices or {"CPU": Backend()}
    kinds = KINDS if generated is None else list(map(op_kind, generated))
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise TacError(
            f"no graphs are generated for '{unknown[0]}'{hint(unknown[0], KINDS)}; choose from "
            f"{', '.join(KINDS)}"
        )
    if not kinds and not models:
        raise TacError("there is nothing to measure; give a model, or some ops to generate")
    if data is not None and not models:
        raise TacError("--data gives a model its input; add the model")
    if passes is not None and passes < 1:
        raise TacError(f"--passes is {passes}; give 1 or more")
    libraries = [file for backend in devices.values() for file in backend.files]
    writing = atomic_output(output, *models, data, *files_of_samples(data), *libraries)
    with writing as write, tempfile.TemporaryDirectory() as scratch:
        bar = tqdm(models, unit="model", leave=False, disable=None if progress else True)
        profiled_models = [
            graph for model in bar for graph in extract_graphs(model, data, Path(scratch))
        ]
        benchmarks = generated_benchmarks(kinds, Path(scratch))
        for profiled in profiled_models:
            benchmarks |= profiled.variants | profiled.benchmarks
        if not benchmarks:
            raise TacError("no op of the models can be timed alone; use --generate to add some")
        aliases = {stored: real for p in profiled_models for stored, real in p.aliases.items()}
        limit = math.inf if models or passes else _MAX_SECONDS * len(set(devices.values()))
        # Devices with one back end are measured once, so that noise does not tell them apart.
        backends = list(dict.fromkeys(devices.values()))
        found, passes = measure_devices(
            backends,
            benchmarks,
            profiled_models,
            passes or DEFAULT_PASSES,
            limit,
            progress,
        )
        measurements = {name: found[backends.index(own)] for name, own in devices.items()}
        entries: list[dict[str, Any]] = []
        for name, device in measurements.items():
            ratios = {
                profiled_models[i].model.path.name: round(r, 3) for i, r in device.ratios.items()
            }
            for position in sorted(device.failed_models):
                label = profiled_models[position].model.label
                problem = f"{device.backend} cannot run the whole model"
                warn(f"{label}: {problem}, so plan it for another back end")
            record = describe_machine() | {
                "date": datetime.date.today().isoformat(),
                "method": METHOD,
                "passes": passes,
                "whole_model_over_its_ops": ratios,
                "scaled_to_models": scales_to_models,
            }
            times = device.times_in_context(profiled_models) if scales_to_models else device.times
            entries.append(device_of(name, device, times, aliases, found[0], not entries, record))
        config = {
            "version": 1,
            "description": f"Measured by tac-runtime profile on {describe_machine()['processor']}.",
            "host": entries[0]["name"],
            "links": [
                link_of([a, b], measurements[a], measurements[b])
                for a, b in combinations(devices, 2)
            ],
            "devices": entries,
        }
        if len(devices) > 1:
            config |= {"concurrent": concurrent, "wake_us": rounded(measure_wake_us())}
        if write:
            write(to_text(config))
    return config
