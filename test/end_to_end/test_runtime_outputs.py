"""However tac-runtime ends, it gives one message and leaves earlier files whole."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from graphs import chain, loop
from runtime_command import ENVIRONMENT, Runtime, without_notices
from systems import device, system

import tac_opt as package

WRITERS = [
    "calibrate m.tflite data -o {}",
    "verify m.tflite out data --json={}",
    "profile m.tflite --import=p.csv --data=data -o {}",
    "run out data --runs=1 --json={}",
    "run out data --runs=1 --trace={}",
    "tune m.tflite data --config=config.json --min-snr=1 --json={}",
    "tune m.tflite data --config=config.json --min-snr=1 --save-calibration={}",
]
ENDLESS = ["run", "out", "--runs=1000000000", "--json=old.json"]


def emit(tac_opt, model):
    path = model.save(tac_opt.folder / "m.tflite")
    tac_opt.plan(path, system(device("NPU", ["neg"])), "--emit-devices=out")


@pytest.fixture
def runtime(tac_opt, tmp_path):
    emit(tac_opt, chain("abs", "neg", side=1))
    (tmp_path / "data").mkdir()
    np.save(tmp_path / "data/a.npy", np.ones((2, 8)))
    (tmp_path / "p.csv").write_text("index,us\n0,1")
    (tmp_path / "old.json").write_text("earlier")
    return Runtime(tmp_path)


def with_room_for(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_version(tmp_path):
    assert Runtime(tmp_path)("--version").stdout == f"tac-runtime {package.__version__}\n"


def test_a_name_that_the_locale_lacks(tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PYTHONIOENCODING", "ascii")
    chain("neg").save(tmp_path / "é.tflite")
    assert "\\xe9.tflite against" in Runtime(tmp_path)("verify", "é.tflite", "é.tflite").stdout


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk(runtime, command):
    before = runtime.contents()
    result = runtime.attempt(*command.format("old.json").split(), **with_room_for(50))
    [message] = without_notices(result.stderr)
    assert (result.returncode, runtime.contents()) == (1, before)
    assert ".json: " in message and "File too large" in message


def test_one_output_is_not_replaced_if_the_other_fails(runtime):
    message = runtime.fails("run", "out", "--runs=1", "--trace=old.json", "--json=/dev/full")
    assert "/dev/full: cannot write it" in message


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_links_to_a_sample(runtime, tmp_path, command):
    (tmp_path / "link.json").symlink_to("data/a.npy")
    assert "this is also an input" in runtime.fails(*command.format("link.json").split())


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("out/NPU.tflite", "this is also an input"),
        ("out/schedule.json", "this is also an input"),
        ("hard.json", "this is also an input"),
        ("new/", "this is a folder"),
        ("old.json/x", "cannot write it: Not a directory"),
        pytest.param("x" * 300, "cannot write it: File name too long", id="long"),
    ],
)
def test_bad_outputs(runtime, tmp_path, output, message):
    (tmp_path / "hard.json").hardlink_to(tmp_path / "m.tflite")
    assert message in runtime.fails("verify", "m.tflite", "out", f"--json={output}")


def test_a_replaced_file_keeps_its_mode(runtime, tmp_path):
    (tmp_path / "old.json").chmod(0o600)
    runtime("calibrate", "m.tflite", "data", "-o", "old.json")
    assert (tmp_path / "old.json").read_text().startswith('{"version": 1')
    assert (tmp_path / "old.json").stat().st_mode & 0o777 == 0o600


def test_an_interrupt_during_the_imports(runtime):
    def has_begun(scratch):
        return any(Path(scratch).glob("tac-*"))

    runtime.is_interrupted(*ENDLESS, until=has_begun, after_seconds=0)


def test_an_interrupt_inside_the_interpreter(runtime, tac_opt):
    endless = loop()
    # The counter is added to nothing.
    step = endless.root.subgraphs[2].tensors[2]
    endless.root.buffers[step.buffer].data = np.zeros(4, np.uint8)
    emit(tac_opt, endless)
    runtime.is_interrupted(*ENDLESS, after_seconds=0.5)


MISHANDLED_INTERRUPT = """
import signal, sys, time
from tac_opt.cli import run, supervisor

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def dropped(options):
    Finalized()
    time.sleep(30)

def converted(options):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise TypeError("incompatible function arguments") from None

signal.signal(signal.SIGINT, signal.SIG_DFL)
run.run = globals()[sys.argv[1]]
sys.exit(supervisor.main(["run", "out"]))
"""


@pytest.mark.parametrize("how", ["dropped", "converted"])
def test_an_interrupt_that_a_library_mishandles(how):
    command = [sys.executable, "-c", MISHANDLED_INTERRUPT, how]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, "error: interrupted; no file was written\n")


def test_a_kill_ends_the_work_too(runtime, tmp_path):
    with runtime.started(*ENDLESS) as (process, _):
        process.kill()
        # The pipe closes only when the worker has gone.
        process.communicate(timeout=60)
    assert (tmp_path / "old.json").read_text() == "earlier"


def test_a_suspended_worker_goes_on_when_it_is_resumed(runtime):
    with runtime.started("run", "out", "--json=new.json") as (process, _):
        worker = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        os.kill(worker, signal.SIGSTOP)
        time.sleep(0.1)
        os.kill(worker, signal.SIGCONT)
        message = process.communicate(timeout=60)[1]
    assert (process.returncode, without_notices(message)) == (0, [])


def test_the_worker_reads_standard_input(runtime):
    flags = "profile", "m.tflite", "--import=/dev/stdin", "-o", "c.json"
    assert "1 measurements" in runtime(*flags, input="index,us\n0,1").stderr


def test_a_crash_of_the_runtime_gets_a_message(runtime, tmp_path):
    with runtime.started(*ENDLESS) as (process, scratch):
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(worker), signal.SIGSEGV)
        [message] = without_notices(process.communicate(timeout=60)[1])
        assert os.listdir(scratch) == []
    assert process.returncode == 1
    assert "LiteRT crashed (Segmentation fault)" in message
    assert (tmp_path / "old.json").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("calibrate m.tflite data -o a.json -o b.json", "-o is given twice, as a.json and b.json"),
        ("calibrate m.tflite data -o a.json --samples=1 --samples 2", "--samples is given twice"),
        ("verify m.tflite out --seed=0 --seed=1", "--seed is given twice, as 0 and 1"),
        ("verify m.tflite out --kernels=xnnpack --kernels=reference", "--kernels is given twice"),
        ("run out --runs=1 --runs=2", "--runs is given twice"),
        ("profile -o a.json --passes=1 --passes=2", "--passes is given twice"),
        (
            "tune m.tflite data --config=pixel4 --config=coral --min-snr=1",
            "--config is given twice",
        ),
    ],
)
def test_a_flag_with_two_values(runtime, arguments, message):
    assert message in runtime.fails(*arguments.split())


def test_a_flag_may_repeat_its_value(runtime):
    flags = ["--min-snr=5", "--min-snr=5.0", "--samples=3", "--samples", "3"]
    assert "on 3 random samples" in runtime("verify", "m.tflite", "out", *flags).stdout
