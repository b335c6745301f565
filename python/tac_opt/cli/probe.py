"""Learn a target by asking an accelerator's real software which ops it takes.

tac-runtime probe --stack=xnnpack -o target.json
tac-runtime probe --stack=gpu model.tflite --trials=20 -o target.json
tac-runtime probe --stack=./libLiteRtCompilerPlugin_Qualcomm.so -o npu.json
    --option=soc_manufacturer=Qualcomm --option=soc_model=SM8750
"""

import argparse

from tac_opt.cli.stack_flags import add_stack_flags, options_of
from tac_opt.probing.probe import DEFAULT_TRIALS, probe
from tac_opt.stacks.process import DEFAULT_TIMEOUT
from tac_opt.stacks.registry import BUILT_IN
from tac_opt.support.errors import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="*", help="also ask about the ops of these .tflite files")
    add = parser.add_argument_group("what to probe").add_argument
    add(
        "--stack",
        required=True,
        metavar="NAME|FILE",
        help=f"{', '.join(BUILT_IN)}, a vendor's LiteRT plugin (.so), or a stack of your own",
    )
    add("-o", dest="output", metavar="FILE", required=True, help="the target to write")
    add_stack_flags(add)
    add = parser.add_argument_group("which ops to try").add_argument
    add(
        "--ops",
        metavar="OPS",
        help="generate only these, with commas; empty for none (default: all)",
    )
    add(
        "--trials",
        type=int,
        default=DEFAULT_TRIALS,
        metavar="N",
        help="random variations of each op, for every ten of its choices (default %(default)s)",
    )
    add(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="count an op as refused if the stack takes longer (default %(default)g)",
    )
    add("--seed", type=int, default=0, help="the seed of the variations (default %(default)s)")


def run(options: argparse.Namespace) -> None:
    result = probe(
        options.stack,
        options.models,
        options.output,
        options=options_of(options),
        ops=None if options.ops is None else options.ops.replace(",", " ").split(),
        trials=options.trials,
        timeout=options.timeout,
        seed=options.seed,
        progress=True,
    )
    counts = ", ".join(f"{count} {verdict}" for verdict, count in result.verdicts.items())
    print(f"Verdicts: {counts}.")
    kinds = f"{len(result.ops)} kind{'s' * (len(result.ops) != 1)}"
    print(printable(f"Wrote {options.output}, with rules for {kinds} of op."))
