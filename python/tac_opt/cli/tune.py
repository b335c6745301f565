"""Find the fastest or smallest plan whose measured accuracy meets a floor.

tac-runtime tune model.tflite photos/ --config=galaxy-s25 -o tuned.tflite
tac-runtime tune model.tflite data.npz --max-top1-drop=0.5 --objective=size -o small.tflite
tac-runtime tune model.tflite data.npz --config=host.json --min-snr=30 --emit-devices=out/
"""

import argparse
import json
import math
import shlex
from collections.abc import Callable
from dataclasses import asdict

from tac_opt.calibration.ranges import METHODS
from tac_opt.cli.sample_flags import DATA_HELP, add_sample_flags, required_data_of
from tac_opt.cli.tables import decibels, duration, print_table, size
from tac_opt.litert import KERNELS
from tac_opt.support.errors import printable
from tac_opt.support.outputs import atomic_output
from tac_opt.tuning.bracket import DEFAULT_FLOOR_DB
from tac_opt.tuning.flags import overlays_in
from tac_opt.tuning.outputs import DEFAULT_CONFIG, Outputs, inputs_of
from tac_opt.tuning.results import OBJECTIVES, Point, Tuning
from tac_opt.tuning.tune import SCHEMES, tune
from tac_opt.verification.snr import infinities_as_strings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a .tflite file")
    add("data", metavar="DATA", help=DATA_HELP)
    add = parser.add_argument_group("the goal").add_argument
    add(
        "--config",
        default=DEFAULT_CONFIG,
        metavar="NAME|FILE",
        help="the system to plan for; with a profile of this machine, plans are timed too "
        "(default %(default)s)",
    )
    add(
        "--min-snr",
        type=_floor,
        metavar="DB|off",
        help=f"the floor, for every output (default {DEFAULT_FLOOR_DB:g}, if there is no other)",
    )
    add(
        "--max-top1-drop",
        type=float,
        metavar="POINTS",
        help="the floor, in top-1 on the first output",
    )
    add(
        "--objective",
        choices=OBJECTIVES,
        default="latency",
        help="what to optimize (default %(default)s)",
    )
    add(
        "--labels",
        metavar="FILE",
        help="class numbers or one-hot rows (default: DATA's array y, labels or label, or "
        "its subfolders)",
    )
    add = parser.add_argument_group("what to write").add_argument
    add("-o", dest="output", metavar="FILE", help="write the model, as tac-opt does")
    add("--emit-devices", metavar="DIR", help="write one model per device")
    add("--report", metavar="FILE", help="write the plan, as tac-opt does")
    add(
        "--save-calibration",
        metavar="FILE",
        help="write the calibration and FILE.stats, and print how to build the model again",
    )
    add("--json", metavar="FILE", help="also write the frontier here")
    add = parser.add_argument_group("the search").add_argument
    add(
        "--flag",
        action="append",
        default=[],
        help="for tac-opt, such as --flag=--pin-op=conv_2d=GPU; may be repeated",
    )
    add(
        "--quantize", choices=SCHEMES, default="int8", help="the integer type (default %(default)s)"
    )
    add("--method", choices=METHODS, help="for ranges, as for calibrate")
    add("--kernels", choices=KERNELS, help="measure only on these (default: optimized and xnnpack)")
    add(
        "--calibration-samples",
        type=int,
        metavar="N",
        help="calibrate on the first N, and confirm on the rest, so shuffle sorted data "
        "(default: half, up to 200)",
    )
    add_sample_flags(parser)


def _floor(text: str) -> float:
    try:
        return -math.inf if text == "off" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of decibels, or off") from None


