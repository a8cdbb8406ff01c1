import contextlib

import pytest


@pytest.fixture
def idle_broker(tmp_path):
    """A mosquitto that the test starts itself, with settings of its choice."""
    from tests.support.broker import Broker

    with contextlib.closing(Broker(tmp_path / "broker")) as broker:
        yield broker


@pytest.fixture
def broker(idle_broker):
    return idle_broker.start()


@pytest.fixture
def subscriber(broker):
    return broker.subscribe()


@pytest.fixture
def service(tmp_path, idle_broker):
    """A node with one folder camera, not yet started. It must never log a traceback."""
    from tests.support.service import Service

    with contextlib.closing(Service(tmp_path / "node", idle_broker.port)) as service:
        yield service
    if (service.folder / "log").exists():
        print(service.log)
        assert "Traceback" not in service.log
