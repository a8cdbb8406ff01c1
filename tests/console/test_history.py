"""What the console keeps: every summary once, through outages on either side."""

import contextlib
import csv
import io
import shutil
import sqlite3
import time
from datetime import date, timedelta

import pytest

from edge.console import rows
from edge.console.history import History
from edge.console.queries import Queries
from edge.errors import DrawpointError
from edge.sizing.pooling import pool
from tests.console.mine import alarm, jpeg, summary
from tests.support.waiting import wait_until

KEY = "edge-01", "dp-1"
DAY_S = 86400


def commit(node, count, p80_mm=300):
    for _ in range(count):
        node.call(node.value.publisher.commit, summary(p80_mm, camera="dp-1"), None)


def read_csv(response):
    return list(
        csv.DictReader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig")))
    )


@pytest.fixture
def history(tmp_path):
    with contextlib.closing(History(tmp_path / "history.db")) as history:
        yield history


def fill(history, made):
    for each in made:
        history.add(KEY, each.captured_at.timestamp(), each)
    history.commit()


def test_a_repeat_is_stored_once_and_an_old_one_is_not_shown(console, sender):
    first, second = summary(200, seq=1, age_s=60), summary(300, seq=2)
    for made in (first, second):
        sender.measure(made)
    for made in (second, first):
        sender.send("camera/dp-1/summary", made, retain=False)
    sender.measure(summary(seq=3), "dp-2")
    console.wait_for_stored([1, 2, 3])
    assert console.card()["recent_p80_mm"] == [200, 300]
    assert [each["seq"] for each in console.get("cameras")] == [2, 3]
    assert console.stored("SELECT sum(frames) FROM hours") == [3]


def test_what_was_sent_before_and_between_its_runs_is_replayed(
    idle_console, start_node, subscriber
):
    node = start_node()
    commit(node, 5)
    subscriber.wait_for("summary", 5)
    console = idle_console.start()
    console.wait_for_stored(range(1, 6))
    console.stop()
    commit(node, 5, p80_mm=250)
    subscriber.wait_for("summary", where=lambda each: each["seq"] == 10)
    asked_before = len(subscriber.json("command"))
    console.start().wait_for_stored(range(1, 11))
    assert {each["from_seq"] for each in subscriber.json("command")[asked_before:]} == {6}
    console.card(p80_mm=250, condition="measuring")


def test_what_the_node_no_longer_has_counts_as_lost(console, start_node, subscriber):
    node = start_node()
    commit(node, 1)
    console.wait_for_stored([1])
    console.stop()
    node.value.outbox.max_summaries = 2
    commit(node, 5)
    subscriber.wait_for("summary", where=lambda each: each["seq"] == 6)
    console.start().wait_for_stored([1, 5, 6])
    wait_until(lambda: console.get("nodes")["nodes"][0]["lost"] == 3, "three lost")
    assert console.get("nodes")["nodes"][0]["missing"] == 0


def test_a_replaced_node_that_counts_from_one_again_is_followed(console, start_node, tmp_path):
    node = start_node()
    commit(node, 3)
    console.wait_for_stored([1, 2, 3])
    node.close()
    shutil.rmtree(tmp_path / "edge-01")
    commit(start_node(), 2, p80_mm=120)
    console.wait_for_stored([1, 1, 2, 2, 3])
    console.card(p80_mm=120, condition="measuring")


def test_the_board_goes_on_while_the_history_cannot_be_written(console, sender):
    with contextlib.closing(sqlite3.connect(console.history_file)) as other:
        other.execute("BEGIN IMMEDIATE")
        sender.send("camera/dp-1/latest", summary(222, seq=1))
        console.card(p80_mm=222)
        assert "History is not being stored" in console.get("overview")["notices"][0]


def test_an_alarm_keeps_its_message_its_picture_and_its_end(console, sender):
    raised = alarm()
    sender.send("camera/dp-1/alarm/fines", raised)
    sender.send("camera/dp-1/evidence/fines", jpeg())
    wait_until(lambda: console.stored("SELECT evidence FROM alarms") == [jpeg()], "the picture")
    sender.send("camera/dp-1/alarm/fines", alarm(state="cleared", raised_at=raised.since))
    console.card(alarms=[])
    wait_until(lambda: console.stored("SELECT cleared_ms FROM alarms")[0], "its end")
    (kept,) = console.get("point", node="edge-01", camera="dp-1")["alarms"]
    assert kept["message"] == raised.message
    assert kept["raised_s"] < kept["cleared_s"]
    assert console.http.get(f"/api/evidence/{kept['evidence']}").content == jpeg()


