"""The direction of imports in the Python package and its tests, and its released names."""

import ast
import importlib
import pkgutil

import pytest
from conftest import ROOT

import tac_opt

PACKAGE = ROOT / "python/tac_opt"
# Each may import only from itself and from those before it.
LAYERS = [
    "support",
    "compiler",
    "litert",
    "model_builder",
    "runtimes",
    "stacks",
    "samples",
    "calibration",
    "verification",
    "profiling",
    "probing",
    "tuning",
    "api",
    "cli",
    "__main__",
]
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def imported_names(path):
    """Yields the dotted name of everything that a file imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_subpackages_depend_one_way():
    wrong = []
    for path in MODULES:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = [*LAYERS[: LAYERS.index(layer) + 1], "__version__"]
        for name in imported_names(path):
            package, _, rest = name.partition(".")
            if package == "tac_opt" and rest.partition(".")[0] not in allowed:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert MODULES
    assert wrong == []


def test_tests_import_nothing_from_the_benchmarks():
    imports = [(path, name) for path in ROOT.glob("test/**/*.py") for name in imported_names(path)]
    assert imports
    assert [path for path, name in imports if name.partition(".")[0] == "benchmarks"] == []


def test_no_subpackage_hides_a_public_function():
    subpackages = {module.name for module in pkgutil.iter_modules(tac_opt.__path__)}
    assert "calibration" in subpackages
    assert subpackages.isdisjoint(tac_opt.__all__)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("tac_opt", "calibrate compile import_profiles profile run run_tac study tune verify"),
        ("tac_opt", "Backend Execution Layer Output PartitionTime Point Timing Tuning"),
        ("tac_opt", "Fallback PlacedOp Plan Study TacError Verification"),
        ("tac_opt.litert", "Array load schema"),
        ("tac_opt.model_builder", "Model Subgraph affine table"),
    ],
)
def test_names_that_the_docs_and_examples_show(module, names):
    assert set(names.split()) <= set(dir(importlib.import_module(module)))
