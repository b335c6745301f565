"""The page of the Python interface, from the signatures and docstrings of its public names."""

import ast
import re
from collections.abc import Iterator

from reference_pages.markdown import ROOT, code, heading, paragraphs, table

PACKAGE = ROOT / "python"
LINE_WIDTH = 100


class Module:
    def __init__(self, name: str) -> None:
        path = PACKAGE / (name.replace(".", "/") + ".py")
        self.lines = path.read_text().splitlines()
        self.tree = ast.parse(path.read_text())

    def imports(self) -> dict[str, str]:
        """Maps each imported name to its module."""
        nodes = [node for node in self.tree.body if isinstance(node, ast.ImportFrom)]
        return {alias.name: node.module or "" for node in nodes for alias in node.names}

    def definition(self, name: str) -> ast.FunctionDef | ast.ClassDef:
        """Returns the last one, which follows any overloads."""
        kinds = ast.FunctionDef, ast.ClassDef
        return [node for node in self.tree.body if isinstance(node, kinds) and node.name == name][
            -1
        ]

    def comment_above(self, node: ast.stmt) -> str:
        comment = re.search(
            r"(?:^ *#: .*\n)*\Z", "\n".join([*self.lines[: node.lineno - 1], ""]), re.M
        )
        return " ".join(comment[0].replace("#:", "").split()) if comment else ""

    def spelled(self, node: ast.expr) -> str:
        """Spells a default value, with a named constant replaced by its literal."""
        if isinstance(node, ast.Name):
            if (source := self.imports().get(node.id, "")).startswith("tac_opt."):
                return Module(source).spelled(node)
            for own in self.tree.body:
                if isinstance(own, ast.Assign) and ast.unparse(own.targets[0]) == node.id:
                    return ast.unparse(own.value)
        return ast.unparse(node)


def signature(module: Module, function: ast.FunctionDef) -> str:
    def parameter(argument: ast.arg, default: ast.expr | None = None) -> str:
        return ast.unparse(argument) + (f" = {module.spelled(default)}" if default else "")

    arguments = function.args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + list(arguments.defaults)
    parts = list(map(parameter, arguments.args, defaults))
    if arguments.kwonlyargs:
        parts += ["*", *map(parameter, arguments.kwonlyargs, arguments.kw_defaults)]
    if arguments.kwarg:
        parts.append("**" + parameter(arguments.kwarg))
    result = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    line = f"{function.name}({', '.join(parts)}){result}"
    if len(line) <= LINE_WIDTH:
        return line
    return function.name + "(\n" + "".join(f"    {part},\n" for part in parts) + f"){result}"


def members_of(module: Module, kind: ast.ClassDef) -> Iterator[list[str]]:
    """Yields a row for each public field, property and documented method, inherited ones first."""
    for base in map(ast.unparse, kind.bases):
        if (source := module.imports().get(base, "")).startswith("tac_opt."):
            parent = Module(source).definition(base)
            assert isinstance(parent, ast.ClassDef)
            yield from members_of(Module(source), parent)
    for node in kind.body:
        if isinstance(node, ast.AnnAssign) and not (name := ast.unparse(node.target)).startswith(
            "_"
        ):
            yield [f"`{name}`", f"`{ast.unparse(node.annotation)}`", module.comment_above(node)]
        elif isinstance(node, ast.FunctionDef) and node.returns and not node.name.startswith("_"):
            text = " ".join((ast.get_docstring(node) or "").split())
            is_property = "property" in map(ast.unparse, node.decorator_list)
            if is_property or text:
                names = [a.arg for a in node.args.args if a.arg not in ("self", "cls")]
                call = "" if is_property else f"({', '.join(names)})"
                yield [f"`{node.name}{call}`", f"`{ast.unparse(node.returns)}`", text]


def page() -> Iterator[str]:
    yield heading("The Python interface", "the signatures and docstrings in python/tac_opt/")
    yield from paragraphs(ast.get_docstring(Module("tac_opt.__init__").tree) or "")[1:]
    sources = Module("tac_opt.api").imports()
    for title, is_function in (("Functions", True), ("Classes", False)):
        yield f"## {title}"
        for name in sorted(name for name in sources if name.islower() == is_function):
            module = Module(sources[name])
            node = module.definition(name)
            yield f"### `{name}`"
            if isinstance(node, ast.FunctionDef):
                yield code("python", signature(module, node))
            yield from paragraphs(ast.get_docstring(node) or "")
            if isinstance(node, ast.ClassDef) and (rows := list(members_of(module, node))):
                yield table(["Member", "Type", "Meaning"], rows)
