"""How to build each kind of op. A builder raises `ValueError` or `IndexError` on odd choices."""

from collections.abc import Callable
from typing import Any

from tac_opt.model_builder import Subgraph
from tac_opt.probing.builder import OpBuilder
from tac_opt.probing.families import elementwise, indexing, layers, layout

Family = Callable[[OpBuilder], None]

BUILDERS: dict[str, Family] = {
    kind: family
    for module in (layers, elementwise, layout, indexing)
    for family, kinds in module.FAMILIES.items()
    for kind in kinds.split()
}


def add_op(graph: Subgraph, kind: str, **given: Any) -> OpBuilder:
    builder = OpBuilder(graph, kind, given)
    BUILDERS[kind](builder)
    return builder
