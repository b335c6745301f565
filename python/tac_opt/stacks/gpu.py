"""LiteRT's GPU accelerator, on any Vulkan driver."""

import re
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from ai_edge_litert import compiled_model

from tac_opt.model_builder import Model
from tac_opt.stacks.compiled_model import captured_log, compiled_runner, environment_with
from tac_opt.stacks.stack import RefusalError, Runner, Stack
from tac_opt.support.errors import TacError, one_line

#: Debian's software driver. It computes in f32 only.
_SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")
_REASON = re.compile(r"^(?!ERROR|INFO|WARNING)[A-Z_0-9]+: (.*)|^ERROR: (?:TfLite|Failed to)(.*)")


class Gpu(Stack):
    options: ClassVar[Mapping[str, str | None]] = {"precision": "f32"}
    target_keys: ClassVar[Mapping[str, Any]] = {"float_precision": "f16"}
    device = "GPU"

    @classmethod
    def launcher(cls) -> tuple[Path | None, dict[str, str]]:
        # The loader ignores this if the user names a driver in VK_ICD_FILENAMES.
        return None, {"VK_ADD_DRIVER_FILES": str(_SWIFTSHADER)} if _SWIFTSHADER.exists() else {}

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        if settings["precision"] not in ("f16", "f32"):
            raise TacError(f"gpu: its precision is '{settings['precision']}'; give f16 or f32")
        self._environment = environment_with()
        model = Model()
        model.main.returns(model.main.op("abs", model.main.input([1, 4])))
        try:
            self.compile(model.save(Path(tempfile.mkdtemp(), "abs.tflite")))
        except RefusalError as error:
            raise TacError(
                "gpu: LiteRT's GPU accelerator finds no Vulkan driver that it can use; on Debian, "
                "get one in software with: apt-get install libvulkan1 chromium-common"
            ) from error

    def version(self) -> str:
        return f"the GPU accelerator of ai-edge-litert {version('ai-edge-litert')}, on WebGPU"

    def compile(self, model: Path) -> Runner:
        # With the GPU as the only accelerator, LiteRT fails instead of falling back to the CPU.
        options = compiled_model.Options(
            compiled_model.HardwareAccelerator.GPU,
            gpu_options=compiled_model.GpuOptions(enforce_f32=self.settings["precision"] == "f32"),
        )
        try:
            with captured_log() as log:
                return compiled_runner(model, self._environment, options)
        except RuntimeError as error:
            reasons = (found[1] or found[0][7:] for line in log if (found := _REASON.match(line)))
            # LiteRT's own message starts with the places in its source that it passed through.
            raise RefusalError(one_line(next(reasons, str(error).rpartition("└")[2]))) from error
