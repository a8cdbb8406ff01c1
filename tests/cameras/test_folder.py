import os
import shutil
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.cameras import folder, open_source
from edge.cameras.settings import SourceSettings
from edge.cameras.source import SourceError
from edge.errors import ImageError

PIXELS = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
JPEG = cv2.imencode(".jpg", PIXELS)[1].tobytes()


class Watcher:
    """Polls a folder as the service does, on a clock of its own."""

    def __init__(self, path, monkeypatch):
        self.path, self.now_s, self.done = path, 0.0, set()
        clock = SimpleNamespace(monotonic=lambda: self.now_s, thread_time=float, time=time.time)
        monkeypatch.setattr(folder, "time", clock)
        self.restart()

    def restart(self):
        self.source = open_source(SourceSettings(source=str(self.path)), self.done.__contains__)

    def poll(self, seconds=1):
        frames = []
        for _ in range(round(seconds * 2)):
            self.now_s += 0.5
            frames += iter(self.source.grab, None)
        self.done.update(frame.identity for frame in frames)
        return frames

    def files(self, seconds=1):
        return [frame.file for frame in self.poll(seconds)]


@pytest.fixture
def watcher(tmp_path, monkeypatch):
    return Watcher(tmp_path, monkeypatch)


def test_pictures_come_once_oldest_first_and_stay_where_they_are(watcher, tmp_path):
    for name, written_s in [("b.jpg", 100), ("a.JPEG", 200), ("notes.txt", 0), ("._b.jpg", 0)]:
        (tmp_path / name).write_bytes(JPEG)
        os.utime(tmp_path / name, (written_s, written_s))
    (tmp_path / "folder.jpg").mkdir()
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "link.jpg").symlink_to("link.jpg")
    frames = [(f.file, f.captured_at.timestamp(), f.picture) for f in watcher.poll(30)]
    assert frames == [("b.jpg", 100, JPEG), ("a.JPEG", 200, JPEG)]
    assert len(list(tmp_path.iterdir())) == 7


def test_a_restart_repeats_only_what_was_not_marked_done(watcher, tmp_path):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_bytes(JPEG)
    watcher.done.remove(watcher.poll()[1].identity)
    assert watcher.files(5) == []
    watcher.restart()
    assert watcher.files(5) == ["b.jpg"]


def test_any_name_works_and_can_be_published(watcher, tmp_path):
    names = [b"\xff.jpg", b"\\xff.jpg", b"a\n#+ %d'.jpg", "岩.jpg".encode(), b"n" * 251 + b".jpg"]
    for name in names:
        (tmp_path / os.fsdecode(name)).write_bytes(JPEG)
    frames = watcher.poll()
    assert len({frame.identity.encode() for frame in frames}) == len(names)
    assert "岩.jpg".encode() in [frame.file.encode() for frame in frames]


@pytest.mark.parametrize("size_set_first", [False, True])
def test_a_file_is_not_taken_while_its_writer_pauses(watcher, tmp_path, size_set_first):
    with (tmp_path / "a.jpg").open("wb", buffering=0) as file:
        file.truncate(len(JPEG) * size_set_first)
        for start in range(0, len(JPEG), 500):
            assert watcher.poll(10) == []
            file.write(JPEG[start : start + 500])
            os.utime(file.fileno(), (start, start))
    assert [frame.picture for frame in watcher.poll(30)] == [JPEG]


def test_an_abandoned_file_holds_up_no_other_and_comes_again_if_finished(watcher, tmp_path):
    (tmp_path / "a.jpg").write_bytes(JPEG[:900])
    (tmp_path / "b.jpg").write_bytes(JPEG)
    assert watcher.files() == ["b.jpg"]
    assert [frame.picture for frame in watcher.poll(30)] == [JPEG[:900]]
    (tmp_path / "a.jpg").write_bytes(JPEG)
    assert [frame.picture for frame in watcher.poll()] == [JPEG]


def test_a_format_without_an_end_mark_waits_longer(watcher, tmp_path):
    cv2.imwrite(tmp_path / "a.bmp", PIXELS)
    assert (watcher.files(2), watcher.files(2)) == ([], ["a.bmp"])


def test_an_old_file_that_is_overwritten_is_a_new_picture(watcher, tmp_path):
    for number in range(10):
        (tmp_path / f"{number}.jpg").write_bytes(JPEG)
    watcher.poll(5)
    (tmp_path / "0.jpg").write_bytes(JPEG + b"new")
    assert watcher.files(5) == ["0.jpg"]


def test_a_folder_that_goes_away_is_reported_and_repeats_nothing(watcher, tmp_path):
    (tmp_path / "a.jpg").write_bytes(JPEG)
    watcher.poll()
    away = tmp_path.rename(tmp_path.with_suffix(".away"))
    with pytest.raises(SourceError, match=r"cannot read the folder.*No such file") as raised:
        watcher.poll()
    assert raised.value.identity is None
    shutil.copytree(away, tmp_path)
    (tmp_path / "b.jpg").write_bytes(JPEG)
    assert watcher.files(5) == ["b.jpg"]


def test_a_file_that_cannot_be_read_is_reported_once_and_measured_later(
    watcher, tmp_path, monkeypatch
):
    def denied(path):
        raise ImageError("cannot read the file: Permission denied")

    (tmp_path / "a.jpg").write_bytes(JPEG)
    with monkeypatch.context() as patch:  # Root can read any file, whatever its mode.
        patch.setattr(folder, "read_file", denied)
        with pytest.raises(SourceError, match="Permission denied") as raised:
            watcher.poll(30)
        assert raised.value.file == "a.jpg"
        assert watcher.poll(200) == []
        watcher.done.add(raised.value.identity)
        watcher.restart()
        assert watcher.poll(200) == []
    assert watcher.files(200) == ["a.jpg"]


def test_an_idle_poll_does_not_list_the_folder(watcher, tmp_path, monkeypatch):
    folder.time.thread_time = iter(range(10**6)).__next__  # As costly as a very large folder.
    (tmp_path / "a.jpg").write_bytes(JPEG)
    assert watcher.files(5) == ["a.jpg"]
    monkeypatch.setattr(folder, "os", SimpleNamespace(stat=os.stat))
    assert watcher.poll(600) == []
