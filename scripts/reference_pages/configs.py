"""The pages of config keys, from the JSON Schemas, and of the built-in configs."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from reference_pages.markdown import ROOT, heading, linked, table

Node = dict[str, Any]
SCHEMAS = ("common.json", "system.json", "target.json", "cost-model.json")
DEVICE_LIMITS = ("max_partitions", "min_partition_ops", "max_weight_bytes", "composite")


def read(path: str) -> Node:
    content: Node = json.loads((ROOT / "configs" / path).read_text())
    return content


def resolved(node: Node, file: str) -> Node:
    """Merges in what the node refers to. Its own keys hold."""
    if "$ref" not in node:
        return node
    other, _, pointer = node["$ref"].partition("#")
    target = read(f"schemas/{other or file}")
    for step in pointer.split("/")[1:]:
        target = target[step]
    return resolved(target, other or file) | {k: v for k, v in node.items() if k != "$ref"}


def values_of(node: Node, file: str) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"] if value is not None)
    if "anyOf" in node and "type" not in node:
        choices = [resolved(choice, file) for choice in node["anyOf"]]
        return " or ".join("string" if "enum" in c else values_of(c, file) for c in choices)
    if "const" in node:
        return f"`{node['const']}`"
    kinds = node["type"] if isinstance(node["type"], list) else [node["type"]]
    return " or ".join(kind for kind in kinds if kind != "null")


def sections_in(node: Any) -> Iterator[Node]:
    """Yields each object that has a title, in the order of the file."""
    if isinstance(node, dict):
        if isinstance(node.get("title"), str):
            yield node
        for child in node.values():
            yield from sections_in(child)


def key_row(key: str, node: Node, file: str) -> list[str]:
    own = resolved(node, file)
    if "description" not in own:
        sys.exit(f"error: configs/schemas/{file}: {key} has no description; add one")
    meaning = linked(own["description"].partition("\n\n")[0])
    if "title" in own:
        meaning += f" See [{own['title']}](#{own['title'].lower().replace(' ', '-')})."
    return [f"`{key}`", values_of(own, file), meaning]


def keys_page() -> Iterator[str]:
    yield heading("Config keys", "configs/schemas/")
    common = read("schemas/common.json")["$defs"]
    shared = {
        key: common[key.lstrip("$")]
        for key in read("schemas/system.json")["properties"]
        if key.lstrip("$") in common
    }
    for file in SCHEMAS:
        for section in sections_in(read(f"schemas/{file}")):
            yield f"## {section['title']}"
            yield linked(section["description"])
            keys = {k: v for k, v in section.get("properties", {}).items() if k not in shared}
            if file == "common.json" and "$defs" in section:
                keys = shared
            if keys:
                rows = (key_row(key, node, file) for key, node in keys.items())
                yield table(["Key", "Value", "Meaning"], rows)
            if "enum" in section:
                yield values_of(section, file)


def part_link(part: str | Node, kind: str) -> str:
    """Links to a target or a cost model, which a system names or extends in place."""
    name = part if isinstance(part, str) else part.get("extends")
    if name is None:
        return "Its own"
    link = f"[`{name}`](#{kind}-{name})"
    return link if isinstance(part, str) else f"{link}, with changes"


def device_row(device: Node) -> list[str]:
    limits = ", ".join(f"`{key}`: {device[key]}" for key in DEVICE_LIMITS if key in device)
    parts = part_link(device["target"], "target"), part_link(device["cost_model"], "cost-model")
    return [device["name"], *parts, limits]


def built_ins_page() -> Iterator[str]:
    yield heading("Built-in devices", "configs/")
    yield "`tac-opt --print-config=NAME` prints any of these with all its [keys](configs.md)."
    for folder, kind in (
        ("systems", "System"),
        ("targets", "Target"),
        ("cost_models", "Cost model"),
    ):
        yield f"## {kind}s"
        for path in sorted((ROOT / "configs" / folder).glob("*.json"), key=lambda path: path.stem):
            config = read(f"{folder}/{path.name}")
            yield from (f"### {kind} `{path.stem}`", linked(config["description"]))
            if "devices" in config:
                header = ["Device", "Target", "Cost model", "Other keys"]
                yield table(header, map(device_row, config["devices"]))
            if "source" in config:
                yield f"Source: {linked(config['source'])}"
            if doubts := config.get("unverified"):
                yield "Unverified:"
                yield "\n".join(f"- {linked(doubt)}" for doubt in doubts)
