"""Measure this machine's runtime, or import a profile, and write a system config.

tac-runtime profile -o host.json
tac-runtime profile model.tflite --device=CPU=optimized --device=XNNPACK=xnnpack -o host.json
tac-runtime profile model.tflite --import=npu.csv --extends=board.json --device=NPU -o new.json
"""

import argparse
import sys
from typing import Any

from tac_opt.cli.device_flags import add_device_flags, devices_of
from tac_opt.cli.sample_flags import add_media_flags, data_of
from tac_opt.profiling.importing import import_profiles
from tac_opt.profiling.profile import profile
from tac_opt.profiling.timing import DEFAULT_PASSES
from tac_opt.support.errors import TacError, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="*", help="also measure the ops of these .tflite files")
    add = parser.add_argument_group("what to write").add_argument
    add("-o", dest="output", metavar="FILE", required=True, help="the config to write")
    add_device_flags(parser, "a device to measure; the first is the host (default CPU=xnnpack)")
    add = parser.add_argument_group("what to measure").add_argument
    add("--data", metavar="DATA", help="run the models on its first sample (default: random)")
    add("--generate", metavar="OPS", help="generate only these ops, with commas, or 'none'")
    add(
        "--passes",
        type=int,
        metavar="N",
        help=f"time each graph N times (default {DEFAULT_PASSES})",
    )
    add(
        "--unscaled",
        action="store_true",
        default=None,
        help="do not scale a model's ops to its whole time",
    )
    add = parser.add_argument_group("import times from another machine").add_argument
    add(
        "--concurrent",
        action="store_true",
        default=None,
        help="let latency plans run the devices at once, as two cores can",
    )
    add(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="FILE",
        help="measure nothing, and read benchmark_model's profile or a CSV; one for each MODEL",
    )
    add("--extends", metavar="CONFIG", help="with --import: the system that --device=NAME is in")
    add_media_flags(parser)


def run(options: argparse.Namespace) -> None:
    config = _imported(options) if options.imports else _measured(options)
    for device in config["devices"]:
        tables = device["cost_model"]["measurements"]
        count = sum(map(len, tables.values()))
        _say(f"{device['name']}: {count} measurements of {len(tables)} kinds of op.")
    _say(f"Wrote {options.output}; plan with tac-opt MODEL --config={options.output}")


def _measured(options: argparse.Namespace) -> dict[str, Any]:
    if options.extends:
        raise TacError("--extends goes with --import; leave it out")
    options.device = options.device or ["CPU=xnnpack"]
    kinds = options.generate and options.generate.lower().replace(",", " ").split()
    return profile(
        options.models,
        options.output,
        devices=devices_of(options),
        data=data_of(options),
        generated=[] if kinds == ["none"] else kinds,
        passes=options.passes,
        scales_to_models=not options.unscaled,
        concurrent=bool(options.concurrent),
        warn=_warn,
        progress=True,
    )


def _imported(options: argparse.Namespace) -> dict[str, Any]:
    for flag in ("generate", "passes", "threads", "unscaled", "concurrent"):
        if getattr(options, flag) is not None:
            raise TacError(f"--import measures nothing; leave out --{flag}")
    if len(options.imports) != len(options.models):
        raise TacError("give one --import for each MODEL, in the same order")
    if len(options.device) > 1 or "=" in "".join(options.device):
        raise TacError("with --import, give one --device=NAME, with no back end")
    return import_profiles(
        list(zip(options.models, options.imports, strict=True)),
        options.output,
        device=options.device[0] if options.device else "CPU",
        extends=options.extends,
        data=data_of(options),
        warn=_warn,
    )


def _warn(message: str) -> None:
    _say(f"warning: {message}")


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)
