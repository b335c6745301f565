"""Every command on a generated decoder, and on one with ten times the ops.

python -m benchmarks.scaling [OPS]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import BIN, print_table
from benchmarks.decoder import Subject, narrow
from benchmarks.processes import Command, median_seconds, private_megabytes, seconds

REPEATS = 3


def commands_for(subject: Subject) -> dict[str, Command]:
    model, samples = subject.model, subject.samples
    text, bytecode, plan, devices, quantized = (
        model.with_suffix(suffix)
        for suffix in (".mlir", ".mlirbc", ".plan.json", ".d", ".q.tflite")
    )
    opt, study, runtime = BIN / "tac-opt", BIN / "tac-study", BIN / "tac-runtime"
    config, ranges = "--config=pixel4", f"--calibration={subject.ranges}"
    seconds([opt, model, "-o", text])
    seconds([opt, model, "-o", bytecode])
    seconds([opt, model, config, f"--report={plan}", f"--emit-devices={devices}"])
    seconds([opt, model, "--quantize=int8", ranges, "-o", quantized])
    output = ["-o", "out.tflite"]
    specs = "--device-specs=GPU,CPU"
    return {
        "`tac-opt -o .mlir`": [opt, model, "-o", "out.mlir"],
        "`tac-opt` from `.mlir`": [opt, text, *output],
        "`tac-opt` from `.mlirbc`": [opt, bytecode, *output],
        "`--emit-devices`": [opt, model, config, "--emit-devices=out"],
        "`--composites`": [opt, model, config, "--composites", *output],
        "`--report=.json`": [opt, model, config, "--report=out.json"],
        "`--report=.html`": [opt, model, config, "--report=out.html"],
        "`--precision=auto`": [opt, model, config, "--precision=auto", ranges, *output],
        "`--check-config`": [opt, model, "--check-config=pixel4"],
        "`tac-translate`": [BIN / "tac-translate", model, specs, *output],
        "`tac-study compare`": [study, "compare", model, "--config=pixel4,coral"],
        "`tac-study what-if`": [study, "what-if", model, config, "--device=GPU"],
        "`tac-study diff`": [study, "diff", plan, plan],
        "`tac-runtime calibrate`": [runtime, "calibrate", model, samples, "-o", "out.json"],
        "`tac-runtime verify --no-layers`": [
            runtime,
            "verify",
            model,
            quantized,
            samples,
            "--no-layers",
        ],
        "`tac-runtime verify`": [runtime, "verify", model, quantized, samples, "--replays=10"],
        "`tac-runtime run`": [runtime, "run", devices, samples],
    }


def main(ops: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = (
            commands_for(Subject.make(narrow(n), Path(folder))) for n in (ops, 10 * ops)
        )
        rows = []
        for name in usual:
            pair = {"usual": usual[name], "tenfold": tenfold[name]}
            short, long = median_seconds(pair, REPEATS).values()
            less, more = map(private_megabytes, pair.values())
            rows.append((name, short, long, f"{long / short:.1f}", round(less), round(more)))
    sizes = f"{ops:,} ops", f"{10 * ops:,} ops"
    print_table(
        ["Command", *(f"{size}, s" for size in sizes), "Ratio", *(f"{size}, MB" for size in sizes)],
        rows,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
