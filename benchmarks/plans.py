"""Ask tac-opt what a model costs, under the configs in the tree rather than its built-in copies."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import BIN
from tac_opt.litert import Array

TAC_OPT = Path(os.environ.get("TAC_OPT", BIN / "tac-opt"))
CONFIGS = Path(__file__).resolve().parent.parent / "configs"
# The Edge TPU's figures are for networks that its compiler took whole, but for their custom ops.
ALL_BUILTINS = {"accepts_all": True, "ops": {"custom": {"custom_codes": []}}}


def read_system(name: str) -> Any:
    return json.loads((CONFIGS / "systems" / f"{name}.json").read_text())


def cost_model_path(system: str, device: str) -> Path:
    names = {entry["name"]: entry["cost_model"] for entry in read_system(system)["devices"]}
    return CONFIGS / "cost_models" / f"{names[device]}.json"


def make_plan(model: Path, system: Any, strategy: str, *more_flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        config, report = Path(folder, "system.json"), Path(folder, "plan.json")
        config.write_text(json.dumps(system))
        flags = [f"--config={config}", f"--report={report}", f"--strategy={strategy}"]
        command: list[str | Path] = [TAC_OPT, model, *flags, "--rewrites=off", *more_flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return json.loads(report.read_text())


def ops_of(plan: Any) -> list[Any]:
    return [op for subgraph in plan["subgraphs"] for op in subgraph["ops"]]


def plan_on(model: Path, system_name: str, device: str) -> Any:
    """The plan of a published run: the host alone, or the host and one delegate."""
    system = read_system(system_name)
    kept = {system["host"], device}
    system["devices"] = [entry for entry in system["devices"] if entry["name"] in kept]
    system["links"] = [link for link in system["links"] if set(link["between"]) <= kept]
    for entry in system["devices"]:
        entry["cost_model"] = str(cost_model_path(system_name, entry["name"]))
        target = str(CONFIGS / "targets" / f"{entry['target']}.json")
        entry["target"] = ALL_BUILTINS if entry["target"] == "edge-tpu" else target
    plan = make_plan(model, system, "host" if device == system["host"] else "delegate")
    for op in ops_of(plan):
        if op["device"] != device and op["op"] != "custom":
            raise SystemExit(f"{model}: {op['op']} is not on {device}: {op['unsupported']}")
    return plan


def count_work(model: Path, rate: str) -> Array:
    """What tac-opt counts against `gmac_per_s` or `gb_per_s` for each op, in the file's order."""
    device = {"name": "CPU", "target": "cpu", "cost_model": {"default": {rate: 1}}}
    plan = make_plan(model, {"host": "CPU", "devices": [device]}, "host")
    # At a billion per second, each microsecond is a thousand.
    return np.array([op["cost_us"] * 1000 for op in ops_of(plan)])


def plan_in_file_order(model: Path, target: str, costs: Any = None) -> Any:
    """A plan with the host's `costs`, whose rows say why a DEVICE of this target refuses an op."""
    file = Path(target) if target.endswith(".json") else CONFIGS / "targets" / f"{target}.json"
    targets = {"CPU": "cpu", "DEVICE": str(file.absolute())}
    devices = [
        {"name": name, "target": rules, "cost_model": costs or {"default": {"fixed_us": 1}}}
        for name, rules in targets.items()
    ]
    system = {"host": "CPU", "devices": devices, "links": [{"between": list(targets)}]}
    return make_plan(model, system, "host", "--reorder=off")
