"""Plans for the phones, under the configs in the tree rather than tac-opt's built-in copies."""

import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.phones.linear_costs import cost_model_file, run_tac_opt
from benchmarks.plans import CONFIGS, read_system


def phone(name: str, **costs: Any) -> Any:
    """The system of that name. A keyword gives other costs to the device that it names."""
    system = read_system(name)
    for device in system["devices"]:
        device["target"] = str(CONFIGS / "targets" / f"{device['target']}.json")
        device["cost_model"] = costs.get(device["name"], str(cost_model_file(device["cost_model"])))
    return system


def phone_as_measured(name: str, **costs: Any) -> Any:
    """The same, but its NPU also takes ops that may overflow f16, as in the published runs."""
    system = phone(name, **costs)
    for device in system["devices"]:
        if device["name"] == "NPU":
            device["target"] = {"extends": device["target"], "float_precision": "f32"}
    return system


def with_only(system: Any, device: str) -> Any:
    """The system's host and one device."""
    kept = {system["host"], device}
    return system | {
        "devices": [entry for entry in system["devices"] if entry["name"] in kept],
        "links": [link for link in system["links"] if set(link["between"]) <= kept],
    }


def plan_for(model: Path, system: Any, *flags: str | Path) -> Any:
    """The plan that a user gets: simplified, rewritten and solved."""
    with tempfile.TemporaryDirectory() as folder:
        config, report = Path(folder, "system.json"), Path(folder, "plan.json")
        config.write_text(json.dumps(system))
        run_tac_opt(model, f"--config={config}", f"--report={report}", *flags)
        return json.loads(report.read_text())
