import asyncio

import pytest
import trustme

from edge.config.broker import MqttSettings
from edge.mqtt.connection import BrokerError, Message, connect

PASSWORD = "p@ss#1 ä"


def echo(payload=b"hello", **settings):
    async def run():
        received = asyncio.Queue()
        async with connect(MqttSettings(**settings), "t", on_message=received.put_nowait) as link:
            await link.confirm(link.subscribe("t"), "the subscription")
            await link.confirm(link.publish(Message("t", payload)), "the message")
            return (await asyncio.wait_for(received.get(), 30)).payload

    return asyncio.run(run())


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_wrong_password_is_named_and_not_shown(idle_broker, protocol):
    login = {"port": idle_broker.start(users={"a": PASSWORD}).port, "user": "a"}
    assert echo(**login, password=PASSWORD, protocol=protocol) == b"hello"
    with pytest.raises(BrokerError, match=r"^the broker refused the login: Not authorized$"):
        echo(**login, password="hunter2", protocol=protocol)


def test_a_broker_that_is_down_is_named(idle_broker):
    with pytest.raises(BrokerError, match=f"127.0.0.1:{idle_broker.port}: Connection refused"):
        echo(port=idle_broker.port)


def test_tls_to_a_plain_broker_names_the_remedy(broker):
    with pytest.raises(BrokerError, match="tls: false"):
        echo(port=broker.port, tls=True)


def start_with_tls(broker, name):
    authority = trustme.CA()
    files = {key: broker.folder / f"{key}.pem" for key in ("ca_file", "cert_file", "server")}
    authority.cert_pem.write_to_path(files["ca_file"])
    for key, identity in (("server", name), ("cert_file", "edge-01.example")):
        authority.issue_cert(identity).private_key_and_cert_chain_pem.write_to_path(files[key])
    server = files.pop("server")
    trust = f"cafile {files['ca_file']}", "require_certificate true"
    broker.start(*trust, f"certfile {server}", f"keyfile {server}")
    return files | {"port": broker.port}


def test_tls_needs_trust_in_both_directions(idle_broker):
    good = start_with_tls(idle_broker, "127.0.0.1")
    assert echo(b"x" * 500_000, **good) == b"x" * 500_000
    with pytest.raises(BrokerError, match="certificate is not trusted"):
        echo(**good | {"ca_file": None})
    with pytest.raises(BrokerError, match="client certificate"):
        echo(**good | {"cert_file": None})
    with pytest.raises(BrokerError, match="cannot load the ca_file: No such file"):
        echo(**good | {"ca_file": idle_broker.folder / "missing.pem"})


def test_another_hosts_certificate_is_refused(idle_broker):
    with pytest.raises(BrokerError, match="mismatch"):
        echo(**start_with_tls(idle_broker, "other.example"))
