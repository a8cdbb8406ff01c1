import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNITS = sorted(Path(__file__).parents[2].glob("systemd/*.service"))

pytestmark = [
    pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd"),
    pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.stem),
]


def systemd_analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(("key", "valid"), [("RestartSec", True), ("RestartSecs", False)])
def test_the_unit_is_valid_and_a_misspelt_key_would_show(unit, tmp_path, key, valid):
    # The program must exist for the unit to pass.
    text = unit.read_text().replace("/opt/drawpoint/current/bin/drawpoint", sys.executable)
    (tmp_path / unit.name).write_text(text.replace("RestartSec", key))
    result = systemd_analyze("verify", "--recursive-errors=no", tmp_path / unit.name)
    assert (result.returncode == 0) == valid, result.stderr


def test_the_unit_is_hardened(unit):
    report = systemd_analyze("security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5
