"""Whatever stops a run, earlier files stay whole, and a folder of device models stays one set."""

import itertools
import resource
import shutil
import subprocess

import pytest
from conftest import EXAMPLE, TAC_OPT

OUTPUTS = ["-o", "placed.tflite", "--emit-devices=out", "--report=plan.json"]
EARLIER = [EXAMPLE, "--config=pixel4", *OUTPUTS]
LATER = [EXAMPLE, "--config=coral", *OUTPUTS]
CALLS = ["write", "/^rename(at)?$", "renameat2", "/^link", "/^unlink", "/^mkdir"]


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {str(path.relative_to(folder)): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if ".tac-opt-" not in name}


def device_set(files):
    return {name: data for name, data in files.items() if name.startswith("out/")}


@pytest.fixture(params=["own folder", "shared folder"])
def interrupted(request, tac_opt, tmp_path):
    """For each call that changes files, a run with a fault there: before, after, goal, result."""
    if not shutil.which("strace") or subprocess.call(["strace", "-o/dev/null", "true"]):
        pytest.skip("strace cannot trace here")

    def start_over():
        shutil.rmtree(tmp_path)
        (tmp_path / "out").mkdir(parents=True)
        if request.param == "shared folder":
            (tmp_path / "out/notes.txt").write_text("mine")
        tac_opt(*EARLIER)

    def runs(fault):
        start_over()
        before = visible(tmp_path)
        tac_opt(*LATER)
        goal = visible(tmp_path)
        assert device_set(before).keys() != device_set(goal).keys()
        faults = 0
        for call in CALLS:
            for turn in itertools.count(1):
                start_over()
                log = tmp_path.with_suffix(".log")
                inject = f"-einject={call}:{fault}:when={turn}"
                command = ["strace", f"-o{log}", f"-etrace={call}", inject, TAC_OPT, *LATER]
                result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
                last = [line for line in log.read_text().splitlines() if "(" in line][turn - 1 :]
                if not last or last[0].startswith("write(2,"):
                    break
                faults += 1
                yield before, visible(tmp_path), goal, result
        assert faults > 10

    return runs


def test_kill_at_any_moment(interrupted):
    for before, after, goal, result in interrupted("signal=KILL"):
        assert result.returncode == -9
        for name in ("placed.tflite", "plan.json", "out/notes.txt"):
            assert after.get(name) in (before.get(name), goal.get(name))
        left, sets = device_set(after), [device_set(before), device_set(goal)]
        # Beside other files, the models move one by one, while there is no schedule.
        if "out/notes.txt" in left and "out/schedule.json" not in left:
            assert any(left.items() <= whole.items() for whole in sets)
        else:
            assert left in sets


def test_interrupt_at_any_moment(interrupted, tmp_path):
    for before, after, goal, _ in interrupted("signal=TERM"):
        assert after in (before, goal)
        assert not list(tmp_path.rglob(".tac-opt-*"))


def test_full_disk_at_any_moment(interrupted):
    for before, after, goal, result in interrupted("error=ENOSPC"):
        assert (result.returncode, after) in ((1, before), (0, goal))
        assert (b"No space left" in result.stderr) == bool(result.returncode)


def test_limit_on_file_size(tac_opt):
    tac_opt(*EARLIER)
    before = tac_opt.contents()
    result = tac_opt.attempt(
        *LATER, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert (result.returncode, tac_opt.contents()) == (1, before)
    assert "File too large" in result.stderr


def test_full_standard_output():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [TAC_OPT, EXAMPLE], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 1
    assert b"standard output cannot be written" in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--quantize=int8", "-o", "model.tflite"],
        ["--quantize=int8", "-o", "link.tflite"],
        ["--config=config.json", "--report=config.json"],
        ["--config=config.json", "--report=base.json"],
    ],
)
def test_output_that_would_lose_an_input(tac_opt, tmp_path, flags):
    shutil.copy(EXAMPLE, tmp_path / "model.tflite")
    (tmp_path / "link.tflite").symlink_to("model.tflite")
    (tmp_path / "base.json").write_text('{"extends": "pixel4"}')
    tac_opt.config({"extends": "base.json"})
    assert "input" in tac_opt.fails("model.tflite", *flags)


@pytest.mark.parametrize(
    "command",
    [
        "tac-translate model.tflite -device-specs=DSP --config=config.json -o config.json",
        "tac-translate model.tflite -device-specs=DSP --config=config.json -o base.json",
        "tac-translate model.tflite -device-specs=GPU -o model.tflite",
        "tac-study compare model.tflite --config=config.json -o base.json",
        "tac-study what-if model.tflite --config=config.json -o config.json",
    ],
)
def test_other_tools_keep_their_inputs_too(tac_opt, tmp_path, command):
    shutil.copy(EXAMPLE, tmp_path / "model.tflite")
    (tmp_path / "base.json").write_text('{"extends": "pixel4"}')
    tac_opt.config({"extends": "base.json"})
    before = tac_opt.contents()
    result = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=False)
    assert (result.returncode, tac_opt.contents()) == (1, before)
    assert b"this is also an input" in result.stderr


def test_checking_outputs_does_not_use_up_a_piped_config(tmp_path):
    command = ["tac-study", "compare", EXAMPLE, "--config=/dev/stdin", "-o", "study.csv"]
    subprocess.run(command, cwd=tmp_path, input=b'{"extends": "pixel4"}', check=True)
    assert "DSP" in (tmp_path / "study.csv").read_text()


def test_all_outputs_in_one_new_folder(tac_opt, tmp_path):
    flags = ["--emit-devices=new", "-o", "new/flat.tflite", "--report=new/plan.json"]
    for _ in range(2):
        tac_opt(EXAMPLE, "--config=pixel4", *flags)
        names = {path.stem for path in (tmp_path / "new").iterdir()}
        assert names == {"CPU", "DSP", "schedule", "flat", "plan"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--overlay="], "--overlay is empty"),
        (["--report="], "--report is empty"),
        (["--print-config", "-o", "x.json"], "--print-config only prints"),
    ],
)
def test_output_that_would_not_be_written(tac_opt, flags, message):
    assert message in tac_opt.fails(EXAMPLE, "--config=pixel4", *flags)


@pytest.mark.parametrize("name", ["DSP.tflite", "schedule.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_file_of_the_user_s_in_the_way(tac_opt, tmp_path, name, after_a_run):
    (tmp_path / "out").mkdir()
    if after_a_run:
        tac_opt(*EARLIER)
    (tmp_path / "out" / name).write_text("mine")
    assert "in the way" in tac_opt.fails(*EARLIER)


def test_stale_model_that_the_user_changed_is_kept(tac_opt, tmp_path):
    tac_opt(*EARLIER)
    (tmp_path / "out/DSP.tflite").write_text("compiled by hand")
    tac_opt(*LATER)
    assert (tmp_path / "out/DSP.tflite").read_text() == "compiled by hand"


def test_output_that_is_a_folder(tac_opt, tmp_path):
    (tmp_path / "plan.json").mkdir()
    assert "not a regular file" in tac_opt.fails(*EARLIER)


def test_new_folder_has_the_usual_permissions(tac_opt, tmp_path):
    tac_opt(*EARLIER, umask=0o022)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o755
