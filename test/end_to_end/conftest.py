import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TAC_OPT = Path(os.environ.get("TAC_OPT", ROOT / "build/bin/tac-opt"))
EXAMPLE = ROOT / "examples/classifier_int8.tflite"
OUTPUTS = ["-o", "placed.tflite", "--emit-devices=new/out", "--report=plan.json"]


# The package looks for the executables there.
os.environ["PATH"] = f"{TAC_OPT.parent}{os.pathsep}{os.environ['PATH']}"


class Compiler:
    """Runs tac-opt in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def attempt(self, *arguments, **options):
        command = [TAC_OPT, *map(str, arguments)]
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("timeout", 300)
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, **options
        )

    def __call__(self, *arguments, **options):
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    def fails(self, *arguments):
        """The one message of a run that must fail and leave its folder as it was."""
        before = self.contents()
        result = self.attempt(*arguments)
        assert result.returncode == 1, result.stderr
        assert result.stderr.count("error:") == 1, result.stderr
        assert self.contents() == before
        return result.stderr

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def config(self, system):
        (self.folder / "config.json").write_text(json.dumps(system))
        return "--config=config.json"

    def plan(self, model, system, *arguments):
        """Also writes placed.tflite."""
        config = f"--config={system}" if isinstance(system, str) else self.config(system)
        self(model, config, "-o", "placed.tflite", "--report=plan.json", *arguments)
        return json.loads((self.folder / "plan.json").read_text())


def translate(*arguments, status=0, **options):
    command = [TAC_OPT.with_name("tac-translate"), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, check=False, timeout=60, **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture
def tac_opt(tmp_path):
    return Compiler(tmp_path)


@pytest.fixture
def refusal(tac_opt, tmp_path):
    """The message for a model of these bytes."""

    def run(data):
        (tmp_path / "model.tflite").write_bytes(data)
        (tmp_path / "placed.tflite").write_text("from an earlier run")
        message = tac_opt.fails("model.tflite", "--config=pixel4", *OUTPUTS)
        assert message.startswith("tac-opt: error: model.tflite: ")
        assert message.count("\n") == 1
        return message

    return run
