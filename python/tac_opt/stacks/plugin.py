"""A vendor's compiler plugin for LiteRT, driven through LiteRT's own `apply_plugin_main`."""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

import ai_edge_litert

from tac_opt.model_builder import Model as ModelBuilder
from tac_opt.model_builder import table
from tac_opt.runtimes.model import Graph, Model, Op
from tac_opt.runtimes.submodel import weight_decoders
from tac_opt.stacks.stack import RefusalError, Runner, Stack
from tac_opt.support.errors import TacError, one_line

LITERT = Path(ai_edge_litert.__file__).parent
NPU_CALL, CPU_CALL = "odml.npu_call", "odml.cpu_call"
_FAILURE = re.compile(r"^ERROR|[Ff]ailed|Unknown")
_PLACES = re.compile(r"( at: .* with error: )?(ERROR|WARNING): (\[.*?\] ?)?")


def composite_name(op: Op) -> str | None:
    is_composite = op.kind == "stablehlo_composite" and op.options is not None
    return (op.options.name or b"").decode(errors="replace") if is_composite else None


class VendorPlugin(Stack):
    """It only compiles, since running takes the vendor's chip."""

    options: ClassVar[Mapping[str, str | None]] = {"soc_manufacturer": None, "soc_model": None}

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._folder = Path(tempfile.mkdtemp())
        self._library = Path(settings["library"])
        # A plugin finds its libraries from its own folder, but the tool loads every plugin there.
        self._plugins = self._library.parent
        if list(self._plugins.rglob("libLiteRtCompilerPlugin*")) != [self._library]:
            self._plugins = self._folder
            (self._folder / "libLiteRtCompilerPlugin_Vendor.so").symlink_to(self._library)
        try:
            self._apply(_simplest_model().save(self._folder / "add.tflite"), "partition")
        except RefusalError as error:
            raise TacError(
                f"{self._library}: LiteRT cannot use this plugin: {error}. Check soc_manufacturer "
                "and soc_model, and put the libraries of the vendor's SDK on LD_LIBRARY_PATH"
            ) from error

    def version(self) -> str:
        chip = f"{self.settings['soc_manufacturer']} {self.settings['soc_model']}"
        return f"{self._library.name} for {chip}, under ai-edge-litert {version('ai-edge-litert')}"

    def compile(self, model: Path) -> Runner | None:
        source = Model(model, trusted=True)
        compiled = self._apply(model, "apply", sum(len(graph.ops) for graph in source.graphs))
        if left := _ops_left_in(compiled):
            raise RefusalError(f"the plugin does not select {', '.join(left)}")
        return self.runner_for(compiled)

    def compile_calls(self, model: Path) -> Runner | None:
        source = Model(model, trusted=True)
        calls = sum(composite_name(op) == NPU_CALL for graph in source.graphs for op in graph.ops)
        compiled = self._apply(model, "apply", calls)
        programs = sum(_is_dispatch(compiled, op) for graph in compiled.graphs for op in graph.ops)
        if programs != calls:
            raise RefusalError(
                f"the plugin made {programs} programs for {calls} planned partitions"
            )
        if difference := _ops_left_in(compiled) - _host_ops_of(source):
            raise RefusalError(f"the plugin leaves {', '.join(difference)} on the CPU")
        if difference := _host_ops_of(source) - _ops_left_in(compiled):
            raise RefusalError(f"the plugin takes {', '.join(difference)} from the CPU")
        return self.runner_for(compiled)

    def runner_for(self, compiled: Model) -> Runner | None:
        """Lets a subclass run the compiled model."""
        return None

    def flags(self, partitions: int) -> dict[str, str]:
        """Returns the tool's flags for a model that has at most this many partitions."""
        return {key: value for key, value in self.settings.items() if key != "library"}

    def _apply(self, model: Path, command: str, partitions: int = 1) -> Model:
        output = self._folder / "compiled.tflite"
        # An earlier result may still be mapped, so it must not be overwritten in place.
        output.unlink(missing_ok=True)
        flags = self.flags(partitions)
        flags |= {"cmd": command, "model": str(model), "o": str(output)}
        flags["libs"] = str(self._plugins)
        result = subprocess.run(
            [LITERT / "tools/apply_plugin_main", *(f"--{key}={v}" for key, v in flags.items())],
            capture_output=True,
            errors="replace",
            check=False,
        )
        if result.returncode or not output.exists():
            raise RefusalError(_reason_in(result.stderr + result.stdout))
        return Model(output, trusted=True)


def _reason_in(log: str) -> str:
    # The tool always warns that it has no accelerator, and many errors give only a place.
    lines = (_PLACES.sub("", line) for line in log.splitlines() if _FAILURE.search(line))
    return one_line(next(filter(None, lines), "the plugin does not select it, or gives no reason"))


def _simplest_model() -> ModelBuilder:
    model = ModelBuilder()
    x = model.main.input([1, 4])
    model.main.returns(model.main.op("add", x, x, options=table("AddOptions")))
    return model


def _is_dispatch(model: Model, op: Op) -> bool:
    return bool(model.root.operatorCodes[op.table.opcodeIndex].customCode == b"DISPATCH_OP")


def _computing_ops(graph: Graph) -> list[Op]:
    decoders = set(weight_decoders(graph).values())
    return [op for op in graph.ops if op not in decoders and composite_name(op) != CPU_CALL]


def _ops_left_in(compiled: Model) -> Counter[str]:
    ops = (op for graph in compiled.graphs for op in _computing_ops(graph))
    return Counter(op.kind for op in ops if not _is_dispatch(compiled, op))


def _host_ops_of(source: Model) -> Counter[str]:
    """Counts the ops that no `odml.npu_call` holds."""
    calls = {op for graph in source.graphs for op in graph.ops if composite_name(op) == NPU_CALL}
    bodies = {op.options.decompositionSubgraphIndex for op in calls}
    graphs = (graph for graph in source.graphs if graph.index not in bodies)
    return Counter(op.kind for graph in graphs for op in _computing_ops(graph) if op not in calls)
