"""The shipped mosquitto config and ACL, with only the paths and the listener's address changed."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from edge.config.broker import MqttSettings
from edge.mqtt.connection import BrokerError, Message, connect
from tests.cameras.certificate import write_certificate_and_key
from tests.support.service import PREFIX
from tests.support.updates import Engineer

SHIPPED = Path(__file__).parents[2] / "deploy/mosquitto"
USERS = ["edge-01", "console", "engineer", "subscriber", "scada", "moisture"]
WATCHERS = "console engineer subscriber"
PUSHERS = "console engineer"
RIGHTS = {  # topic: (who may write, who may read)
    f"{PREFIX}status": ("edge-01", WATCHERS),
    f"{PREFIX}health": ("edge-01", WATCHERS),
    f"{PREFIX}camera/dp-1/summary": ("edge-01", WATCHERS),
    f"{PREFIX}camera/dp-1/alarm/fines": ("edge-01", WATCHERS),
    f"{PREFIX}camera/dp-1/evidence/fines": ("edge-01", WATCHERS),
    f"{PREFIX}command": (PUSHERS, f"edge-01 {PUSHERS}"),
    f"{PREFIX}reply": ("edge-01", PUSHERS),
    f"{PREFIX}config/desired": (PUSHERS, f"edge-01 {PUSHERS}"),
    f"{PREFIX}config/reported": ("edge-01", PUSHERS),
    f"{PREFIX}model/chunk/0": ("engineer", f"edge-01 {PUSHERS}"),
    f"{PREFIX}moisture/dp-1": ("moisture", f"edge-01 {PUSHERS}"),
    "drawpoint/north/edge-02/camera/dp-1/summary": ("", WATCHERS),
    "drawpoint/north/edge-02/config/desired": (PUSHERS, PUSHERS),
    "drawpoint/north/subscriber/status": ("", WATCHERS),
    "drawpoint/south/edge-01/command": ("", ""),
    "spBv1.0/north/NBIRTH/edge-01": ("edge-01", "scada"),
    "spBv1.0/north/DDATA/edge-01/dp-1": ("edge-01", "scada"),
    "spBv1.0/north/NCMD/edge-01": ("scada", "edge-01 scada"),
    "spBv1.0/STATE/scada": ("scada", "edge-01 scada"),
}


@pytest.fixture
def login(idle_broker, tmp_path):
    pem = write_certificate_and_key(tmp_path / "broker.pem")
    text = (SHIPPED / "drawpoint.conf").read_text()
    shipped = dict(line.split(" ", 1) for line in text.splitlines() if line[:1].isalpha())
    assert Path(shipped.pop("acl_file")).name == "drawpoint.acl"
    del shipped["listener"], shipped["password_file"]
    shipped |= {"certfile": pem, "keyfile": pem, "persistence_location": f"{tmp_path}/"}
    idle_broker.start(
        *(f"{key} {value}" for key, value in shipped.items()),
        acl=(SHIPPED / "drawpoint.acl").read_text(),
        users={user: f"{user}'s" for user in USERS},
    )
    address = {"port": idle_broker.port, "ca_file": pem}
    return lambda user: address | ({"user": user, "password": f"{user}'s"} if user else {})


def test_each_role_has_its_rights_and_no_others(login, idle_broker):
    writers, readers = ({topic: set() for topic in RIGHTS} for _ in range(2))

    async def try_everything():
        async with AsyncExitStack() as stack:
            connections = {}
            for user in USERS:
                connections[user] = await stack.enter_async_context(
                    connect(
                        MqttSettings(**login(user)),
                        user,
                        on_message=lambda message, user=user: readers[message.topic].add(user),
                    )
                )
                await connections[user].subscribe("#")
            anyone = await stack.enter_async_context(
                connect(MqttSettings(port=idle_broker.open_port), "anyone")
            )
            for topic in RIGHTS:
                await anyone.publish(Message(topic, b"x"))
                for user, connection in connections.items():
                    if await connection.publish(Message(topic, b"x")) is None:
                        writers[topic].add(user)
            # The answer comes after all that the broker had queued for that client.
            await asyncio.gather(*(c.subscribe("end") for c in connections.values()))

    asyncio.run(try_everything())
    for topic, (may_write, may_read) in RIGHTS.items():
        assert writers[topic] == set(may_write.split()), topic
        assert readers[topic] == set(may_read.split()), topic


def test_no_one_gets_in_without_tls_and_a_password(login):
    async def enter(keys):
        async with connect(MqttSettings(**keys), "test"):
            pass

    node = login("edge-01")
    for keys in (login(None), node | {"password": "wrong"}, node | {"ca_file": None}):
        with pytest.raises(BrokerError):
            asyncio.run(enter(keys))


def test_a_node_works_within_its_rights(login, idle_broker, service):
    subscriber = idle_broker.subscribe()
    service.config["mqtt"] = {key: str(value) for key, value in login("edge-01").items()}
    engineer = Engineer(service)
    service.drop("a.jpg")
    service.start()
    subscriber.wait_for("summary")
    subscriber.publish(f"{PREFIX}command", {"command": "replay", "from_seq": 1})
    subscriber.wait_for("reply")
    subscriber.wait_for("summary", count=2)
    engineer.mqtt = MqttSettings(**login("engineer"))
    assert engineer.push(budget_s=100).status == "applied"
    assert service.stop() == 0
    assert "refuses" not in service.log
