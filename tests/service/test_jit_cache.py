import os
import subprocess
import sys

SCRIPT = """
from edge.jit import kernel

@kernel
def empty_index(x): return x + 1
@kernel
def flipped_code(x): return x + 2
@kernel
def untouched(x): return x + 3

kernels = empty_index, flipped_code, untouched
print(*[k(1) for k in kernels], "from cache:", *[len(k.stats.cache_hits) for k in kernels])
"""


def run(folder, **environment):
    (script := folder / "kernels.py").exists() or script.write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | environment
    return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()


def test_a_damaged_cache_is_rebuilt(tmp_path):
    run(tmp_path)
    next(tmp_path.rglob("*empty_index*.nbi")).write_bytes(b"")
    code = next(tmp_path.rglob("*flipped_code*.nbc"))
    data = bytearray(code.read_bytes())
    data[200] ^= 1
    code.write_bytes(data)
    assert run(tmp_path) == "2 3 4 from cache: 0 0 1"
    assert run(tmp_path) == "2 3 4 from cache: 1 1 1"


def test_kernels_run_with_no_folder_to_cache_in(tmp_path):
    # Files in the folders' places stop even root.
    for name in ("cache", "__pycache__"):
        (tmp_path / name).touch()
    blocked = str(tmp_path / "cache")
    assert run(tmp_path, HOME=blocked, XDG_CACHE_HOME=blocked) == "2 3 4 from cache: 0 0 0"
