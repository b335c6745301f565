"""How `tune` chooses floors, margins and sample counts, and what it does with measured times."""

import json
import math

import numpy as np
import pytest
from tuned_models import SYSTEM, write_rotations

from tac_opt import Point, TacError, tune
from tac_opt.profiling.system import describe_machine
from tac_opt.tuning import accuracy, budget, split, spool, trials
from tac_opt.tuning.accuracy import Evaluator, snr_of_cut_run, snr_with_margin
from tac_opt.tuning.bracket import Bracket
from tac_opt.tuning.results import Goal
from tac_opt.tuning.timing import Speed, Timer, speed_of
from tac_opt.verification.snr import Snr


@pytest.fixture
def files(tmp_path):
    return write_rotations(tmp_path)


def mark_as_profiled(config, processor=None):
    [cpu] = SYSTEM["devices"]
    record = {"processor": processor or describe_machine()["processor"]}
    cpu = cpu | {"runtime": {"kernels": "xnnpack", "threads": 1}}
    cpu["cost_model"] = cpu["cost_model"] | {"profile": record}
    config.write_text(json.dumps(SYSTEM | {"devices": [cpu]}))


def snrs_of(*errors):
    samples = [Snr() for _ in errors]
    for sample, error in zip(samples, errors, strict=True):
        sample.add(np.ones(1), np.array([1 + error]))
    return samples


def calls_of(monkeypatch, owner, name):
    """Returns a list that gets the arguments of each call."""
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


@pytest.mark.parametrize("gap", [-6, 0, 1, 4, 15])
def test_the_second_floor_corrects_for_the_gap(gap):
    bracket, floors = Bracket(Goal("latency", 20, None)), []
    while (floor := bracket.next_floor()) is not None:
        floors.append(floor)
        bracket.add(floor, Point(10 * floor, floor - gap, None, 1, expected_snr_db=floor))
    assert 0 <= floors[1] - gap - 20 <= 1
    assert 0 <= bracket.passed - gap - 20 <= 0.5
    assert len(floors) <= 5


def test_the_search_ends_soon_if_every_floor_gives_one_plan():
    bracket, count = Bracket(Goal("latency", 20, None)), 0
    while (floor := bracket.next_floor()) is not None:
        bracket.add(floor, Point(10, 30, None, 1, expected_snr_db=31))
        count += 1
    assert count <= 3


def test_the_margin_follows_the_spread_and_the_number_of_samples():
    def margin(*errors):
        return snr_with_margin(snrs_of(*errors))[1]

    assert margin(0, 0) == 0
    assert margin(*[0.1] * 16) < margin(*[0.05, 0.15] * 8) < margin(*[0.05, 0.15] * 2)
    assert margin(*[0.1] * 16) < margin(0.1, 0.1) < margin(0.1)


def test_no_plan_is_measured_twice_and_the_best_is_not_compiled_again(files, tmp_path, monkeypatch):
    scored = calls_of(monkeypatch, Evaluator, "score")
    compiled = calls_of(monkeypatch, trials, "compile_model")
    result = tune(*files, tmp_path / "o.tflite", min_snr_db=30)
    assert len(scored) == result.plans_measured < len(compiled) <= 13
    assert not any("o.tflite" in str(arguments) for arguments in compiled)


def test_without_time_it_solves_once_and_says_so(files, monkeypatch):
    monkeypatch.setattr(budget, "_PLANNED_SHARE", 0)
    compiled = calls_of(monkeypatch, trials, "compile_model")
    result = tune(*files, min_snr_db=30)
    assert sum("--precision=auto" in arguments for arguments in compiled) == 1
    assert result.ran_out_of_time and result.chosen.snr_db >= 30


