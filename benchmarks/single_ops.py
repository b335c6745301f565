"""Write random models of one op each, with unusual types, shapes and options.

python -m benchmarks.single_ops FOLDER [--seed N] [--count N] [--types int8,int16]
"""

import argparse
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tac_opt.model_builder import Model
from tac_opt.probing.builder import OpBuilder
from tac_opt.probing.families import BUILDERS, add_op

CHANGES = 3


def draw(rng: random.Random, types: Sequence[str]) -> OpBuilder:
    """Families are equally likely, so that the many unary ops do not crowd out the rest."""
    family = rng.choice(list(dict.fromkeys(BUILDERS.values())))
    kind = rng.choice([kind for kind, own in BUILDERS.items() if own is family])
    builder = add_op(Model().main, kind, dtype=rng.choice(types))
    for _ in range(rng.randint(0, CHANGES)):
        name = rng.choice(list(builder.alternatives))
        changes = {**builder.given, name: rng.choice(builder.alternatives[name])}
        with suppress(IndexError, ValueError, ZeroDivisionError):
            builder = add_op(Model().main, kind, **changes)
    return builder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument(
        "--types", default="float32,int8,int8", help="the types of data to start from"
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(arguments.seed)
    for number in range(arguments.count):
        builder = draw(rng, arguments.types.split(","))
        builder.graph.model.save(arguments.folder / f"{number:04}_{builder.kind}.tflite")
        print(f"{number:04}", builder.kind, builder.given)


if __name__ == "__main__":
    main()
