"""Where rewrites lower a plan's predicted latency: python -m benchmarks.rewrites MODELS [SYSTEM]"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import BIN, print_table
from benchmarks.plans import ops_of


def plan(model: Path, system: str, *flags: str) -> Any:
    """Returns None if the model has an op that no device runs."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "plan.json")
        command = [str(BIN / "tac-opt"), str(model), f"--config={system}", f"--report={report}"]
        result = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
        if "no device can run" in result.stderr:
            return None
        result.check_returncode()
        return json.loads(report.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("systems", nargs="*", default=["pixel4"])
    arguments = parser.parse_args()
    models = sorted(arguments.models.glob("*.tflite"))
    rows, raised, count = [], 0, 0
    for system in arguments.systems:
        for model in models:
            before = plan(model, system, "--rewrites=off")
            if before is None:
                continue
            count += 1
            after = plan(model, system, "--simplify=off")
            old, new = before["total_us"], after["total_us"]
            raised += new > old
            if new < old:
                taken = {
                    f"`{o['rewrite']}` on {o['device']}" for o in ops_of(after) if "rewrite" in o
                }
                times = [old / 1000, new / 1000, f"{1 - new / old:.1%}"]
                rows.append([system, model.stem, *times, ", ".join(sorted(taken))])
    print_table(["System", "Model", "Off, ms", "On, ms", "Saved", "Rewrites"], rows)
    print(f"Of {count} plans, {raised} are more expensive with rewrites.")


if __name__ == "__main__":
    main()
