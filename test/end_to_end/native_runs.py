"""Runs an --emit-devices folder with tac-run, and with the Python runner to compare."""

import json
import re
import subprocess

import numpy as np
from conftest import TAC_OPT, Compiler

from tac_opt.litert import LIBRARY
from tac_opt.runtimes.program import Interpreters, open_schedule

TAC_RUN = TAC_OPT.with_name("tac-run")


class Native(Compiler):
    """Runs tac-run in a folder of its own."""

    def attempt(self, *arguments, litert=LIBRARY, **options):
        command = [TAC_RUN, *map(str, arguments), *[f"--litert={litert}"] * bool(litert)]
        return subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=300,
            **options,
        )

    def fails(self, *arguments):
        message = super().fails(*arguments)
        assert message.count("\n") == 1, message
        return message

    def input_flags(self, inputs):
        for position, value in enumerate(inputs.values()):
            np.save(self.folder / f"input{position}.npy", value)
        return [f"--input={name}=input{position}.npy" for position, name in enumerate(inputs)]

    def outputs(self, inputs, *flags, folder="out", **options):
        """Returns the last frame's outputs, by the stems of their files."""
        self(folder, *self.input_flags(inputs), "--output=results", *flags, **options)
        files = sorted((self.folder / "results").iterdir())
        results = {file.stem: np.load(file) for file in files}
        for file in files:
            file.unlink()
        return results


def entries_of(folder):
    return json.loads((folder / "schedule.json").read_text())["entries"]


def names_of(entry, side):
    """Maps the source's names of an entry's "inputs" or "outputs" to their wires."""
    named = entry.get(f"signature_{side}", {})
    return named | {wire: wire for wire in entry[side] if wire not in named.values()}


def python_outputs(folder, entry, inputs, kernels="xnnpack", frames=1):
    """Returns what `Native.outputs` must, from LiteRT's interpreter."""
    steps = open_schedule(folder).sequences[entry["signature"]].steps
    interpreters = Interpreters(kernels)
    for _ in range(frames):
        wires = {wire: inputs[name] for name, wire in names_of(entry, "inputs").items()}
        for step in steps:
            results = interpreters.call(step, [wires[wire] for wire in step.inputs])
            wires |= zip(step.outputs, results, strict=True)
    return {
        re.sub(r"[^A-Za-z0-9.-]", "_", name[:200]): wires[wire]
        for name, wire in names_of(entry, "outputs").items()
    }


def assert_same_bits(actual, expected):
    assert actual.keys() == expected.keys()
    for name, value in expected.items():
        if value.dtype.kind in "OS":
            assert actual[name].tolist() == value.tolist(), name
        else:
            assert (actual[name].dtype, actual[name].shape) == (value.dtype, value.shape), name
            assert actual[name].tobytes() == value.tobytes(), name
