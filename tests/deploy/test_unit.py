import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[2] / "systemd/drawpoint.service"

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def systemd_analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(("key", "valid"), [("WatchdogSec", True), ("WatchdogSecs", False)])
def test_the_unit_is_valid_and_a_misspelt_key_would_show(tmp_path, key, valid):
    # The program must exist for the unit to pass.
    text = UNIT.read_text().replace("/opt/drawpoint/current/bin/drawpoint", sys.executable)
    (tmp_path / UNIT.name).write_text(text.replace("WatchdogSec", key))
    result = systemd_analyze("verify", "--recursive-errors=no", tmp_path / UNIT.name)
    assert (result.returncode == 0) == valid, result.stderr


def test_the_unit_is_hardened():
    report = systemd_analyze("security", "--offline=true", UNIT).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5
