"""Time whole tac-opt processes that write every output, beside `cp` of the same file.

python -m benchmarks.compile_time FOLDER_OF_MODELS

The system is pixel4, and each time is the median of 9. Slow models spend most of their time on
pricing refusals for the summary, or on expanding sparse weights.
"""

import argparse
import statistics
from pathlib import Path

from benchmarks.common import BIN, op_kinds, percentiles, print_table
from benchmarks.processes import Command, seconds

GOAL_MS = 50
GOAL_OPS = 1000


def median_ms(command: Command, repeats: int) -> float:
    return 1000 * statistics.median(seconds(command) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--config", default="pixel4", help="a built-in name or an absolute path")
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()

    flags = [
        f"--config={arguments.config}",
        "-o",
        "o.tflite",
        "--emit-devices=o",
        "--report=o.json",
    ]
    rows = [
        (
            model.stem,
            len(op_kinds(model)),
            model.stat().st_size / 1e6,
            median_ms([BIN / "tac-opt", model, *flags], arguments.repeats),
            median_ms(["cp", model, "o.tflite"], arguments.repeats),
        )
        for model in sorted(arguments.models.resolve().glob("*.tflite"))
    ]
    rows.sort(key=lambda row: -row[3])
    print_table(["Slowest models", "Ops", "MB", "tac-opt, ms", "cp, ms"], rows[:8])
    small = [row[3] for row in rows if row[1] < GOAL_OPS]
    median, most = percentiles(small, 50, 100)
    print(
        f"{sum(ms <= GOAL_MS for ms in small)} of {len(small)} models under {GOAL_OPS} ops take "
        f"{GOAL_MS} ms or less: median {median:.1f} ms, slowest {most:.1f} ms."
    )


if __name__ == "__main__":
    main()
