"""The config reference and the JSON Schemas, made from the models."""

import importlib
import json
import pkgutil
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

import edge.messages
from edge.config.schema import LOCAL_KEYS, Config
from edge.messages.summary import Payload

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_HEAD = """\
# Config reference

Every key, as the models define it. `drawpoint config reference docs` writes this page and the
[JSON Schemas](schemas/) of the config and of each payload. [Config](config.md) says how the file is
read. A [push](updates.md) cannot set passwords, nor these keys:
{local}.
"""
_WORDS = {
    "string": "text",
    "integer": "whole number",
    "boolean": "true or false",
    "object": "section",
}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to"}


def reference_files() -> dict[str, str]:
    """Text by path, relative to the docs folder."""
    files = {"config-reference.md": _page(Config.model_json_schema())}
    models: list[type[BaseModel]] = [Config, *payload_models()]
    for model in models:
        schema = {"$schema": _DIALECT} | model.model_json_schema()
        files[f"schemas/{model.__name__.lower()}.json"] = json.dumps(schema, indent=1) + "\n"
    return files


def payload_models() -> list[type[BaseModel]]:
    """Those that state a format, and any other that is neither part nor base of another."""
    models = {
        value
        for module in pkgutil.iter_modules(edge.messages.__path__, "edge.messages.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, type) and issubclass(value, Payload)
    }
    parts = {name for model in models for name in model.model_json_schema().get("$defs", ())}
    parts |= {base.__name__ for model in models for base in model.__bases__}
    whole = [m for m in models if "schema_version" in m.model_fields or m.__name__ not in parts]
    return sorted(whole, key=lambda model: model.__name__)


def _page(root: Schema) -> str:
    head = _HEAD.format(local=", ".join(f"`{key}`" for key in LOCAL_KEYS))
    return "\n".join([head, *_sections(root, "", root["$defs"], {})])


def _sections(
    section: Schema, place: str, definitions: Schema, shown: dict[str, str]
) -> Iterator[str]:
    """A table for this section, then one for each within it that has none yet."""
    lines = [f"## {f'`{place}`' if place else 'Top level'}", ""]
    lines += ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    within = []
    required = section.get("required", ())
    for key, field in sorted(section["properties"].items(), key=lambda f: f[0] not in required):
        takes = _takes(field)
        if found := _section_in(field):
            name, steps = found
            home = f"{place}.{key}{steps}".lstrip(".")
            if shown.setdefault(name, home) == home:
                within.append((definitions[name], home))
            takes += "" if shown[name] == home else f", as `{shown[name]}`"
        default = "required" if key in required else _default(field)
        meaning = field.get("description", "").replace("|", "\\|")
        lines.append(f"| `{key}` | {takes} | {default} | {meaning} |")
    yield "\n".join(lines) + "\n"
    for inner, home in within:
        yield from _sections(inner, home, definitions, shown)


def _bare(field: Schema) -> Schema:
    bare: Schema = field.get("anyOf", [field])[0]
    return bare


def _section_in(field: Schema, steps: str = "") -> tuple[str, str] | None:
    field = _bare(field)
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2], steps
    for key, step in (("items", "[]"), ("additionalProperties", ".<id>")):
        if isinstance(field.get(key), dict):
            return _section_in(field[key], steps + step)
    return None


def _takes(field: Schema) -> str:
    field = _bare(field)
    if "enum" in field:
        return " or ".join(f"`{value}`" for value in field["enum"])
    if "prefixItems" in field:
        return f"list of {len(field['prefixItems'])}"
    kind: str = field.get("type", "object")
    if kind == "array":
        return f"list of up to {field['maxItems']}" if "maxItems" in field else "list"
    bounds = [f"{word} {field[key]:,.15g}" for key, word in _BOUNDS.items() if key in field]
    word = "path" if field.get("format") == "path" else _WORDS.get(kind, kind)
    return " ".join([word, *bounds])


def _default(field: Schema) -> str:
    value = field.get("default")
    if value in (None, []) or isinstance(value, dict):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
