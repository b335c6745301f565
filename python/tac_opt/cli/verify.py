"""Compare a compiled model with its source, and rank the ops that cause the difference.

tac-runtime verify model.tflite int8.tflite photos/ --min-snr=20
tac-runtime verify model.tflite out/ --kernels=gpu
tac-runtime verify model.tflite --decompose=npu.mlir
"""

import argparse
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tac_opt.cli.sample_flags import add_sample_flags, data_of
from tac_opt.cli.stack_flags import add_stack_flags, options_of
from tac_opt.cli.tables import decibels
from tac_opt.compiler.indirect_inputs import files_in_flags
from tac_opt.litert import KERNELS
from tac_opt.runtimes.schedule import files_of_schedule
from tac_opt.samples.loading import files_of_samples
from tac_opt.samples.streams import FRESH, STREAM
from tac_opt.stacks.registry import is_file_name
from tac_opt.support.errors import TacError, printable
from tac_opt.support.outputs import atomic_output
from tac_opt.verification.layers import DEFAULT_REPLAYS, Layer
from tac_opt.verification.on_stack import RefusedOp, StackRefusalError
from tac_opt.verification.verify import Output, Verification, verify

_NAME_WIDTH = 60
_STATES = {STREAM: ", in a stream", FRESH: ", from fresh state", None: ""}
# An op with no error of its own is reported if its result's SNR is this far below its operands'.
_AMPLIFYING_DB = 20
# An SNR beyond the precision of float32 comes from a mask, whose huge values hide the error.
_MASKED_DB = 150


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="the model that was compiled")
    add(
        "compiled",
        metavar="COMPILED",
        nargs="?",
        help=".tflite, .mlir, .mlirbc or an --emit-devices folder",
    )
    add("data", metavar="DATA", nargs="?", help="as for calibrate (default: random inputs)")
    add = parser.add_argument_group("check the outputs").add_argument
    add("--min-snr", type=float, metavar="DB", help="exit with 1 if an output's SNR is under this")
    add("--json", metavar="FILE", help="also write every output and layer here")
    add("--seed", type=int, default=0, help="the seed of the random inputs (default %(default)s)")
    add = parser.add_argument_group("find the cause of an error").add_argument
    add("--top", type=int, default=10, metavar="N", help="print N layers (default %(default)s)")
    add("--no-layers", action="store_true", help="compare only the outputs, which is quicker")
    add(
        "--replays",
        type=int,
        default=DEFAULT_REPLAYS,
        metavar="N",
        help="measure the impact of the N largest own errors (default %(default)s)",
    )
    add = parser.add_argument_group("choose the kernels, or a device's real software").add_argument
    add(
        "--kernels",
        metavar="NAME",
        help=f"run only on {', '.join(KERNELS)}, or on a stack such as gpu, openvino or micro "
        "(default: optimized and xnnpack)",
    )
    add("--device", metavar="NAME", help="the device of the plan whose ops run on the stack")
    add_stack_flags(add)
    add = parser.add_argument_group("check a decomposition").add_argument
    add(
        "--decompose",
        action="append",
        default=[],
        metavar="NAME|FILE",
        help="in place of COMPILED: the source with this rewrite, or a file's, forced",
    )
    add(
        "--input-shape",
        action="append",
        default=[],
        metavar="NAME=1x224x224x3",
        help="with --decompose: fix an input's sizes, as tac-opt does",
    )
    add_sample_flags(parser)


