"""Checks and writes the files that tuning makes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tac_opt.calibration.calibrate import STATISTICS_SUFFIX
from tac_opt.compiler.executables import compile_model
from tac_opt.compiler.indirect_inputs import files_in_flags, files_of_config
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import Data, files_of_samples
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike, atomic_output, check_output, is_special, write_scratch
from tac_opt.tuning.flags import overlays_in
from tac_opt.tuning.results import Tuning, frontier_text
from tac_opt.tuning.trials import Compiler

DEFAULT_CONFIG = "litert-cpu"
_CHUNK_BYTES = 8 << 20


def inputs_of(
    model: PathLike, data: Data, config: PathLike, labels: object, flags: Sequence[str]
) -> list[object]:
    """Lists every file that tuning reads."""
    read = [file for file in files_in_flags(flags) if file not in overlays_in(flags)]
    return [model, data, *files_of_samples(data), labels, *files_of_config(config), *read]


@dataclass(frozen=True)
class Outputs:
    model: PathLike | None
    devices: PathLike | None
    report: PathLike | None
    calibration: PathLike | None
    overlays: Sequence[str]

    def paths(self) -> list[PathLike]:
        """Lists what no other output may replace."""
        return [*self._folder_paths(), *self._files()]

    def check(self, inputs: Sequence[object]) -> None:
        """Fails if one cannot be written, or is an input or another output.

        tac-opt checks its outputs too, but late, and it knows only some of the inputs.
        """
        if self.devices:
            if os.path.lexists(self.devices) and not os.path.isdir(self.devices):
                raise TacError(f"{self.devices}: this is a file; name a folder")
            for pattern in ("*.tflite", "schedule.json"):
                for file in Path(self.devices).glob(pattern):
                    check_output(file, *inputs)
        others = [*inputs, *self._folder_paths()]
        for path in self._files():
            check_output(path, *others)
            others.append(path)

    def check_formats(self, source: Model, scratch: Path) -> None:
        """Lets tac-opt refuse an extension before the long work."""
        named = {"-o": None if self._is_flatbuffer() else self.model, "--report": self.report}
        flags = [f"{f}={scratch / ('x' + Path(p).suffix)}" for f, p in named.items() if p]
        if flags:
            compile_model(source.path, f"--config={DEFAULT_CONFIG}", "--rewrites=off", *flags)

    def need_compiler(self, source: Model) -> bool:
        """Whether they are more than a copy of the trial's model."""
        is_copy = self._is_flatbuffer() and not source.external_files
        return bool(self.devices or self.report or self.overlays or (self.model and not is_copy))

    def write(self, compiler: Compiler, result: Tuning, trial_model: Path, scratch: Path) -> None:
        if not self.need_compiler(compiler.source):
            with atomic_output(self.model) as write, trial_model.open("rb") as stream:
                if write:
                    write(iter(partial(stream.read, _CHUNK_BYTES), b""))
            return
        named = {"-o": self.model, "--emit-devices": self.devices, "--report": self.report}
        if self.report:
            text = frontier_text(result)
            named["--frontier"] = write_scratch(scratch / "frontier.json", text.encode())
        flags = [f"{flag}={path}" for flag, path in named.items() if path]
        compiler.build(result.flags, *flags, *(f"--overlay={path}" for path in self.overlays))

    def _is_flatbuffer(self) -> bool:
        return self.model is not None and Path(self.model).suffix == ".tflite"

    def _folder_paths(self) -> list[PathLike]:
        return [self.devices, Path(self.devices, "schedule.json")] if self.devices else []

    def _files(self) -> list[PathLike]:
        files = [self.model, self.report, *self.overlays, self.calibration]
        if self.calibration and not is_special(Path(self.calibration)):
            files.append(f"{self.calibration}{STATISTICS_SUFFIX}")
        return [file for file in files if file]