def test_a_shift_pools_each_face_once_and_exports_text_as_text(console, sender):
    day = date.today() - timedelta(days=7)

    def at(minute, *p80_mm, **fields):
        taken = f"{day}T07:{minute:02}:00Z"
        return summary(*p80_mm, seq=minute, captured_at=taken, file="=1+1.jpg", **fields)

    faces = [at(1, 200), at(2, 400)]
    for made in [*faces, at(3, 400, repeat=True), at(4, state="dust", reason="@SUM(A1)")]:
        sender.measure(made, "-2=3")
    console.wait_for_stored([1, 2, 3, 4])
    at_s = faces[0].captured_at.timestamp()
    (line,) = console.get("shift", at_s=at_s)["lines"]
    assert (line["frames"], line["unmeasured"]) == (4, {"Dust": 1})
    assert line["pooled"] == pool(faces).model_dump(mode="json")
    assert console.get("shift", at_s=at_s - DAY_S)["lines"][0]["pooled"] is None

    (row,) = read_csv(console.http.get("/api/shift.csv", params={"at_s": at_s}))
    assert (row["camera"], row["faces"], row["start_utc"]) == ("'-2=3", "2", f"{day} 06:00:00")
    assert float(row["p80_mm"]) == line["pooled"]["size_mm"]["p80"]
    span = {"node": "edge-01", "camera": "-2=3", "end_s": at_s + 3600}
    frames = read_csv(console.http.get("/api/frames.csv", params=span))
    assert [row["p80_mm"] for row in frames] == ["200.0", "400.0", "400.0", ""]
    assert (frames[3]["file"], frames[3]["reason"]) == ("'=1+1.jpg", "'@SUM(A1)")


def test_an_impossible_curve_spoils_only_its_own_line_of_the_shift(console, sender):
    taken = summary().captured_at
    sender.measure(summary(seq=1, captured_at=taken, passing=[{"sieve_mm": 1, "share": 1}]))
    sender.measure(summary(seq=2, captured_at=taken), "dp-2")
    console.wait_for_stored([1, 2])
    spoilt, sound = console.get("shift", at_s=taken.timestamp())["lines"]
    assert (spoilt["pooled"], spoilt["unmeasured"]) == (None, {"Unreadable": 1})
    assert sound["pooled"]["size_mm"]["p80"] == 300


@pytest.mark.parametrize("every_s", [20, 3000])
def test_a_long_trend_is_the_mean_of_the_new_faces(history, every_s):
    def frame(index):
        kind = [{}, {"repeat": True}, {"state": "dark"}][index % 3]
        p80_mm = 900 if kind else 100 if index < 750 else 300
        return summary(p80_mm, seq=index + 1, age_s=(1500 - index) * every_s, **kind)

    fill(history, map(frame, range(1500)))
    queries, now_ms = Queries(history.path), rows.milliseconds(time.time())
    trend = queries.trend(KEY, 0, now_ms)
    assert (trend["step_s"] >= 3600) == (every_s == 3000)
    assert sum(step["faces"] for step in trend["steps"]) == 500
    total_mm = sum(step["faces"] * (step["p80_mm"] or 0) for step in trend["steps"])
    assert total_mm / 500 == pytest.approx(200, abs=0.01)
    assert [each.seq for each in queries.summaries(KEY, 0, now_ms)] == list(range(1, 1501))


def test_the_oldest_history_goes_by_age_and_by_size(history):
    fill(history, (summary(seq=n + 1, age_s=n * DAY_S / 100) for n in range(1000)))

    def left(keep_days, max_mb):
        list(history.prune(time.time(), keep_days, max_mb))
        history.commit()
        return sorted(each.seq for each in Queries(history.path).summaries(KEY, 0, 2**50))

    assert len(left(20, 100)) == 1000
    assert 700 <= len(by_age := left(7, 100)) <= 801
    assert 0 < len(by_size := left(7, 0.12)) < len(by_age)
    assert by_size == by_age[: len(by_size)]


def test_a_newer_or_damaged_history_is_refused_and_left_alone(history, tmp_path):
    with contextlib.closing(sqlite3.connect(history.path)) as sqlite:
        assert sqlite.execute("PRAGMA user_version").fetchone() == (rows.FORMAT,)
        sqlite.execute("PRAGMA user_version = 99")
    with pytest.raises(DrawpointError, match="format 99 and needs a newer drawpoint"):
        History(history.path)
    (damaged := tmp_path / "damaged.db").write_bytes(b"no database" * 100)
    with pytest.raises(DrawpointError, match="move it away"):
        History(damaged)
    assert damaged.read_bytes() == b"no database" * 100
