"""Quantizes and tunes exported models, beside ai-edge-quantizer.

python -m benchmarks.transformers FOLDER [--peer PYTHON] [--models REGEX] [--rows REGEX]

FOLDER holds NAME.tflite, with NAME.npz to calibrate on and NAME.test.npz to score on. Each result
runs on LiteRT's default interpreter with one thread, and takes turns with its source on every
sample. Its speed is the median ratio of their CPU times. Top-1 is its agreement with the source
along the last axis of the first output, which for a language model is the next tokens kept.

The last columns are for the command that made the result: its CPU time, that time in runs of the
float model, and its peak of anonymous memory. tac-opt's rows leave out `calibrate` and `profile`,
which have rows of their own.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.common import BIN, PEERS, print_table
from benchmarks.processes import Command, measured_run
from tac_opt import TacError
from tac_opt.litert import Array
from tac_opt.runtimes.model import Model
from tac_opt.runtimes.program import Interpreters, flat_program
from tac_opt.samples.loading import Sample, read_samples
from tac_opt.verification.snr import Snr

HEADER = [
    "Row",
    "MB",
    "Of float",
    "SNR, dB",
    "Top-1",
    "Speed",
    "CPU, s",
    "Runs",
    "Peak, MB",
    "Notes",
]
SCHEMES = [
    "--quantize=int8",
    "--quantize=dynamic --min-snr=off",
    "--quantize=int4 --min-snr=off",
]
#: The peer's stock recipes, each alone and with the other algorithms that it allows.
RECIPES = {
    "static_wi8_ai8": ["OCTAV"],
    "static_wi8_ai16": [],
    "dynamic_wi8_afp32": ["GPTQ", "OCTAV", "MSE", "OSCAR", "DECOMPOSED_HADAMARD_ROTATION"],
    "dynamic_wi4b32_afp32": ["GPTQ", "OCTAV", "OSCAR"],
    "dynamic_wi4_afp32": ["MSE", "DECOMPOSED_HADAMARD_ROTATION"],
}
MATRIX_PRODUCTS = ("fully_connected", "batch_matmul", "conv_2d")
#: A host with a much faster device, which has only int8 and int16 kernels.
INTEGER_SYSTEM = {
    "host": "CPU",
    "links": [{"between": ["CPU", "NPU"], "latency_us": 10, "gb_per_s": 10}],
    "devices": [
        {"name": "CPU", "target": "cpu", "cost_model": "litert-cpu"},
        {
            "name": "NPU",
            "target": {
                "ops": {
                    kind: {"require": {"integer data": "op.precision in ['i8', 'i16']"}}
                    for kind in (
                        *MATRIX_PRODUCTS,
                        *("add", "sub", "mul", "mean", "softmax", "reshape", "transpose"),
                    )
                }
            },
            "cost_model": {
                "default": {
                    "fixed_us": 1,
                    "gmac_per_s": 2000,
                    "gb_per_s": 100,
                    "precisions": {"i16": {"gmac_per_s": 1000}},
                }
            },
        },
    ],
}


class Runner:
    """Runs a model that was made from `source`."""

    def __init__(self, source: Model, path: Path) -> None:
        self._sequences = flat_program(Model(path, trusted=True)).sequences
        self._interpreters = Interpreters("xnnpack")
        self._entry = source.entries[0]

    def __call__(self, sample: Sample) -> tuple[Array, float]:
        """Returns the first output, and the CPU time."""
        # The peer adds a signature to a model that has none.
        sequence = self._sequences.get(self._entry.signature) or self._sequences["main"]
        start = time.process_time()
        outputs = sequence.run(self._entry, sample[self._entry], self._interpreters.call)
        return outputs[0], time.process_time() - start


class Scorer:
    def __init__(self, model: Path, count: int) -> None:
        self._source = Model(model)
        self._samples = list(read_samples(self._source, model.with_suffix(".test.npz"), count))
        self._run_source = Runner(self._source, model)
        seconds = [self._run_source(sample)[1] for sample in islice(self._samples * 6, 6)]
        self.run_seconds = statistics.median(seconds[1:])

    def cells(self, path: Path) -> list[str]:
        run, snr, kept, speeds = Runner(self._source, path), Snr(), [], []
        run(self._samples[0])
        for sample in self._samples:
            (expected, before), (actual, after) = self._run_source(sample), run(sample)
            snr.add(expected, actual)
            kept.append(np.mean(expected.argmax(-1) == actual.argmax(-1)))
            speeds.append(before / after)
        size = path.stat().st_size
        return [
            f"{size / 1e6:.1f}",
            f"{size / self._source.path.stat().st_size:.0%}",
            f"{snr.decibels:.1f}",
            f"{np.mean(kept):.0%}",
            f"{statistics.median(speeds):.2f}x",
        ]


@dataclass(frozen=True)
class Job:
    name: str
    command: Command
    #: The name of a job that must run first.
    needs: str | None = None


def jobs_for(model: Path, scratch: Path, peer: Path | None, peer_ops: str) -> Iterator[Job]:
    """A job that makes a model writes it to out.tflite in `scratch`."""
    data, output, runtime = model.with_suffix(".npz"), scratch / "out.tflite", BIN / "tac-runtime"
    calibration, host, integer = (scratch / f"{n}.json" for n in ("ranges", "host", "integer"))
    integer.write_text(json.dumps(INTEGER_SYSTEM))
    compiler: Command = [BIN / "tac-opt", model, f"--calibration={calibration}", "-o", output]
    yield Job("calibrate", [runtime, "calibrate", model, data, "-o", calibration])
    for flags in SCHEMES:
        yield Job(f"tac-opt {flags}", [*compiler, *flags.split()], "calibrate")
    planned = [f"--config={integer}", "--precision=auto", f"--report={scratch / 'plan.json'}"]
    planned += [f"--forbid-op={kind}=CPU" for kind in MATRIX_PRODUCTS]
    yield Job("tac-opt for an integer device", [*compiler, *planned], "calibrate")
    ranges, plain = scratch / "plain.json", "calibrate --ranges-only"
    yield Job(plain, [runtime, "calibrate", model, data, "--ranges-only", "-o", ranges])
    estimated: Command = [BIN / "tac-opt", model, f"--calibration={ranges}", "-o", output]
    yield Job("tac-opt --quantize=int8, from ranges alone", [*estimated, "--quantize=int8"], plain)
    yield Job("profile", [runtime, "profile", model, f"--data={data}", "-o", host])
    tune: Command = [runtime, "tune", model, data, "--min-snr=20", "-o", output]
    yield Job("tune with the profile", [*tune, f"--config={host}"], "profile")
    yield Job("tune --objective=size", [*tune, "--objective=size"])
    for recipe, algorithms in RECIPES.items() if peer else ():
        for choice in (recipe, *(f"{recipe}+{algorithm}" for algorithm in algorithms)):
            start: Command = [str(peer), PEERS, "ai-edge-quantizer", "apply"]
            yield Job(f"peer {choice}", [*start, model, data, output, choice, peer_ops])


def placement_of(report: Path) -> str:
    ops = [op for graph in json.loads(report.read_text())["subgraphs"] for op in graph["ops"]]
    products = [op for op in ops if op["op"] in MATRIX_PRODUCTS]
    placed = [op["precision"] for op in products if op["device"] == "NPU"]
    return f"{len(placed)} of {len(products)} products on it, {placed.count('i8')} in 8 bits"


def row_of(job: Job, scratch: Path, scorer: Scorer) -> list[str]:
    output, report = scratch / "out.tflite", scratch / "plan.json"
    output.unlink(missing_ok=True)
    report.unlink(missing_ok=True)
    try:
        seconds, megabytes, printed = measured_run(job.command)
        scores = scorer.cells(output) if output.exists() else [""] * 5
    except (RuntimeError, TacError) as error:
        return [job.name, *[""] * 8, f"fails: {str(error).replace(str(scratch), '')[:120]}"]
    usage = [f"{seconds:.0f}", f"{seconds / scorer.run_seconds:.0f}", f"{megabytes:.0f}"]
    notes = [f"expects {found} dB" for found in re.findall(r"Expected SNR: (\S+) dB", printed)]
    notes += [placement_of(report)] if report.exists() else []
    return [job.name, *scores, *usage, "; ".join(notes)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, help="a Python that has ai-edge-quantizer")
    parser.add_argument(
        "--peer-ops",
        default="",
        metavar="REGEX",
        help="use the peer's other algorithms only on these ops, and its stock one on the rest",
    )
    parser.add_argument("--models", default="", metavar="REGEX", help="only these models")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only these rows")
    parser.add_argument("--samples", type=int, default=24, help="score on at most this many")
    arguments = parser.parse_args()
    peer = arguments.peer and arguments.peer.absolute()
    tuned_speeds = []
    for model in sorted(arguments.folder.resolve().glob("*.tflite")):
        if not re.search(arguments.models, model.stem):
            continue
        scorer = Scorer(model, arguments.samples)
        print(f"{model.stem}: a float run takes {scorer.run_seconds * 1e3:.0f} ms.\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            jobs = list(jobs_for(model, Path(folder), peer, arguments.peer_ops))
            wanted = [job for job in jobs if re.search(arguments.rows, job.name)]
            names = {name for job in wanted for name in (job.name, job.needs)}
            rows = [row_of(job, Path(folder), scorer) for job in jobs if job.name in names]
        print_table(HEADER, rows)
        speeds = {row[0]: row[HEADER.index("Speed")] for row in rows}
        if speed := speeds.get("tune with the profile"):
            tuned_speeds.append(float(speed.removesuffix("x")))
    if tuned_speeds:
        print(
            f"The {len(tuned_speeds)} tuned models run "
            f"{statistics.geometric_mean(tuned_speeds):.2f} times as fast as their sources, as a "
            f"geometric mean, and the slowest {min(tuned_speeds):.2f} times."
        )


if __name__ == "__main__":
    main()
