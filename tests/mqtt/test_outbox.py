import contextlib
import json
import random
import sqlite3
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.messages.summary import State, Summary
from edge.mqtt.database import StorageError
from edge.mqtt.outbox import Outbox


def summary(reason="x"):
    return Summary(camera="a", state=State.NO_IMAGE, reason=reason)


def opened(folder, bound=1000):
    return contextlib.closing(Outbox(folder, bound))


def waiting(outbox):
    return {json.loads(m.payload)["seq"]: row for row, m in outbox.unsent(0, 10**6) if m}


def fill(folder, count):
    noise = random.Random(0)
    with opened(folder) as outbox:
        outbox.database.query("PRAGMA synchronous = OFF")
        for n in range(count):
            outbox.commit(summary(noise.randbytes(300).hex()), f"file-{n}")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from(["commit"] * 4 + ["ack", "reopen", "replay"]), max_size=30))
def test_every_summary_is_waiting_sent_or_counted_as_dropped(steps):
    bound, seq, unsent, dropped = 4, 0, set(), 0
    with tempfile.TemporaryDirectory() as folder:
        outbox = Outbox(Path(folder), bound)
        for step in steps:
            if step == "commit":
                seq += 1
                assert outbox.commit(summary()).seq == seq
                dropped += seq - bound in unsent
                unsent = (unsent | {seq}) - {seq - bound}
            elif step == "ack" and unsent:
                outbox.mark_sent([waiting(outbox)[min(unsent)]])
                unsent.remove(min(unsent))
            elif step == "reopen":
                outbox.close()
                outbox = Outbox(Path(folder), bound)
            elif step == "replay":
                kept = set(range(max(1, seq - bound + 1), seq))
                assert outbox.replay(1, seq - 1) == len(kept)
                unsent |= kept
            assert list(waiting(outbox)) == sorted(unsent)
            assert (outbox.depth(), outbox.dropped()) == (len(unsent), dropped)
        outbox.close()


def test_a_replay_brings_the_alarms_between_and_around_its_summaries(tmp_path):
    with opened(tmp_path) as outbox:
        for seq in range(1, 6):
            outbox.commit(summary())
            outbox.queue("alarm_log", b"after %d" % seq)
        outbox.mark_sent([row for row, _ in outbox.unsent(0, 99)])
        assert outbox.replay(3, 4) == 2 and outbox.replay(8, 9) == 0
        alarms = [m.payload for _, m in outbox.unsent(0, 99) if m.topic == "alarm_log"]
        assert alarms == [b"after 2", b"after 3", b"after 4"]


def test_a_commit_that_does_not_fit_leaves_no_trace(tmp_path):
    with opened(tmp_path) as outbox:
        outbox.commit(summary(), "first")
        outbox.database.query("PRAGMA max_page_count = 1")
        with pytest.raises(StorageError, match="full"):
            outbox.commit(summary(random.Random(0).randbytes(9000).hex()), "second")
        assert outbox.is_done("a", "first")
        assert not outbox.is_done("a", "second")
        assert not outbox.is_done("b", "first")
        assert json.loads(outbox.retained()["camera/a/latest"])["seq"] == 1
        assert outbox.commit(summary()).seq == 2


def test_a_database_beyond_reading_is_set_aside_and_seq_goes_on(tmp_path):
    fill(tmp_path, 5)
    (tmp_path / "state.db").write_bytes(b"rubbish" * 1000)
    with opened(tmp_path) as outbox:
        assert outbox.commit(summary()).seq == 6
    assert (tmp_path / "damaged-1/state.db").read_bytes() == b"rubbish" * 1000


@pytest.mark.parametrize("damage", ["pages", "tail"])
def test_what_is_readable_of_a_damaged_database_is_kept(tmp_path, damage):
    fill(tmp_path, 300)
    path = tmp_path / "state.db"
    data = bytearray(path.read_bytes())
    if damage == "tail":
        del data[-8192:]
    else:
        for page in (20, 30):
            data[page * 4096 : (page + 1) * 4096] = b"\xff" * 4096
    path.write_bytes(data)
    with opened(tmp_path) as outbox:
        kept = len(waiting(outbox))
        assert 270 < kept < 300
        assert outbox.commit(summary()).seq == 301
        assert outbox.is_done("a", "file-7")
        assert outbox.dropped() == 300 - kept
    assert (tmp_path / "damaged-1/state.db").read_bytes() == data


def test_a_summary_with_a_flipped_bit_is_never_handed_out(tmp_path):
    fill(tmp_path, 1)
    with opened(tmp_path) as outbox:
        packed = bytearray(outbox.database.query("SELECT payload FROM outbox")[0][0])
        packed[100] ^= 1
        outbox.database.query("UPDATE outbox SET payload = ?", [packed])
        assert list(outbox.unsent(0, 10)) == [(1, None)]


def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "state.db")) as newer:
        newer.execute("PRAGMA user_version = 2")
    with pytest.raises(StorageError, match="needs a newer drawpoint"):
        Outbox(tmp_path, 10)
    assert [path.name for path in tmp_path.iterdir()] == ["state.db"]


def test_state_outlives_a_restart(tmp_path):
    with opened(tmp_path) as outbox:
        outbox.database.put("alarm", "raised")
    with opened(tmp_path) as outbox:
        assert (outbox.database.get("alarm"), outbox.database.get("other")) == ("raised", None)
