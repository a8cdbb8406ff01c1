"""What the overview says, whatever the broker sends."""

import json
from datetime import UTC, datetime, timedelta

from edge.console.board import MAX_POINTS, Board
from edge.console.cards import notices
from edge.console.letters import Letter
from tests.console.mine import Sender, alarm, jpeg, summary
from tests.support.waiting import wait_until


def test_a_node_that_vanishes_is_offline_with_all_its_draw_points(console, start_node):
    node = start_node(cameras=["dp-1", "dp-2"])
    node.call(node.value.publisher.commit, summary(camera="dp-1"), None)
    console.card(condition="measuring")
    console.card("dp-2", label="Waiting")
    node.close()
    console.card(condition="offline", p80_mm=300)
    console.card("dp-2", condition="offline")
    assert console.get("overview")["notices"] == ["Node edge-01 is offline."]


def test_an_online_that_outlived_its_node_is_not_believed(
    idle_console, start_node, subscriber, sender
):
    node = start_node()
    health = subscriber.wait_for("health")[0]
    node.close()
    subscriber.wait_for_payload("status", b"offline")
    sender.send("status", "online")
    sender.send("health", health | {"at": (datetime.now(UTC) - timedelta(minutes=5)).isoformat()})
    sender.send("camera/dp-1/latest", summary(seq=1, age_s=300))
    console = idle_console.start().live()
    console.card(condition="offline", label="Silent")
    assert console.get("nodes")["nodes"][0]["status"] == "silent"
    sender.send("health", health)
    console.card(condition="measuring")


def test_after_the_broker_lost_its_memory_nothing_is_healthy(console, broker, sender):
    sender.measure(summary(seq=1))
    console.card(condition="measuring")
    broker.stop()
    wait_until(lambda: console.get("overview")["link_problem"], "the loss of the link")
    console.stop()
    console.start()
    broker.start()
    console.live().card(condition="offline", label="Silent", p80_mm=300)


def test_alarms_come_first_and_old_or_unsized_data_says_so(console, sender):
    sender.measure(summary(seq=1, age_s=3600), "old")
    sender.measure(summary(seq=2), "dp-10")
    sender.measure(summary(seq=3), "dp-9")
    sender.measure(summary(seq=4, state="dust", reason="haze hides the pile"), "dusty")
    sender.measure(summary(seq=5, age_s=-3600), "early")
    sender.send("camera/z/alarm/fines", alarm())
    console.card("z")
    cards = console.get("overview")["cards"]
    assert [card["camera"] for card in cards] == ["z", "old", "dusty", "dp-9", "dp-10", "early"]
    assert [card["label"] for card in cards[1:4]] == ["Old data", "Dust", "Measured"]
    assert (cards[2]["p80_mm"], cards[2]["why"]) == (None, "haze hides the pile")
    assert cards[5]["why"] == "The node's clock is ahead"
    assert cards[5]["time_s"] <= console.get("overview")["now_s"]


def test_the_sender_is_read_from_the_topic_and_can_be_cleared_away(console, subscriber, sender):
    sender.measure(summary(200, seq=1))
    other = Sender(subscriber, "edge-02")
    other.measure(summary(900, seq=1, node="edge-01", camera="dp-1"), "dp-2")
    console.card("dp-2", node="edge-02", p80_mm=900)
    console.card(p80_mm=200)
    other.send("status", b"")
    wait_until(lambda: len(console.get("cameras")) == 1, "the node to go")


def test_malformed_and_oversized_payloads_are_counted_and_never_shown(console, sender):
    good = json.loads(summary(seq=2).to_json())
    sender.measure(summary(111, seq=1))
    sender.send("camera/dp-1/overlay", jpeg())
    wait_until(lambda: console.card()["picture"], "the picture")
    changes = [
        {"schema": 2},
        {"state": "dark"},
        {"seq": 2**70},
        {"seq": -1},
        {"fines_share": float("nan")},
        {"captured_at": "0001-01-01T00:00:00+10:00"},
        {"size_mm": good["size_mm"] | {"p80": 1e300}},
        {"passing": good["passing"] * 10},
        {"reason": "x" * 20_000},
    ]
    junk = [b"\xff\xfe", b"[]", b"null", b"{", b"[" * 10_000]
    bad = [("camera/dp-1/latest", good | change) for change in changes]
    topics = ["status", "health", "reply", "camera/dp-1/summary", "camera/dp-1/alarm/fines"]
    bad += [(topic, payload) for topic in topics for payload in junk]
    bad += [("camera/dp-1/overlay", data) for data in (b"<svg/>", jpeg() + bytes(5_000_000))]
    sender.send(f"camera/{'x' * 101}/summary", good, retain=False)
    for topic, payload in bad:
        sender.send(topic, payload, retain=False)
    wait_until(lambda: console.get("nodes")["unreadable"] == len(bad), "all of them")
    console.card(label="Unreadable", condition="old", p80_mm=111, picture=None, alarms=[])
    sender.measure(summary(222, seq=2))
    console.card(condition="measuring", p80_mm=222)
    console.wait_for_stored([1, 2])


def test_a_flood_of_names_is_bounded_and_announced():
    board = Board(health_interval_s=30)
    letters = [Letter("n", str(number), "latest", "", summary()) for number in range(1001)]
    assert sum(map(board.admit, letters)) == len(board.points) == MAX_POINTS
    assert "Only the first 1,000" in notices(board, 0)[-1]
