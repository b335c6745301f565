"""`tac-study`, mostly through `tac_opt.study`."""

import csv
import json
import os
import pty
import subprocess
import time

import pytest
from conftest import ROOT, TAC_OPT, Compiler
from graphs import chain
from systems import NO_STRIDES, device, system

import tac_opt as package
from tac_opt import TacError, study

CLASSIFIER = ROOT / "examples/classifier_int8.tflite"
STUDY = TAC_OPT.with_name("tac-study")


class Command(Compiler):
    def attempt(self, *arguments):
        command = [STUDY, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """An op takes 100 on the host and 1 on the NPU. A partition there costs 120, and two moves."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    chain("neg", "abs", "neg").save(tmp_path / "models/a.tflite")
    chain("neg", "sin", "exp", "conv_2d").save(tmp_path / "models/b.tflite")
    npu = device("NPU", ["neg", "sin"], launch_us=120)
    npu["target"]["ops"]["conv_2d"] = {"max_rank": 3, "attributes": {"stride_h": {"min": 2}}}
    (tmp_path / "npu.json").write_text(json.dumps(system(npu)))
    return Command(tmp_path)


def test_comparison_agrees_with_tac_opt(files, tac_opt):
    models, strategies = [CLASSIFIER, "models/b.tflite"], ["optimal", "host", "greedy"]
    rows = study("compare", models, config=["pixel4", "npu.json"], strategy=strategies).rows
    assert len(rows) == 12
    for row in rows:
        plan = tac_opt.plan(row.model, row.config, f"--strategy={row.strategy}")
        assert (row.total_us, row.optimal) == (plan["total_us"], plan["optimal"])
        assert row.speedup == pytest.approx(plan["baselines_us"]["host"] / plan["total_us"])


def test_a_model_that_fails_is_a_row(files, tmp_path):
    (tmp_path / "models/=0.tflite").write_text("junk")
    os.chdir("models")
    report = Command(tmp_path / "models")(
        "compare", "=0.tflite", "a.tflite", "-o", "../s.csv"
    ).stdout
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    systems = len({row["config"] for row in rows})
    assert f"{systems} plans failed" in report
    assert [bool(row["error"]) for row in rows] == [True] * systems + [False] * systems
    assert rows[0]["model"] == "'=0.tflite"


def test_progress_shows_on_a_terminal(files, tmp_path):
    os.mkfifo("late.tflite")
    reader, terminal = pty.openpty()
    command = [STUDY, "compare", "late.tflite", "--config=npu.json", "--jobs=1"]
    with subprocess.Popen(command, stderr=terminal), open("late.tflite", "wb") as pipe:
        time.sleep(0.7)
        pipe.write(chain("neg").to_bytes())
    os.close(terminal)
    assert b"] 1/1" in os.read(reader, 1000)
    os.close(reader)


def test_sweep_marks_where_the_plan_changes(files):
    path = "devices.NPU.cost_model.launch_us"
    rows = study(
        "sweep", "models/a.tflite", config="npu.json", vary=path, from_=0, to=150, steps=4
    ).rows
    assert [(row.value, row.total_us, row.ops_moved) for row in rows] == [
        (0, 106, None),
        (50, 206, None),
        (100, 300, 2),
        (150, 300, None),
    ]


@pytest.mark.parametrize(
    ("path", "values", "totals"),
    [
        ("links.NPU-CPU.latency_us", [1, 100], [324, 400]),
        ("links.CPU-NPU.gb_per_s", [1e9, 1e-3], [324, 400]),
        ("devices.NPU.max_partitions", [0, 1], [400, 324]),
        ("devices.npu.max_partitions", [0, 1], [400, 324]),
    ],
)
def test_sweep_of_any_value(files, path, values, totals):
    rows = study("sweep", "models/b.tflite", config="npu.json", vary=path, values=values).rows
    assert [row.total_us for row in rows] == totals


def test_what_if_ranks_rules_and_picks_in_turn(files):
    result = study("what-if", "models", config="npu.json", picks=9)
    assert [(row.op, row.rule, row.gain_us) for row in result.rows] == [
        ("abs", "no rule", 175),
        ("exp", "no rule", 99),
        ("conv_2d", "max_rank", 0),
    ]
    assert [row["op"] for row in result.json["picks"]] == ["abs", "exp"]
    assert "from 624.0 us to 350.0 us" in result.notes[0]


def test_what_if_gain_is_that_of_the_edited_config(tac_opt, tmp_path):
    loss = (
        tac_opt.plan(CLASSIFIER, NO_STRIDES)["total_us"]
        - tac_opt.plan(CLASSIFIER, "pixel4")["total_us"]
    )
    [best, *_] = study("what-if", CLASSIFIER, config=tmp_path / "config.json", device="dsp").rows
    assert (best.op, best.rule, best.gain_us) == ("conv_2d", "stride_h", pytest.approx(loss))


def test_a_gained_op_keeps_the_devices_types_and_no_other_default(files, tmp_path):
    def gain(**defaults):
        npu = device("NPU", [])
        npu["target"]["defaults"] = defaults
        (tmp_path / "bare.json").write_text(json.dumps(system(npu)))
        chain("exp", "exp").save(tmp_path / "c.tflite")
        return study("what-if", "c.tflite", config="bare.json").rows[0].gain_us

    assert (gain(max_rank=1), gain(types=["i8"])) == (196, 0)


@pytest.mark.parametrize(
    "arguments",
    [
        ["compare"],
        ["what-if"],
        ["robustness"],
        ["sweep", "--vary=devices.NPU.cost_model.launch_us", "--values=1,2"],
    ],
)
def test_study_in_which_every_model_fails(files, arguments):
    assert "no.tflite" in files.fails(*arguments, "no.tflite", "--config=npu.json", "-o", "s.json")


def test_study_in_which_some_model_fails(files):
    assert "1 plan failed" in files("compare", "no.tflite", "models", "--config=npu.json").stdout


def test_robustness_is_seeded_and_finds_the_close_call(files, tmp_path):
    chain("neg", "abs", *["sin"] * 9).save(tmp_path / "c.tflite")

    def run(**flags):
        return study("robustness", "c.tflite", config="npu.json", **flags).json

    assert run(percent=0)["rows"][0]["worst_regret"] == 0
    result = run(percent=30, jobs=1)
    assert result == run(percent=30, jobs=3) != run(percent=30, seed=1)
    [row], [fragile] = result["rows"], result["fragile"]
    assert 0 < row["mean_regret"] < row["p95_regret"] <= row["worst_regret"] < 0.2
    assert (fragile["name"], fragile["device"], fragile["rather"]) == ("neg0", "CPU", "NPU")
    assert fragile["moved"] == pytest.approx(1 - row["still_best"])


def test_diff(files, tac_opt):
    tac_opt("models/b.tflite", "--config=npu.json", "--strategy=host", "--report=host.json")
    tac_opt("models/b.tflite", "--config=npu.json", "--report=best.json")
    result = study("diff", ["host.json", "best.json"])
    assert [(row.name, row.change, row.after, row.change_us) for row in result.rows] == [
        (name, "moved", f"f32 {name[:3]} on NPU", -99) for name in ("neg0", "sin1")
    ]
    assert sum(row["change_us"] for row in result.json["totals"]) == -76
    assert study("diff", ["best.json", "best.json"]).rows == []


SWEEP = ["sweep", "models", "--config=npu.json"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare"], "no model is given"),
        (["compare", "."], "it holds no .tflite file"),
        (["compare", "models", "--config=pixel5"], "did you mean 'pixel4'"),
        (["compare", "models", "--strategy=best"], "unknown strategy"),
        (["compare", "models", "-o", "s.txt"], "the extension picks"),
        (["compare", "models", "--config=npu.json", "-o", "npu.json"], "also an input"),
        (["compare", "models", "-o", "missing/s.json"], "missing/s.json"),
        (["what-if", "models"], "give one --config"),
        (["what-if", "models", "--config=npu.json", "--device=GPU"], "unknown device"),
        (["robustness", "models", "--config=npu.json", "--percent=101"], "from 0 to 100"),
        (["diff", "npu.json", "npu.json"], "this is not a plan"),
        ([*SWEEP, "--vary=host"], "either --values or --from"),
        ([*SWEEP, "--vary=host", "--values=1"], "not a number"),
        ([*SWEEP, "--vary=devices.NUP.max_partitions", "--values=1"], "valid: CPU, NPU"),
        ([*SWEEP, "--vary=devices.NPU.max_partition", "--values=1"], "mean 'max_partitions'"),
        ([*SWEEP, "--vary=links.CPU-NPU.gb_per_s", "--values=-1"], "links[0].gb_per_s"),
    ],
)
def test_bad_arguments(files, arguments, message):
    assert message.lower() in files.fails(*arguments).lower()


def test_compile_from_python(files, tmp_path):
    plan = package.compile("models/b.tflite", "npu.json", "out.tflite", explain=["exp2"])
    assert (plan.total_us, plan.optimal, plan.baselines_us["host"]) == (324, True, 400)
    assert [op.device for op in plan.subgraphs[0]] == ["NPU", "NPU", "CPU", "CPU"]
    assert (plan.fallbacks[0].op, plan.fallbacks[0].gain_us) == ("exp", 99)
    assert "root cause" in plan.explanation
    assert (tmp_path / "out.tflite").exists()
    with pytest.raises(TacError, match="did you mean 'pixel4'"):
        package.compile("models/b.tflite", "pixel5")
