"""Run the models per device, and print measured beside predicted time.

tac-runtime run out/
tac-runtime run out/ data.npz --device=CPU=optimized --trace=trace.json
"""

import argparse
import json
from dataclasses import asdict

from tac_opt.cli.device_flags import add_device_flags, devices_of
from tac_opt.cli.sample_flags import add_media_flags, data_of
from tac_opt.cli.tables import duration, print_table
from tac_opt.profiling import running
from tac_opt.profiling.trace import trace_of
from tac_opt.runtimes.schedule import files_of_schedule
from tac_opt.samples.loading import files_of_samples
from tac_opt.support.errors import printable
from tac_opt.support.outputs import atomic_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the output of tac-opt --emit-devices")
    add("data", metavar="DATA", nargs="?", help="run on its first sample (default: a random one)")
    add_device_flags(parser, "how to run a device's model (default: as it was profiled)")
    add("--allow-cpu", action="store_true", help="let the CPU stand in for an accelerator")
    add = parser.add_argument_group("timing").add_argument
    add(
        "--runs",
        type=int,
        metavar="N",
        help="run each signature N times (default: a second's worth)",
    )
    add = parser.add_argument_group("what to write").add_argument
    add("--trace", metavar="FILE", help="write a trace for Perfetto")
    add("--json", metavar="FILE", help="also write the figures here")
    add_media_flags(parser)


def run(options: argparse.Namespace) -> None:
    devices = devices_of(options)
    inputs = [options.folder, options.data, *files_of_schedule(options.folder)]
    inputs += [file for backend in devices.values() for file in backend.files]
    inputs += files_of_samples(options.data)
    with (
        atomic_output(options.trace, *inputs) as write_trace,
        atomic_output(options.json, options.trace, *inputs) as write_json,
    ):
        execution = running.run(
            options.folder,
            data_of(options),
            devices=devices,
            threads=options.threads,
            runs=options.runs,
            allow_cpu=options.allow_cpu,
        )
        if write_trace:
            write_trace(json.dumps(trace_of(execution)) + "\n")
        if write_json:
            write_json(json.dumps({"version": 1} | asdict(execution), indent=1) + "\n")
    for timing in execution.timings:
        _print_timing(timing, execution.backends, options.folder)
    if execution.unprofiled:
        names = ", ".join(execution.unprofiled)
        note = f"The predictions for {names} are not from a profile of the back end used."
        print(printable(note))


def _print_timing(timing: running.Timing, backends: dict[str, str], folder: str) -> None:
    def figures(measured: float, predicted: float | None) -> list[str]:
        error = f"{predicted / measured - 1:+.0%}" if predicted and measured else ""
        return [duration(measured), duration(predicted), error]

    rows = [["Partition", "Device", "Back end", "Measured", "Predicted", "Error"]]
    for step in timing.partitions:
        names = [step.name, step.device, backends[step.device]]
        rows.append(names + figures(step.measured_us, step.predicted_us))
    moves = sum(step.moves_us for step in timing.partitions)
    rows.append(["Moves", "", "", duration(moves), duration(timing.predicted_moves_us), ""])
    rows.append(["Total", "", "", *figures(timing.measured_us, timing.predicted_us)])
    entry = f"{folder}, {timing.signature}" if timing.signature else folder
    print(printable(f"{entry}: the mean of the quicker half of {timing.runs} runs") + "\n")
    print_table(rows, text_columns=3)
    print()
