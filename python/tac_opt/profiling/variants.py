"""Compiles a model into the other forms that a plan may give its ops, so that those are timed too.

The solver compares an op with itself in other formats. If one were measured and the others only
fitted, the error of the fit could decide between them.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tac_opt.calibration.calibrate import calibration_of
from tac_opt.compiler.executables import execute
from tac_opt.profiling.microbenchmarks import ProfiledModel, extract_ops, stored_benchmarks
from tac_opt.profiling.workloads import workloads_of
from tac_opt.runtimes.model import Model
from tac_opt.samples.loading import Data
from tac_opt.support.errors import TacError
from tac_opt.support.outputs import PathLike, write_scratch

#: The opt-in rewrites that a measured host may take where they are faster.
SPEED_REWRITES = ("winograd_2x2", "winograd_4x4")
_SCHEMES = ("dynamic", "int4", "int8", "int16x8")


def extract_graphs(model: PathLike, data: Data | None, scratch: Path) -> list[ProfiledModel]:
    """Returns the model, and then its simplified form if that differs. A plan may use either."""
    graphs = [extract_ops(model, data, scratch)]
    simplified = Path(tempfile.mkdtemp(dir=scratch), f"{Path(model).stem}.simplified.tflite")
    result = execute("tac-opt", str(Path(model).absolute()), "--simplify=on", "-o", str(simplified))
    if result.returncode == 0 and ": simplified " in result.stderr:
        graphs.append(extract_ops(simplified, data, scratch))
    for graph in graphs:
        _add_variants(graph, data, scratch)
    return graphs


def _add_variants(profiled: ProfiledModel, data: Data | None, scratch: Path) -> None:
    has_stored_shapes = set(profiled.counts) <= set(workloads_of(profiled.model.path).values())
    for variant in _variants_of(profiled, scratch):
        if has_stored_shapes:
            profiled.variants |= stored_benchmarks(Model(variant, trusted=True))
            continue
        # Only a run gives the shapes, and a form that does not run has no time to measure.
        with suppress(TacError):
            found = extract_ops(variant, data, scratch)
            profiled.variants |= found.benchmarks
            profiled.aliases = found.aliases | profiled.aliases


def _variants_of(profiled: ProfiledModel, scratch: Path) -> Iterator[Path]:
    if not any(workload.precision in ("f32", "hybrid") for workload in profiled.benchmarks):
        return
    folder = Path(tempfile.mkdtemp(dir=scratch))
    ranges = json.dumps(calibration_of(profiled.model, [(True, profiled.sample)]))
    calibration = write_scratch(folder / "ranges.json", ranges.encode())
    choices = [
        [f"--quantize={scheme}", f"--calibration={calibration}", "--min-snr=off"]
        for scheme in _SCHEMES
    ]
    if any(workload.kind == "conv_2d" for workload in profiled.benchmarks):
        choices += [[f"--decompose={rewrite}"] for rewrite in SPEED_REWRITES]
    source = str(profiled.model.path.absolute())
    for number, flags in enumerate(choices):
        output = folder / f"{number}.tflite"
        if execute("tac-opt", source, "--simplify=off", *flags, "-o", str(output)).returncode == 0:
            yield output