def test_a_slow_model_takes_fewer_samples(files, monkeypatch):
    monkeypatch.setattr(split, "run_seconds", lambda *_: 1)
    monkeypatch.setattr(spool, "_MAX_BYTES_IN_MEMORY", 100)
    model, _, config = files
    samples, labels = np.random.default_rng(0).uniform(-1, 1, (5000, 16)), np.zeros(5000)
    unread = iter(samples)
    result = tune(model, unread, config, labels=labels)
    assert (result.calibration_samples, result.held_out_samples) == (100, 32)
    assert len(list(unread)) > 4700
    with pytest.raises(TacError, match="4999 labels for 5000 samples"):
        tune(model, samples, config, labels=labels[1:])


def test_slow_kernels_are_compared_on_fewer_samples(files, monkeypatch):
    whole = tune(*files, min_snr_db=30)
    monkeypatch.setattr("tac_opt.tuning.tune.HELD_OUT_SHARE", 0)
    cut_runs = calls_of(monkeypatch, accuracy, "snr_of_cut_run")
    result = tune(*files, min_snr_db=30, max_top1_drop=100)
    assert {(len(cut), len(complete)) for cut, complete in cut_runs} == {(1, 64)}
    assert result.chosen.snr_db == pytest.approx(whole.chosen.snr_db, abs=1)


def test_a_cut_run_keeps_its_distance_from_the_complete_one():
    complete = snrs_of(0.01, 0.1, 0.1)
    decibels, margin = snr_with_margin(complete)
    assert snr_of_cut_run(snrs_of(0.1), complete) == pytest.approx((decibels - 20, margin))
    assert snr_of_cut_run(snrs_of(math.nan), complete)[0] == -math.inf


def test_only_a_profile_of_this_processor_times_the_plans(files):
    mark_as_profiled(files[2], "another processor")
    assert tune(*files).source_measured_us is None
    mark_as_profiled(files[2])
    result = tune(*files)
    assert all(point.measured_us > 0 for point in result.frontier)
    assert result.chosen.measured_us <= result.source_measured_us


@pytest.mark.parametrize("speed", [Speed(1.5, False), Speed(0.98, False)])
def test_the_source_stays_unless_a_plan_is_clearly_no_slower(files, monkeypatch, speed):
    mark_as_profiled(files[2])
    monkeypatch.setattr(Timer, "compare", lambda *_: speed)
    result = tune(*files, min_snr_db=5)
    assert (result.chosen.quantized_ops, result.chosen.snr_db) == (0, math.inf)
    assert "--rewrites=off" in result.flags


def test_measured_times_overrule_the_costs(files, monkeypatch):
    mark_as_profiled(files[2])
    compiled = calls_of(monkeypatch, trials, "compile_model")

    def compare(*_):
        return Speed(0.5 if "--quantize=dynamic" in compiled[-1] else 0.9, True)

    monkeypatch.setattr(Timer, "compare", compare)
    result = tune(*files, min_snr_db=5, flags=["--min-weight-elements=1"])
    assert "--quantize=dynamic" in result.flags
    assert result.chosen.measured_us == result.source_measured_us / 2


def test_of_plans_that_are_as_fast_the_most_accurate_wins(files, monkeypatch):
    mark_as_profiled(files[2])
    compiled = calls_of(monkeypatch, trials, "compile_model")

    def compare(*_):
        is_dynamic = "--quantize=dynamic" in compiled[-1]
        is_first = "--precision=auto" in compiled[-1] and "--min-snr=7" in compiled[-1]
        return Speed(0.5 if is_first else 0.505 if is_dynamic else 0.9, True)

    monkeypatch.setattr(Timer, "compare", compare)
    result = tune(*files, min_snr_db=5, flags=["--min-weight-elements=1"])
    assert result.frontier[1] == result.chosen
    assert result.frontier[0].snr_db < result.chosen.snr_db


def test_a_few_slow_turns_do_not_hide_a_gain_and_a_tie_is_no_gain():
    assert speed_of([0.8] * 8 + [5]) == Speed(0.8, True)
    assert not speed_of([0.97] * 6 + [1.03] * 3).is_clearly_no_slower
