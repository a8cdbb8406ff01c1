import pytest
from hypothesis import given, settings, strategies

from edge.mqtt.connection import Message
from edge.service.plant.readings import Reading
from edge.service.plant.sparkplug.session import Session
from tests.plant.host import Host, command, state, units
from tests.plant.samples import DUSTY, MEASURED, UNREACHABLE

NCMD = "spBv1.0/north/NCMD/edge-01"
STATE = "spBv1.0/STATE/scada"
BIRTHS = ["NBIRTH", "DBIRTH a"]


class Talk:
    """A session with one camera, and the host that listens to it."""

    def __init__(self, primary_host=None):
        self.session = Session("north", "edge-01", primary_host, bd_seq=5)
        self.host = Host()
        self.readings = {"a": Reading()}
        self.now_s = 0

    def hear(self, after_s=10, **readings):
        self.now_s += after_s
        self.readings |= readings
        self.messages = self.session.news(None, self.readings, self.now_s)
        return self.host.read(self.messages)

    def tell(self, topic, payload, retain=False):
        self.session.receive(Message(topic, payload, retain))

    def values(self, *prefixes):
        return [value for name, value in self.host.tags["a"].items() if name.startswith(prefixes)]


@pytest.fixture
def talk():
    talk = Talk()
    assert talk.hear() == BIRTHS
    return talk


def test_a_birth_has_units_and_null_sizes(talk):
    assert talk.host.births == [5]
    assert talk.values("size/", "fines") == [None] * 7
    assert talk.host.tags["a"]["state"] == "waiting"
    expected = {"size/p80": "mm", "interval/p50_low": "mm", "fines": "%"}
    assert expected.items() <= units(talk.messages[1].payload).items()


def test_a_summary_arrives_with_its_flags_and_only_once(talk):
    assert talk.hear(a=Reading(MEASURED)) == ["DDATA a"]
    assert talk.values("size/") == [31, 58, 214.5, 430, 560, 910]
    assert talk.values("extrapolated/") == [True, False, False, False, False, True]
    assert talk.values("interval/") == [190, 240, 380, 490]
    assert talk.values("summary_seq", "fines", "repeat") == [7, 17, True]
    assert talk.host.tags["a"]["captured_at"] == MEASURED.captured_at
    assert talk.hear() == []


@pytest.mark.parametrize("reading", [Reading(DUSTY), Reading()])
def test_sizes_turn_null_when_there_is_no_measurement(talk, reading):
    talk.hear(a=Reading(MEASURED))
    assert talk.hear(a=reading) == ["DDATA a"]
    results = talk.values("size/", "interval/", "extrapolated/", "fines", "fragments", "repeat")
    assert set(results) == {None}


def test_a_share_of_zero_is_not_null(talk):
    talk.hear(a=Reading(MEASURED.model_copy(update={"fines_share": 0.0})))
    assert talk.values("fines") == [0]


def test_alarms_are_booleans_and_null_when_unknown(talk):
    talk.hear(a=Reading(raised=frozenset({"oversize"})))
    assert talk.values("alarm/oversize", "alarm/blocked") == [True, False]
    talk.hear(a=Reading(raised=None))
    assert set(talk.values("alarm/")) == {None}


def test_a_lost_camera_dies_and_the_node_carries_its_alarm(talk):
    talk.hear(a=Reading(MEASURED))
    last_values = talk.host.tags["a"]
    assert talk.hear(a=Reading(UNREACHABLE, lost=True)) == ["DDATA a", "DDEATH a"]
    assert last_values["size/p80"] is None
    assert talk.hear(a=Reading(UNREACHABLE, True, frozenset({"no_view"}))) == ["NDATA"]
    assert talk.host.tags[None]["no_view/a"] is True
    talk.tell(NCMD, command())
    assert talk.hear() == ["NBIRTH"]
    assert talk.hear(a=Reading(MEASURED)) == ["NDATA", "DBIRTH a"]


def test_seq_wraps(talk):
    for seq in range(600):
        assert talk.hear(a=Reading(MEASURED.model_copy(update={"seq": seq}))) == ["DDATA a"]


def test_changed_cameras_cause_a_rebirth(talk):
    assert talk.hear(b=Reading()) == [*BIRTHS, "DBIRTH b"]
    del talk.readings["b"]
    assert talk.hear() == ["DDEATH b", *BIRTHS]
    assert "no_view/b" not in talk.host.tags[None]


def test_hasty_rebirth_requests_stop_the_data_and_share_one_birth(talk):
    for _ in range(100):
        talk.tell(NCMD, command())
        assert talk.hear(after_s=0.01, a=Reading(MEASURED)) == []
    talk.tell(NCMD, command(value=False))
    assert talk.hear(after_s=1.5) == BIRTHS
    assert talk.host.births == [5, 5]
    assert talk.host.tags["a"]["size/p80"] == 430
    assert talk.hear() == []


@pytest.mark.parametrize(
    ("payload", "retain"),
    [
        (command(), True),
        (command(value=False), False),
        (command("Node Control/Reboot"), False),
        (command()[:-1], False),
        (command() * 1000, False),
        (command().replace(b"Node", b"\xff\xfe\xfd\xfc"), False),
        (b"\x7b" * 9000, False),
        (b"", False),
    ],
    ids=["retained", "false", "other", "cut", "huge", "not UTF-8", "nested", "empty"],
)
def test_other_commands_are_ignored(talk, payload, retain):
    talk.tell(NCMD, payload, retain)
    assert talk.hear() == []


@settings(deadline=None, database=None)
@given(strategies.binary(max_size=40), strategies.sampled_from([NCMD, STATE]))
def test_noise_changes_nothing(payload, topic):
    talk = Talk("scada")
    talk.tell(STATE, state(True, 100))
    talk.hear()
    talk.tell(topic, payload)
    assert talk.hear(a=Reading(MEASURED)) == ["DDATA a"]


def test_the_primary_host_is_awaited_and_its_old_will_is_ignored():
    talk = Talk("scada")
    for payload in [state(False, 100), state(True, 99), b"ONLINE", state("true", 101)]:
        talk.tell(STATE, payload)
        talk.tell(NCMD, command())
        assert talk.hear() == []
    talk.tell(STATE, state(True, 200))
    talk.tell(STATE, state(False, 100))
    assert talk.hear() == BIRTHS
    assert not talk.session.host_left
    talk.tell(STATE, state(False, 200))
    assert talk.session.host_left
    assert talk.hear(a=Reading(MEASURED)) == []
