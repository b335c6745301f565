"""Record what quantization needs to know of a model, on samples.

tac-runtime calibrate model.tflite photos/ -o ranges.json
tac-runtime calibrate model.tflite data.npz --method=mse -o ranges.json
tac-runtime calibrate speech.tflite recordings/ --sample-rate=16000 -o ranges.json
"""

import argparse
import sys

from tac_opt.calibration.calibrate import calibrate
from tac_opt.calibration.ranges import DEFAULT_PERCENTILE, METHODS
from tac_opt.cli.sample_flags import DATA_HELP, add_sample_flags, required_data_of
from tac_opt.support.errors import TacError, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite file")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add = parser.add_argument_group("what to write").add_argument
    add("-o", dest="output", metavar="FILE", required=True, help="the JSON, with FILE.stats")
    add(
        "--ranges-only",
        action="store_true",
        help="record neither noise nor statistics, which takes one pass over the samples",
    )
    add = parser.add_argument_group("how values become a range").add_argument
    add(
        "--method",
        choices=METHODS,
        help="from the least to the greatest, without the tails, or with the least squared error "
        "in 8 bits (default: minmax, clipped where that lowers the error)",
    )
    add(
        "--percentile",
        type=float,
        metavar="P",
        help=f"leave out 100 - P percent of the values at each end (default {DEFAULT_PERCENTILE})",
    )
    add_sample_flags(parser)


def run(options: argparse.Namespace) -> None:
    has_percentile = options.percentile is not None
    method = options.method or ("percentile" if has_percentile else None)
    if has_percentile and method != "percentile":
        raise TacError(f"--method={method} takes no --percentile; drop one of the two")
    calibration = calibrate(
        options.model,
        required_data_of(options),
        options.output,
        method=method,
        percentile=options.percentile if has_percentile else DEFAULT_PERCENTILE,
        samples=options.samples,
        reset_every=options.reset_every,
        ranges_only=options.ranges_only,
        progress=True,
    )
    subgraphs = calibration["subgraphs"]
    if unreached := [str(index) for index, graph in enumerate(subgraphs) if not graph["calls"]]:
        warning = (
            f"warning: {options.model}: no sample reached subgraph {', '.join(unreached)}, so it "
            "has no ranges; add samples that take that branch or call that signature"
        )
        print(printable(warning), file=sys.stderr)
    print(printable(f"Wrote {options.output}: {calibration['samples']} samples."), file=sys.stderr)
