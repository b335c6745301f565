"""Every command on a generated decoder, and on one with ten times the ops.

python -m benchmarks.scaling [--ops N] [--repeats N] [--only TEXT]
"""

import argparse
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.common import BIN, print_table
from benchmarks.decoder import DecoderFiles, narrow
from benchmarks.processes import Command, median_seconds, private_megabytes, seconds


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
        "`--simplify=on`": [opt, model, "--simplify=on", *output],
        "`--config`": [opt, model, config, *output],
        "`--quantize=int8`": [opt, model, "--quantize=int8", ranges, *output],
        "`--quantize=int8 --config`": [opt, model, "--quantize=int8", ranges, config, *output],
        "`--quantize=int4`": [opt, model, "--quantize=int4", ranges, *output],
        "`--objective=memory`": [opt, model, config, "--objective=memory", *output],
        "`--objective=size`": [opt, model, config, "--objective=size", ranges, *output],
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
    smaller: Mapping[str, Command],
    larger: Mapping[str, Command],
    decoders: tuple[DecoderFiles, DecoderFiles],
    repeats: int,
) -> None:
    """Prints the time and the memory of each of `smaller`, and of its namesake in `larger`."""
    rows = []
    for name in smaller:
        pair = {"few": smaller[name], "many": larger[name]}
        short, long = median_seconds(pair, repeats).values()
        less, more = map(private_megabytes, pair.values())
        times = f"{short:.3f}", f"{long:.3f}", f"{long / short:.1f}"
        rows.append((name, *times, round(less), round(more), f"{more / max(less, 1):.1f}"))
    few, many = (f"{decoder.sizes.ops:,} ops" for decoder in decoders)
    print_table(
        ["Command", f"{few}, s", f"{many}, s", "Ratio", f"{few}, MB", f"{many}, MB", "Ratio"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=1000, help="the size of the smaller decoder")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="run only the rows whose name has this text")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        few, many = (DecoderFiles.make(narrow(n * arguments.ops), Path(folder)) for n in (1, 10))
        chosen = {name: own for name, own in commands_for(few).items() if arguments.only in name}
        print_growth(chosen, commands_for(many), (few, many), arguments.repeats)


if __name__ == "__main__":
    main()
