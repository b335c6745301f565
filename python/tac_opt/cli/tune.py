"""Find the fastest plan whose measured accuracy meets a floor."""

import argparse
import json
import shlex
from dataclasses import asdict

from tac_opt.calibration.ranges import METHODS
from tac_opt.cli.sample_flags import add_sample_flags
from tac_opt.cli.tables import decibels, duration, print_table
from tac_opt.litert import KERNELS
from tac_opt.support.errors import printable
from tac_opt.support.outputs import atomic_output
from tac_opt.tuning.tune import SCHEMES, Tuning, inputs_of, overlays_in, tune
from tac_opt.verification.snr import infinities_as_strings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a .tflite file")
    add("data", metavar="DATA", help="as for calibrate")
    add("--config", required=True, metavar="NAME|FILE", help="the system to plan for")
    add("--min-snr", type=float, metavar="DB", help="the floor, for every output")
    add("--max-top1-drop", type=float, metavar="POINTS", help="the floor, in top-1 accuracy")
    add("--labels", metavar="FILE", help="a class for each sample (default: DATA's array y)")
    add("-o", dest="output", metavar="FILE", help="write the model, as tac-opt does")
    add("--emit-devices", metavar="DIR", help="write one model per device")
    add("--report", metavar="FILE", help="write the plan")
    add("--save-calibration", metavar="FILE", help="write the ranges and the sensitivities")
    add("--json", metavar="FILE", help="also write the frontier here")
    add("--quantize", choices=SCHEMES, default="int8", help="(default %(default)s)")
    add("--method", choices=METHODS, default="minmax", help="for ranges (default %(default)s)")
    add("--kernels", choices=KERNELS, help="measure only on these (default: optimized and xnnpack)")
    add(
        "--calibration-samples",
        type=int,
        metavar="N",
        help="calibrate on the first N, and confirm on the rest (default: half, up to 200)",
    )
    add_sample_flags(parser)
    add(
        "--flag",
        action="append",
        default=[],
        help="for tac-opt, such as --flag=--pin-op=conv_2d=GPU; may be repeated",
    )


def run(options: argparse.Namespace) -> None:
    others = inputs_of(options.model, options.data, options.config, options.labels, options.flag)
    others += [options.output, options.report, options.save_calibration]
    others += [options.emit_devices, *overlays_in(options.flag)]
    others += [options.emit_devices and f"{options.emit_devices}/schedule.json"]
    with atomic_output(options.json, *others) as write:
        result = tune(
            options.model,
            options.data,
            options.config,
            options.output,
            min_snr_db=options.min_snr,
            max_top1_drop=options.max_top1_drop,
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
    if options.save_calibration:
        command = ["tac-opt", options.model, f"--calibration={options.save_calibration}"]
        print(printable(f"To build it again: {shlex.join(command + result.flags)}"))
    if not (options.output or options.emit_devices):
        print("No model was written; add -o FILE or --emit-devices=DIR.")


def _print_frontier(result: Tuning) -> None:
    print(
        f"The best of {result.plans_measured} plans, calibrated on {result.calibration_samples} "
        f"samples and measured on {result.held_out_samples} others:\n"
    )
    has_labels = result.source_top1 is not None
    rows = [["", "Predicted", "SNR (dB)", *["Top-1"] * has_labels, "Quantized ops"]]
    for point in result.frontier:
        figures = [duration(point.predicted_us), decibels(point.snr_db)]
        figures += [f"{point.top1:.2f}%"] if has_labels else []
        rows.append(["->" * (point == result.chosen), *figures, str(point.quantized_ops)])
    print_table(rows)
    print()


def _verdict(result: Tuning) -> str:
    chosen, source = result.chosen, result.as_written
    if chosen.quantized_ops == 0:
        if any(point.predicted_us < chosen.predicted_us for point in result.frontier):
            return "Only float meets the floor: every faster plan falls short of it."
        return "Float is fastest on this system, so nothing is quantized."
    text = f"The marked plan meets the floor in {duration(chosen.predicted_us)}"
    if source:
        text += f", against {duration(source.predicted_us)} in the model's own precisions"
    if result.source_top1 is not None:
        text += f". The source's top-1 is {result.source_top1:.2f}%"
    return text + "."
