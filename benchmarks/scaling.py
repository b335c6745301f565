"""Every command on a generated decoder, and on one with ten times the ops.

python -m benchmarks.scaling [OPS]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import BIN, print_table
from benchmarks.decoder import DecoderFiles, narrow
from benchmarks.processes import Command, median_seconds, private_megabytes, seconds

REPEATS = 3


def commands_for(decoder: DecoderFiles) -> dict[str, Command]:
    model, samples = decoder.model, decoder.samples
    text, bytecode, plan, devices, quantized = (
        model.with_suffix(suffix)
        for suffix in (".mlir", ".mlirbc", ".plan.json", ".d", ".q.tflite")
    )
    opt, study, runtime = BIN / "tac-opt", BIN / "tac-study", BIN / "tac-runtime"
    config, ranges = "--config=pixel4", f"--calibration={decoder.ranges}"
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


def print_growth(
    commands_of: Callable[[DecoderFiles], dict[str, Command]],
    few: DecoderFiles,
    many: DecoderFiles,
    repeats: int,
) -> None:
    smaller, larger = commands_of(few), commands_of(many)
    rows = []
    for name in smaller:
        pair = {"few": smaller[name], "many": larger[name]}
        short, long = median_seconds(pair, repeats).values()
        less, more = (round(private_megabytes(command)) for command in pair.values())
        rows.append((name, f"{short:.3f}", f"{long:.3f}", f"{long / short:.1f}", less, more))
    sizes = f"{few.sizes.ops:,} ops", f"{many.sizes.ops:,} ops"
    print_table(
        ["Command", *(f"{size}, s" for size in sizes), "Ratio", *(f"{size}, MB" for size in sizes)],
        rows,
    )


def main(ops: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        few, many = (DecoderFiles.make(narrow(count), Path(folder)) for count in (ops, 10 * ops))
        print_growth(commands_for, few, many, REPEATS)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
