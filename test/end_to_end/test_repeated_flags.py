"""A single-valued flag may be given twice only with the same value."""

import subprocess

import pytest
from conftest import EXAMPLE


def run(folder, command):
    words = command.replace("MODEL", str(EXAMPLE)).split()
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("tac-opt MODEL -o a.tflite -o b.tflite", "-o"),
        ("tac-opt MODEL -o=a.tflite --o b.tflite", "-o"),
        ("tac-opt MODEL -config pixel4 --config=coral", "--config"),
        ("tac-opt MODEL --quantize=fp16 --quantize dynamic", "--quantize"),
        ("tac-opt MODEL --config=pixel4 --rewrites=on --rewrites=on -rewrites=off", "--rewrites"),
        ("tac-opt MODEL --config=pixel4 --work-limit=1 --work-limit=2", "--work-limit"),
        ("tac-opt MODEL --config=pixel4 --emit-devices=1 --emit-devices=1.0", "--emit-devices"),
        ("tac-opt MODEL --per-tensor --per-tensor=false", "--per-tensor"),
        ("tac-opt MODEL --config=coral @flags", "--config"),
        ("tac-study compare MODEL --rows=1 --rows 2", "--rows"),
        ("tac-study robustness MODEL --config=coral --percent=5 --percent=6", "--percent"),
        ("tac-translate MODEL -device-specs=GPU -o a.tflite -o b.tflite", "-o"),
    ],
)
def test_different_values(tmp_path, command, flag):
    (tmp_path / "flags").write_text("--config=pixel4")
    result = run(tmp_path, command)
    assert result.returncode == 1
    assert f"error: {flag} is given twice" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["flags"]


@pytest.mark.parametrize(
    "command",
    [
        "tac-opt MODEL -o out.tflite -o=out.tflite --config pixel4 -config=pixel4",
        "tac-opt MODEL -o out.tflite --config=pixel4 --composites --composites=true",
        "tac-opt MODEL -o out.tflite --config=pixel4 --work-limit=16 --work-limit=0x10",
        "tac-opt MODEL -o out.tflite --config=pixel4 --report=a.json --report=b.json",
        "tac-study robustness MODEL --config=coral --percent=5 --percent=5.0 -o out.csv -o b.json",
        "tac-translate MODEL -device-specs=GPU -device-specs=NNAPI -o out.tflite -o out.tflite",
    ],
)
def test_same_value_or_repeatable_flag(tmp_path, command):
    result = run(tmp_path, command)
    assert result.returncode == 0, result.stderr
    assert list(tmp_path.glob("out.*"))
