import ast
import subprocess
import sys
from pathlib import Path

import edge

# A part may import only from the rows below its own.
LAYERS = [
    "__main__",
    "cli",
    "demo doctor bench",
    "service console training",
    "batch tracking pushing calibration",
    "mqtt analysis",
    "config",
    "cameras",
    "simulation overlay cutouts model_file scene_file spreadsheet",
    "sizing",
    "vision",
    "messages images secrets jit locking",
    "errors arrays jit_cache",
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row.split()}
PACKAGE = Path(edge.__file__).parent


def imports():
    """Each file's part of the package, and the dotted names that it imports."""
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, (prefix + name.name).split(".")) for name in node.names)


def test_imports_point_one_way():
    pairs = {(part, name[1]) for part, name in imports() if name[0] == "edge"}
    assert ("service", "analysis") in pairs
    assert not {(a, b) for a, b in pairs if a != b and DEPTH[a] >= DEPTH[b]}


def test_vision_and_sizing_touch_no_files_clocks_or_networks():
    used = {name[0] for part, name in imports() if part in ("vision", "sizing")}
    assert "numpy" in used
    assert not used & {"pathlib", "io", "time", "datetime", "socket", "logging", "yaml", "sqlite3"}


def test_a_node_needs_none_of_the_extras():
    code = "import sys, edge.service.node, edge.service.worker, edge.batch.run; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "sklearn", "onnx", "skimage", "starlette", "distributed", "amqtt"}
