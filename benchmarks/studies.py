"""Time a comparison of models on every built-in system, beside one tac-opt process for each plan.

python -m benchmarks.studies FOLDER_OF_MODELS
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import BIN, print_table

RUNS = 3
SYSTEMS = ",".join(sorted(path.stem for path in BIN.parents[1].glob("configs/systems/*.json")))


def seconds(*commands: list[str]) -> float:
    start = time.perf_counter()
    for command in commands:
        subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start


def main(models: str, report: Path) -> None:
    study = [f"{BIN}/tac-study", "compare", models, f"--config={SYSTEMS}", f"-o={report}"]
    seconds(study)
    rows = json.loads(report.read_text())["rows"]
    planned = [row for row in rows if not row["error"]]
    ways = {
        "`tac-study compare`": [study],
        "... with all four strategies": [[*study, "--strategy=optimal,host,greedy,delegate"]],
        "... on one thread": [[*study, "--jobs=1"]],
        "`tac-opt`, once for each plan": [
            [f"{BIN}/tac-opt", row["model"], f"--config={row['config']}"] for row in planned
        ],
    }
    times = [[seconds(*commands) for commands in ways.values()] for _ in range(RUNS)]
    medians = map(statistics.median, zip(*times, strict=True))
    print_table(["Command", "Seconds"], zip(ways, medians, strict=True))
    print(f"{len(planned)} of {len(rows)} plans were found.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder, "study.json"))
