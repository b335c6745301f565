"""What a vendor's tool says about the ops of a model."""

# By subgraph and position: whether the tool takes the op. Ops that it discards are left out.
Verdicts = dict[tuple[int, int], bool]


class ToolError(Exception):
    """The tool gave no verdict on a model."""
