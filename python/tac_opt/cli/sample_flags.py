"""The flags of every subcommand that feeds samples to a model."""

import argparse


def add_sample_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--samples", type=int, metavar="N", help="use the first N samples")
    parser.add_argument(
        "--reset-every",
        type=int,
        metavar="N",
        help="reset the model's state every N samples, or with 0 never (default: both 0 and 1)",
    )
