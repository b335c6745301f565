"""Writes measurements as a system config."""

import json
import platform
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from tac_opt.profiling.fitting import Times, cost_model_of, rounded
from tac_opt.profiling.measuring import DeviceMeasurements
from tac_opt.profiling.variants import SPEED_REWRITES
from tac_opt.profiling.workloads import Workload
from tac_opt.support.errors import TacError


def describe_machine() -> dict[str, str]:
    machine = {"processor": platform.machine(), "system": platform.platform()}
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next(line for line in lines if line.startswith(("model name", "Hardware")))
        machine["processor"] = f"{name.partition(':')[2].strip()} ({platform.machine()})"
    with suppress(metadata.PackageNotFoundError):
        machine["runtime"] = f"ai-edge-litert {metadata.version('ai-edge-litert')}"
    return machine


def device_of(
    name: str,
    device: DeviceMeasurements,
    times: Times,
    aliases: Mapping[Workload, Workload],
    host: DeviceMeasurements,
    is_host: bool,
    record: Mapping[str, Any],
) -> dict[str, Any]:
    """Returns a device's config.

    The host accepts every op, since it has the built-in kernels. So does a device like it.
    """
    target: Any = "cpu"
    if device is host and device.backend.kernels == "xnnpack":
        # Only the host keeps its ops by default, and the ops of other rewrites are not measured.
        rewrites = {} if is_host else {"*": "off"}
        target = {"extends": "cpu", "rewrites": rewrites | dict.fromkeys(SPEED_REWRITES, "on")}
    if device is not host and (device.backend.delegate or device.backend.kernels == "xnnpack"):
        target = _target_of(times, device.delegated) if device.backend.delegate else "xnnpack"
        times = {workload: time for workload, time in times.items() if workload in device.delegated}
    if not times:
        raise TacError(
            f"device {name}: {device.backend} ran none of the ops; give a model that it supports"
        )
    costs = {"profile": dict(record), "launch_us": rounded(device.overheads.launch_us)}
    return {
        "name": name,
        "runtime": device.backend.to_json(),
        "target": target,
        "cost_model": costs | cost_model_of(times, aliases),
    }


def link_of(
    ends: list[str], first: DeviceMeasurements, second: DeviceMeasurements
) -> dict[str, Any]:
    a, b = first.overheads, second.overheads
    copying = (a.copy_us_per_byte + b.copy_us_per_byte) / 2
    us_per_byte = copying + a.boundary_us_per_byte + b.boundary_us_per_byte
    return {
        "between": ends,
        "latency_us": rounded((a.copy_us + b.copy_us) / 2),
        "gb_per_s": rounded(1e-3 / us_per_byte),
    }


def _target_of(tried: Collection[Workload], taken: Collection[Workload]) -> dict[str, Any]:
    votes: dict[tuple[str, str], int] = defaultdict(int)
    for workload in tried:
        votes[workload.kind, workload.precision] += 1 if workload in taken else -1
    precisions = defaultdict(list)
    for (kind, precision), lead in sorted(votes.items()):
        if lead >= 0 and not kind.startswith("builtin_"):
            precisions[kind].append(precision)
    conditions = {kind: f"op.precision in {names}" for kind, names in precisions.items()}
    # Delegates expand constants as they load a model.
    for kind in ("dequantize", "densify"):
        conditions[kind] = f"input.constant or {conditions.get(kind, 'false')}"
    reason = "a precision that the delegate took when it was profiled"
    rules: dict[str, Any] = {k: {"require": {reason: test}} for k, test in conditions.items()}
    if "custom" in rules:
        codes = {workload.values["op.kind"] for workload in taken if workload.kind == "custom"}
        rules["custom"]["custom_codes"] = sorted(codes)
    return {
        "unverified": [
            "An op is accepted in each precision in which the delegate took at least half of the "
            "ops tried. Its limits on shapes and options are not known."
        ],
        "ops": rules,
    }


def to_text(config: Mapping[str, Any]) -> str:
    return json.dumps(config, indent=1, allow_nan=False) + "\n"