def run(options: argparse.Namespace) -> None:
    data = required_data_of(options)
    inputs = inputs_of(options.model, data, options.config, options.labels, options.flag)
    outputs = Outputs(
        options.output,
        options.emit_devices,
        options.report,
        options.save_calibration,
        overlays_in(options.flag),
    )
    with atomic_output(options.json, *inputs, *outputs.paths()) as write:
        result = tune(
            options.model,
            data,
            options.config,
            options.output,
            min_snr_db=options.min_snr,
            max_top1_drop=options.max_top1_drop,
            objective=options.objective,
            labels=options.labels,
            emit_devices=options.emit_devices,
            report=options.report,
            calibration_output=options.save_calibration,
            scheme=options.quantize,
            method=options.method,
            samples=options.samples,
            calibration_samples=options.calibration_samples,
            reset_every=options.reset_every,
            kernels=options.kernels,
            flags=options.flag,
            progress=True,
        )
        if write:
            content = {"version": 1} | asdict(result, dict_factory=infinities_as_strings)
            write(json.dumps(content, indent=1) + "\n")
    print(printable(f"{options.model} on {options.config}"))
    _print_frontier(result)
    print(_verdict(result))
    if result.source_measured_us is None:
        print(
            "The times are predictions. With a config from tac-runtime profile, they are measured."
        )
    if result.ran_out_of_time:
        print("The search stopped at its time limit, so a better plan may exist.")
    if options.save_calibration:
        command = ["tac-opt", options.model, f"--calibration={options.save_calibration}"]
        command += result.flags
        if options.output:
            command += ["-o", str(options.output)]
        print(printable(f"To build it again: {shlex.join(command)}"))
    if not (options.output or options.emit_devices):
        print("No model was written; add -o FILE or --emit-devices=DIR.")


def _print_frontier(result: Tuning) -> None:
    print(
        f"The best of {result.plans_measured} plans, calibrated on {result.calibration_samples} "
        f"samples and measured on {result.held_out_samples} others:\n"
    )
    columns: dict[str, Callable[[Point], str]] = {"": lambda point: "->" * (point == result.chosen)}
    if source_us := result.source_measured_us:
        columns["Measured"] = lambda point: duration(point.measured_us)
        columns["Speed"] = lambda p: f"{source_us / p.measured_us:.2f}x" if p.measured_us else "-"
    predicted = "Predicted period" if result.objective == "throughput" else "Predicted"
    columns[predicted] = lambda point: duration(point.predicted_us)
    columns["Size"] = lambda point: size(point.file_bytes)
    if result.objective == "memory":
        columns["Peak memory"] = lambda point: size(point.peak_bytes)
    columns["SNR (dB)"] = lambda point: decibels(point.snr_db)
    columns["Margin"] = lambda point: decibels(point.margin_db or None)
    if result.source_top1 is not None:
        columns["Top-1"] = lambda point: f"{point.top1:.2f}%"
    columns["Quantized ops"] = lambda point: str(point.quantized_ops)
    print_table([list(columns), *([cell(p) for cell in columns.values()] for p in result.frontier)])
    if any(point.margin_db for point in result.frontier):
        print("\nThe margin allows for other samples, and is taken off the SNR.")
    print()


def _verdict(result: Tuning) -> str:
    chosen = result.chosen
    if chosen.quantized_ops == 0 and chosen.expected_snr_db == math.inf:
        return _reason_for_float(result)
    floor = result.min_snr_db
    text = "The marked plan meets the floor"
    text += f" of {floor:g} dB" if floor is not None and math.isfinite(floor) else ""
    text += f" in {duration(chosen.time_us)} and {size(chosen.file_bytes)}"
    if result.source_measured_us:
        source = f"{duration(result.source_measured_us)} and {size(result.source_bytes)}"
        text += f", against {source} for the source"
    elif own := result.as_written:
        source = f"{duration(own.predicted_us)} and {size(own.file_bytes)}"
        text += f", against {source} in the model's own precisions"
    if result.source_top1 is not None:
        text += f". The source's top-1 is {result.source_top1:.2f}%"
    return text + "."


def _reason_for_float(result: Tuning) -> str:
    better, best = (
        ("smaller", "smallest") if result.objective in ("size", "memory") else ("faster", "fastest")
    )
    if result.frontier[0] == result.chosen:
        return f"Float is {best} on this system, so nothing is quantized."
    if result.ran_out_of_time:
        return f"Nothing is quantized: no {better} plan was found in time that meets the floor."
    if result.source_measured_us:
        return (
            f"Nothing is quantized: every {better} plan falls short of the floor, or may be slower "
            "than the source."
        )
    return f"Only float meets the floor: every {better} plan falls short of it."
