"""Write random models of one op each, with unusual types, shapes and options.

python -m benchmarks.single_ops FOLDER [--seed N] [--count N]
"""

import argparse
import random
from pathlib import Path

from real_tools.single_ops import draw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=400)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(arguments.seed)
    for number in range(arguments.count):
        model, builder = draw(rng)
        model.save(arguments.folder / f"{number:04}_{builder.kind}.tflite")
        print(f"{number:04}", builder.kind, builder.choices)


if __name__ == "__main__":
    main()