def run(options: argparse.Namespace) -> None:
    if options.min_snr is not None and math.isnan(options.min_snr):
        raise TacError("--min-snr is not a number; give it in decibels")
    if options.top < 1:
        raise TacError(f"--top is {options.top}; give 1 or more, or use --no-layers")
    if options.decompose and not options.data:
        options.compiled, options.data = None, options.compiled
    label = options.compiled or ", ".join(options.decompose)
    inputs = options.source, options.compiled, data_of(options)
    others = [*files_in_flags(options.decompose), *files_of_schedule(options.compiled)]
    others += files_of_samples(options.data)
    others += [Path(options.kernels)] if is_file_name(options.kernels or "") else []
    with atomic_output(options.json, *inputs, *others) as write, _listing_refusals():
        result = verify(
            *inputs,
            decompose=options.decompose,
            input_shapes=options.input_shape,
            samples=options.samples,
            seed=options.seed,
            reset_every=options.reset_every,
            kernels=options.kernels,
            device=options.device,
            options=options_of(options),
            layers=not options.no_layers,
            replays=options.replays,
            progress=True,
        )
        if write:
            write(json.dumps(result.to_json(), indent=1) + "\n")
    kind = "samples" if options.data else "random samples"
    print(printable(f"{label} against {options.source}, on {result.samples} {kind}"))
    for line in _report(result, options.top):
        print(printable(line), flush=True)
    if options.min_snr is not None and result.min_snr_db < options.min_snr:
        worst = min(result.outputs, key=lambda output: output.snr_db)
        remedy = "keep the ops that rank first in float, or calibrate on data like this"
        remedy = "fix the function for the ops that rank first" if options.decompose else remedy
        raise TacError(
            f"{label}: output '{_output_name(worst)}' has an SNR of "
            f"{worst.snr_db:.1f} dB, under --min-snr={options.min_snr:g} ({_run_name(worst)}); "
            f"{remedy}"
        )


@contextmanager
def _listing_refusals() -> Iterator[None]:
    try:
        yield
    except StackRefusalError as error:
        for op in error.ops:
            print(printable(f"Refused: {_layer_name(op)}: {op.reason}"), flush=True)
        raise


def _report(result: Verification, top: int) -> Iterator[str]:
    yield ""
    yield "   SNR (dB)  Output"
    for output in result.outputs:
        run = "" if output.snr_db == math.inf else f" ({_run_name(output)})"
        yield f"{_decibels(output.snr_db)}  {_output_name(output)}{run}"
    for signature in result.not_run:
        yield f"    not run  {signature or 'subgraph 0'}"
    if result.source_on_stack:
        yield ""
        yield f"LiteRT cannot run the source, so that ran on {result.kernels[0]} too."
    for kernels, reason in result.skipped_kernels.items():
        yield ""
        yield f"The {kernels} kernels were left out, since they cannot run the source: {reason}"
    lossy = [layer for layer in result.layers if layer.own_snr_db not in (None, math.inf)]
    if lossy:
        yield ""
        yield "     Impact        Own Cumulative  Layer, worst cause first"
        yield from map(_layer_row, lossy[:top])
        yield from _amplifier(result.layers)
    if result.layers:
        unmatched = sum(layer.own_snr_db is None for layer in result.layers)
        exact = len(result.layers) - len(lossy) - unmatched
        yield ""
        yield f"Layers: {len(lossy)} add error, {exact} add none, {unmatched} could not be matched."


def _amplifier(layers: list[Layer]) -> Iterator[str]:
    """Reports the op, if any, that adds no error itself but most amplifies its operands' error."""
    drops = {
        layer: layer.operand_snr_db - layer.cumulative_snr_db
        for layer in layers
        if layer.own_snr_db == math.inf
        and layer.operand_snr_db is not None
        and layer.cumulative_snr_db is not None
        and -math.inf < layer.operand_snr_db < _MASKED_DB
    }
    if drops and drops[layer := max(drops, key=drops.__getitem__)] >= _AMPLIFYING_DB:
        yield ""
        yield (
            f"{_layer_name(layer)} adds no error of its own, but magnifies that of earlier layers: "
            f"its operands have {decibels(layer.operand_snr_db)} dB, and its result "
            f"{decibels(layer.cumulative_snr_db)} dB."
        )


def _layer_row(layer: Layer) -> str:
    figures = map(_decibels, (layer.impact_snr_db, layer.own_snr_db, layer.cumulative_snr_db))
    return f"{''.join(figures)}  {_layer_name(layer)}"


def _layer_name(layer: Layer | RefusedOp) -> str:
    # Converters join the names of fused ops, and the end tells them apart.
    name = layer.name if len(layer.name) <= _NAME_WIDTH else "..." + layer.name[-_NAME_WIDTH:]
    place = f" in subgraph {layer.subgraph}" if layer.subgraph else ""
    return f"{layer.op} '{name}'{place}"


def _run_name(output: Output) -> str:
    return f"{output.kernels} kernels{_STATES[output.state]}"


def _output_name(output: Output) -> str:
    return f"{output.signature}/{output.name}" if output.signature else output.name


def _decibels(value: float | None) -> str:
    return decibels(value).rjust(11)
