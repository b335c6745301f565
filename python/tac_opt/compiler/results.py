"""What the results of `compile` and `study` share."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class HtmlResult:
    html: str = field(repr=False)
    #: The whole report, with any keys that have no field.
    json: dict[str, Any] = field(repr=False)

    def _repr_html_(self) -> str:
        """For notebooks. The frame keeps the page's style and script apart from theirs."""
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def from_json(kind: type[T], content: Mapping[str, Any]) -> T:
    names = {member.name for member in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in content.items() if key in names})
