"""Partition and quantize generated decoders, beside `cp` and other quantizers.

python -m benchmarks.speed [--tensorflow PYTHON] [--ai-edge-quantizer PYTHON] [--jobs ...]

Each run is a whole process that writes a fresh file, and partitioning is under pixel4. Inputs are
in the page cache, no tool syncs its output, and every quantizer gets ranges that were recorded
beforehand. Private memory is the peak of anonymous memory, which leaves out mapped files.
"""

import argparse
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
# A peer takes up to minutes.
PEER_REPEATS = 3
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


def peer_commands(decoder: DecoderFiles, pythons: Mapping[str, Path]) -> dict[str, Command]:
    """Returns the peers' commands. As for tac-opt, calibration is done first and not timed."""
    commands: dict[str, Command] = {}
    for name, python in pythons.items():
        ranges = decoder.model.with_suffix(f".{name}")
        seconds([python, PEERS, name, "calibrate", decoder.model, decoder.samples, ranges])
        commands[f"{name}, int8"] = [python, PEERS, name, "quantize", decoder.model, ranges, OUTPUT]
    return commands


def compare(decoder: DecoderFiles, pythons: Mapping[str, Path], repeats: int) -> None:
    ours, peers = our_commands(decoder), peer_commands(decoder, pythons)
    times = median_seconds(ours, repeats) | median_seconds(peers, min(repeats, PEER_REPEATS))
    rows = [
        (name, f"{times[name]:.3f}", times[name] / times["cp"], round(private_megabytes(command)))
        for name, command in (ours | peers).items()
    ]
    megabytes = decoder.model.stat().st_size / 1e6
    title = f"{decoder.sizes.ops:,} ops, {megabytes:,.0f} MB"
    print_table([title, "Seconds", "Times cp", "Private MB"], rows)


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
    jobs = ["large", "ops", "huge"]
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    arguments = parser.parse_args()
    given = {"tensorflow": arguments.tensorflow, "ai-edge-quantizer": arguments.ai_edge_quantizer}
    pythons = {name: python.absolute() for name, python in given.items() if python}

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if "large" in arguments.jobs:
            decoder = DecoderFiles.make(LARGE, folder)
            compare(decoder, pythons, REPEATS)
            check_outputs(decoder)
        if "ops" in arguments.jobs:
            few, many = (DecoderFiles.make(narrow(ops), folder) for ops in (3_000, 30_000))
            # On the larger, the peers need several minutes or more.
            compare(few, pythons, REPEATS)
            print_growth(our_commands, few, many, REPEATS)
        if "huge" in arguments.jobs:
            decoder = DecoderFiles.make(HUGE, folder, by_offset=True)
            compare(decoder, {}, PEER_REPEATS)
            check_outputs(decoder)


if __name__ == "__main__":
    main()
