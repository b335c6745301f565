"""Time the solver on one core, and measure its gaps and its gain over the baselines.

python -m benchmarks.solver FOLDER_OF_MODELS

Each model is solved under seeded systems of 2, 3 and 4 devices, and under pixel4.

Their costs are a phone's rooflines with each rate scaled by a quarter to four, and each accelerator
lacks 5 to 15% of op types. The limits hold the most used accelerators to half of what the unlimited
plan gave them, where that binds. A time includes the baselines, reordering and rewrites, and is the
least of 5.
"""

import argparse
import copy
import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.common import BIN, op_kinds, percentiles, print_table
from benchmarks.decoder import Decoder, Sizes

Config = dict[str, Any]
DEVICE_COUNTS = (2, 3, 4)
NO_BUDGET = 10**15


@dataclass
class Result:
    ms: float
    total: int
    bound: int
    baselines: dict[str, int]
    baselines_within_limits: list[int]
    partitions: list[int]
    weight_bytes: list[int]

    @property
    def gap_percent(self) -> float:
        return 100 * (self.total - self.bound) / max(self.total, 1)


def random_system(kinds: Sequence[str], devices: int, seed: str) -> Config:
    """A phone's rooflines, each rate scaled by 1/4 to 4, and 5 to 15% of op types unsupported."""
    rng = random.Random(seed)

    def near(nominal: float) -> float:
        return float(nominal * 4 ** rng.uniform(-1, 1))

    def costs(launch_us: float, fixed_us: float, gmac: float, gb: float) -> Config:
        terms = {"fixed_us": near(fixed_us), "gmac_per_s": near(gmac), "gb_per_s": near(gb)}
        return {"launch_us": near(launch_us), "default": terms}

    config: Config = {"version": 1, "host": "CPU", "links": []}
    config["devices"] = [{"name": "CPU", "target": "cpu", "cost_model": costs(0, 2, 35, 6)}]
    for name in ("A", "B", "C")[: devices - 1]:
        dropped = rng.uniform(0.05, 0.15)
        ops = [
            kind for kind in sorted(set(kinds)) if kind == "dequantize" or rng.random() > dropped
        ]
        target: Config = {"ops": {op: {} for op in ops}}
        config["devices"].append(
            {"name": name, "target": target, "cost_model": costs(60, 2, 150, 15)}
        )
        config["links"].append(
            {"between": ["CPU", name], "latency_us": near(30), "gb_per_s": near(8)}
        )
    return config


def solve(model: Path, configs: Sequence[Config | str]) -> list[Result]:
    if not configs:
        return []
    with tempfile.TemporaryDirectory() as folder:
        names = [c if isinstance(c, str) else f"{i}.json" for i, c in enumerate(configs)]
        for name, config in zip(names, configs, strict=True):
            if not isinstance(config, str):
                Path(folder, name).write_text(json.dumps(config))
        command: list[str | Path] = [BIN / "tac-time-solver", model, *names]
        lines = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return [Result(**json.loads(line)) for line in lines.splitlines()]


def with_limit(config: Config, key: str, limits: dict[int, int]) -> Config:
    limited = copy.deepcopy(config)
    for device, limit in limits.items():
        limited["devices"][device][key] = limit
    return limited


def halved(config: Config, key: str, uses: Sequence[int], devices: int = 1) -> list[Config]:
    """The config with the most used accelerators held to half their use, if that binds."""
    busiest = sorted(range(1, len(uses)), key=lambda device: -uses[device])[:devices]
    if len(busiest) < devices or any(uses[device] < 2 for device in busiest):
        return []
    return [with_limit(config, key, {device: uses[device] // 2 for device in busiest})]


def measure(model: Path, seeds: int, groups: dict[str, list[Result]]) -> None:
    def record(group: str, configs: Sequence[Config | str]) -> list[Result]:
        results = solve(model, configs)
        groups.setdefault(group, []).extend(results)
        return results

    kinds = op_kinds(model)
    for count in DEVICE_COUNTS:
        configs = [random_system(kinds, count, f"{model.name} {count} {s}") for s in range(seeds)]
        free = list(zip(configs, record(f"{count} devices", configs), strict=True))
        for group, devices in (("One partition cap", 1), ("Two partition caps", 2)):
            record(
                group,
                [
                    c
                    for base, r in free
                    for c in halved(base, "max_partitions", r.partitions, devices)
                ],
            )
        weighed = with_limit(configs[0], "max_weight_bytes", {1: NO_BUDGET})
        record(
            "Weight budget",
            halved(configs[0], "max_weight_bytes", solve(model, [weighed])[0].weight_bytes),
        )
    record("pixel4", ["pixel4"])


def summary(name: str, results: Sequence[Result]) -> list[object]:
    proved = sum(result.bound == result.total for result in results)
    return [
        name,
        len(results),
        proved,
        *percentiles([result.ms for result in results], 50, 99, 100),
        *percentiles([result.gap_percent for result in results], 50, 90, 100),
    ]


def gains(name: str, results: Sequence[Result]) -> list[list[object]]:
    results = [result for result in results if result.total > 0]
    ratios = {
        key: [r.baselines[key] / r.total for r in results] for key in ("host", "greedy", "delegate")
    }
    ratios["best within the limits"] = [min(r.baselines_within_limits) / r.total for r in results]
    return [
        [
            name,
            key,
            statistics.geometric_mean(values),
            *percentiles(values, 50, 100),
            f"{statistics.mean(value > 1.01 for value in values):.0%}",
        ]
        for key, values in ratios.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--seeds", type=int, default=8)
    arguments = parser.parse_args()

    groups: dict[str, list[Result]] = {f"{count} devices": [] for count in DEVICE_COUNTS}
    models = sorted(arguments.models.resolve().glob("*.tflite"))
    for model in models:
        measure(model, arguments.seeds, groups)
    unlimited = [result for count in DEVICE_COUNTS for result in groups[f"{count} devices"]]
    rows = [summary("2 to 4 devices", unlimited)]
    rows += [summary(name, results) for name, results in groups.items() if results]

    with tempfile.TemporaryDirectory() as folder:
        decoder = Decoder(Sizes(layers=62)).save(Path(folder, "decoder.tflite"))
        for model in (max(models, key=lambda path: len(op_kinds(path))), decoder):
            kinds = op_kinds(model)
            configs = [
                random_system(kinds, count, f"{model.name} {count} {seed}")
                for count in DEVICE_COUNTS
                for seed in range(2 * arguments.seeds)
            ]
            rows.append(summary(f"{model.stem}, {len(kinds)} ops", solve(model, configs)))

    times = ["Median ms", "p99 ms", "Most ms"]
    print_table(
        ["Cases", "Count", "Proved", *times, "Median gap %", "p90 gap %", "Most gap %"], rows
    )
    print_table(
        ["Systems", "Baseline", "Geometric mean", "Median", "Most", "Over 1% slower"],
        gains("Seeded", unlimited) + gains("pixel4", groups["pixel4"]),
    )


if __name__ == "__main__":
    main()
