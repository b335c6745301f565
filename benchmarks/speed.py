"""Partition and quantize generated decoders, beside `cp`, an older build and other quantizers.

python -m benchmarks.speed [--jobs ...] [--old DIR] [--tensorflow PYTHON]
                           [--ai-edge-quantizer PYTHON]

Each run is a whole process that writes a fresh file, and partitioning is under pixel4. Inputs are
in the page cache, no tool syncs its output, and every quantizer gets ranges that were recorded
beforehand. Private memory is the peak of anonymous memory, which leaves out mapped files.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks.common import BIN, PEERS, print_table
from benchmarks.decoder import DecoderFiles, Sizes, narrow
from benchmarks.processes import Command, median_seconds, private_megabytes, seconds
from benchmarks.scaling import print_growth

LARGE = Sizes(layers=10, width=1024, hidden=2560)
HUGE = Sizes(layers=7, width=4096, hidden=9216, context=64)
REPEATS = 15
# For the commands that take seconds or minutes.
FEW_REPEATS = 3
OUTPUT = "out.tflite"


def our_commands(decoder: DecoderFiles, output: str | Path = OUTPUT) -> dict[str, Command]:
    start: Command = [BIN / "tac-opt", decoder.model, "-o", output]
    partition: Command = ["--config=pixel4"]
    int8: Command = ["--quantize=int8", f"--calibration={decoder.ranges}"]
    return {
        "cp": ["cp", decoder.model, output],
        "tac-opt, partition": [*start, *partition],
        "tac-opt, int8": [*start, *int8],
        "tac-opt, int8 and partition": [*start, *int8, *partition],
    }


def old_commands(decoder: DecoderFiles, checkout: Path | None) -> dict[str, Command]:
    """Returns the commands of another checkout's build. It calibrates first, in its own format."""
    if checkout is None:
        return {}
    tools, ranges = checkout / "build" / "bin", decoder.model.with_suffix(".old.json")
    paths = f"PYTHONPATH={checkout / 'python'}", f"PATH={tools}{os.pathsep}{os.environ['PATH']}"
    runtime: Command = ["env", *paths, sys.executable, "-m", "tac_opt"]
    seconds([*runtime, "calibrate", decoder.model, decoder.samples, "-o", ranges])
    partition: Command = [tools / "tac-opt", decoder.model, "-o", OUTPUT, "--config=pixel4"]
    return {
        "old, partition": partition,
        "old, int8 and partition": [*partition, "--quantize=int8", f"--calibration={ranges}"],
    }


def peer_commands(decoder: DecoderFiles, pythons: Mapping[str, Path]) -> dict[str, Command]:
    """Returns the peers' commands. As for tac-opt, calibration is done first and not timed."""
    commands: dict[str, Command] = {}
    for name, python in pythons.items():
        ranges = decoder.model.with_suffix(f".{name}")
        seconds([python, PEERS, name, "calibrate", decoder.model, decoder.samples, ranges])
        commands[f"{name}, int8"] = [python, PEERS, name, "quantize", decoder.model, ranges, OUTPUT]
    return commands


def compare(
    decoder: DecoderFiles, pythons: Mapping[str, Path], old: Path | None, repeats: int
) -> None:
    ours = our_commands(decoder) | old_commands(decoder, old)
    peers = peer_commands(decoder, pythons)
    times = median_seconds(ours, repeats) | median_seconds(peers, min(repeats, FEW_REPEATS))
    rows = [
        (name, f"{times[name]:.3f}", times[name] / times["cp"], round(private_megabytes(command)))
        for name, command in (ours | peers).items()
    ]
    megabytes = decoder.model.stat().st_size / 1e6
    title = f"{decoder.sizes.ops:,} ops, {megabytes:,.0f} MB"
    print_table([title, "Seconds", "Times cp", "Private MB"], rows)


def compare_with_old(decoder: DecoderFiles, checkout: Path) -> None:
    """A build from before the accuracy floor does the job of `--min-snr=off`."""
    whole = our_commands(decoder)["tac-opt, int8 and partition"]
    commands = {
        "old": old_commands(decoder, checkout)["old, int8 and partition"],
        "tac-opt": whole,
        "tac-opt --min-snr=off": [*whole, "--min-snr=off"],
    }
    times = median_seconds(commands, FEW_REPEATS)
    rows = [(name, time, time / times["old"]) for name, time in times.items()]
    print_table([f"{decoder.sizes.ops:,} ops, int8 and partition", "Seconds", "Times old"], rows)


def check_outputs(decoder: DecoderFiles) -> None:
    output = decoder.model.with_name(OUTPUT)
    for name, command in our_commands(decoder, output).items():
        if name == "cp":
            continue
        seconds(command)
        verify: Command = [BIN / "tac-runtime", "verify", decoder.model, output, decoder.samples]
        seconds([*verify, "--no-layers"])
        print(f"{name}: the runtime runs the output, of {output.stat().st_size / 1e6:,.0f} MB.")
        output.unlink()
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tensorflow", type=Path, help="a Python that has TensorFlow")
    parser.add_argument("--ai-edge-quantizer", type=Path, help="a Python that has that package")
    parser.add_argument("--old", type=Path, help="another checkout, built in its build/")
    jobs = ["large", "ops", "huge"]
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    arguments = parser.parse_args()
    given = {"tensorflow": arguments.tensorflow, "ai-edge-quantizer": arguments.ai_edge_quantizer}
    pythons = {name: python.absolute() for name, python in given.items() if python}
    old = arguments.old and arguments.old.absolute()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if "large" in arguments.jobs:
            decoder = DecoderFiles.make(LARGE, folder)
            compare(decoder, pythons, old, REPEATS)
            check_outputs(decoder)
        if "ops" in arguments.jobs:
            few, many = (DecoderFiles.make(narrow(ops), folder) for ops in (3_000, 30_000))
            # On the larger, the peers need several minutes or more.
            compare(few, pythons, old, FEW_REPEATS)
            print_growth(our_commands(few), our_commands(many), (few, many), FEW_REPEATS)
            if old:
                compare_with_old(many, old)
        if "huge" in arguments.jobs:
            decoder = DecoderFiles.make(HUGE, folder, by_offset=True)
            compare(decoder, {}, None, FEW_REPEATS)
            check_outputs(decoder)


if __name__ == "__main__":
    main()
