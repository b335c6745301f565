"""Intel's OpenVINO plugin for LiteRT, which also runs models, on OpenVINO's CPU device."""

import os
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from ai_edge_litert import compiled_model

from tac_opt.runtimes.model import Model
from tac_opt.stacks.compiled_model import compiled_runner, environment_with
from tac_opt.stacks.plugin import LITERT, VendorPlugin
from tac_opt.stacks.stack import Runner
from tac_opt.support.errors import TacError

# Later releases compile but do not execute, so these have an environment of their own.
_LITERT, _OPENVINO = "ai-edge-litert==2.3.0", "openvino==2026.3.1"
_VENDOR = LITERT / "vendors/intel_openvino"


class OpenVino(VendorPlugin):
    options: ClassVar[Mapping[str, str | None]] = {"soc_model": "PTL"}
    target_keys: ClassVar[Mapping[str, Any]] = {"float_precision": "f16"}

    @classmethod
    def launcher(cls) -> tuple[Path | None, dict[str, str]]:
        folder = Path(os.environ.get("TAC_OPENVINO") or Path(sys.prefix, "openvino")).absolute()
        libraries = next(folder.glob("lib/python*/site-packages/openvino/libs"), None)
        if libraries is None:
            # Without --no-deps, pip would add OpenVINO's telemetry.
            raise TacError(
                f"openvino: it is not installed in {folder}; set TAC_OPENVINO to its environment, "
                f"or run: python3 -m venv {folder} && {folder}/bin/pip install {_LITERT} "
                f"&& {folder}/bin/pip install --no-deps {_OPENVINO}"
            )
        paths = filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
        # LiteRT loads a compiled program without its precision hint, and OpenVINO then computes in
        # bf16 on any processor that has it. This limit hides those instructions.
        limit = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_VNNI"}
        return folder / "bin/python", {"LD_LIBRARY_PATH": ":".join(paths), **limit}

    def __init__(self, settings: Mapping[str, str]) -> None:
        library = _VENDOR / "compiler/libLiteRtCompilerPlugin_IntelOpenvino.so"
        super().__init__({**settings, "library": str(library), "soc_manufacturer": "IntelOpenVINO"})
        self._environment = environment_with(_VENDOR / "dispatch")

    def version(self) -> str:
        return (
            f"OpenVINO {version('openvino')} on its CPU device, through the plugin of "
            f"ai-edge-litert {version('ai-edge-litert')}"
        )

    def flags(self, partitions: int) -> dict[str, str]:
        return super().flags(partitions) | {
            "intel_openvino_graph_backends": ";".join(f"{n}:cpu" for n in range(partitions)),
            "intel_openvino_configs_map": "INFERENCE_PRECISION_HINT=f32",
        }

    def runner_for(self, compiled: Model) -> Runner:
        # Only OpenVINO can run a compiled program, so nothing falls back to the CPU here.
        accelerators = compiled_model.HardwareAccelerator
        options = compiled_model.Options(accelerators.NPU | accelerators.CPU)
        return compiled_runner(compiled.path, self._environment, options)
