"""YAML as plain data that remembers its lines.

Scalars stay text until the schema converts them, so `17:30`, `010` and `no` are never taken for
1050, 8 and false. JSON is read the same way.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from edge.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 16
_MAX_VALUES = 100_000
_NULLS = {"", "~", "null", "Null", "NULL"}

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""


class Document:
    """`data` holds dicts, lists, text and None. Raises ConfigError with `name` and the line."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._lines: dict[Place, int] = {}
        self._values = 0
        if len(content) > MAX_BYTES:
            raise ConfigError(f"{name}: a config is at most {MAX_BYTES:,} bytes")
        root = self._compose(content)
        self.data: Any = None if root is None else self._build(root, ())

    def line_of(self, place: Place) -> int:
        """The line of a value or, if it is missing, of the section that should hold it."""
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    def _error(self, mark: Any, cause: str) -> ConfigError:
        return ConfigError(f"{self.name}:{mark.line + 1}: {cause}")

    def _compose(self, content: bytes) -> yaml.Node | None:
        try:
            self._refuse_huge(yaml.parse(content, yaml.BaseLoader))
            root: yaml.Node | None = yaml.compose(content, yaml.BaseLoader)
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise ConfigError(f"{self.name}:{line}: not plain text; save it as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            # The error's own text quotes the line, which may hold a password.
            cause = f"not valid YAML: {error.problem}"
            if "undefined alias" in cause or "tag handle" in cause:
                cause = "no such anchor or tag; put text that starts with * or ! in quotes"
            elif r"'\t'" in cause:
                cause = "a tab cannot stand here; use spaces"
            elif (space := content.find("\N{NO-BREAK SPACE}".encode())) >= 0:
                line = content.count(b"\n", 0, space) + 1
                cause += f"; line {line} has a no-break space, which is not a space to YAML"
            elif error.context and error.context_mark:
                cause += f" ({error.context} from line {error.context_mark.line + 1})"
            raise self._error(error.problem_mark, cause) from None
        except (ValueError, OverflowError):
            raise ConfigError(f"{self.name}: an escape or directive is out of range") from None
        return root

    def _refuse_huge(self, events: Iterator[yaml.Event]) -> None:
        depth = 0
        for count, event in enumerate(events):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self._check_limits(event.start_mark, depth, count)
            if getattr(event, "tag", None):
                raise self._error(event.start_mark, "put text that starts with ! in quotes")

    def _check_limits(self, mark: Any, depth: int, values: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(mark, f"nested deeper than {MAX_DEPTH} levels")
        if values > _MAX_VALUES:
            raise self._error(mark, f"more than {_MAX_VALUES:,} values, counting what aliases add")

    def _build(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        # Long text counts for more, or aliases could multiply it.
        self._values += 1 + (len(node.value) // 100 if isinstance(node, yaml.ScalarNode) else 0)
        self._check_limits(node.start_mark, depth, self._values)
        self._lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            if re.search("[\0\ud800-\udfff]", node.value):
                raise self._error(node.start_mark, "an escape stands for a control character")
            return None if node.style is None and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*place, i), depth + 1) for i, item in enumerate(node.value)]
        return self._build_mapping(node, place, depth + 1)

    def _build_mapping(self, node: yaml.Node, place: Place, depth: int) -> dict[str, Any]:
        pairs: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key.start_mark, "a key must be plain text")
            if key.value in pairs:
                first = pairs[key.value][0].start_mark.line + 1
                cause = f"duplicate key {key.value[:60]!r}, first given on line {first}"
                raise self._error(key.start_mark, cause)
            pairs[key.value] = key, value
        merge = pairs.pop("<<", None)
        mapping = {}
        for text, (key, value) in pairs.items():
            self._lines.setdefault((*place, text), key.start_mark.line + 1)
            mapping[text] = self._build(value, (*place, text), depth)
        if merge:
            shared = self._build(merge[1], place, depth)
            for defaults in shared if isinstance(shared, list) else [shared]:
                if not isinstance(defaults, dict):
                    raise self._error(merge[0].start_mark, "<< needs a section of keys")
                mapping = defaults | mapping
        return mapping
