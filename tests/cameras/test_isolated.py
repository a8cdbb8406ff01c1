import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from edge.cameras import open_source
from edge.cameras.settings import SourceSettings
from edge.cameras.source import SourceError


@pytest.fixture
def hanging(tmp_path):
    """Opening a pipe that nobody writes to blocks inside FFmpeg, where no time-out reaches."""
    os.mkfifo(tmp_path / "hang.mp4")
    return str(tmp_path / "hang.mp4")


def captures():
    return [c for c in psutil.Process().children() if "edge.cameras.capture" in c.cmdline()]


def started_capture():
    while not (found := captures()):
        time.sleep(0.02)
    return found[0]


def test_a_native_hang_ends_at_the_deadline_and_leaves_nothing_behind(hanging):
    descriptors = psutil.Process().num_fds()
    with pytest.raises(SourceError, match=r"no frame within 0\.2 s"):
        open_source(SourceSettings(source=hanging, timeout_s=0.2)).grab()
    assert captures() == []
    assert psutil.Process().num_fds() <= descriptors


def test_closing_ends_a_grab_and_the_password_is_not_on_its_command_line(hanging):
    source = open_source(SourceSettings(source=hanging, user="u", password="hunter2"))
    with ThreadPoolExecutor() as pool:
        grab = pool.submit(source.grab)
        assert "hunter2" not in " ".join(started_capture().cmdline())
        source.close()
        with pytest.raises(SourceError, match="ended with status -9"):
            grab.result()
    with pytest.raises(SourceError, match="closed"):
        source.grab()


def test_a_missing_password_file_is_a_fault_of_the_source(hanging, tmp_path):
    source = open_source(SourceSettings(source=hanging, user="u", password_file=tmp_path / "p"))
    with pytest.raises(SourceError, match="password_file: No such file"):
        source.grab()


def test_an_unplugged_usb_camera_is_named():
    with pytest.raises(SourceError, match="/dev/v4l/by-id/unplugged: No such file"):
        open_source(SourceSettings(source="/dev/v4l/by-id/unplugged")).grab()
