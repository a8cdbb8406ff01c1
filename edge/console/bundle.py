"""The files of `static`, joined: a page loads faster from few, and a report must be one."""

import re
from pathlib import Path

_STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'(?m)^import .* from "\./(.+)";\n')


def joined(*names: str) -> str:
    return "".join((_STATIC / name).read_text(encoding="utf-8") for name in names)


def script(entry: str) -> str:
    """A module after all that it imports. They share a scope, so top-level names must differ."""
    done: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in done:
            text = joined(name)
            for imported in _IMPORT.findall(text):
                add(imported)
            done[name] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))

    add(entry)
    return "".join(done.values())
