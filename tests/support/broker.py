"""A real mosquitto on loopback, and a subscriber that records all it receives."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import uuid
from pathlib import Path

from paho.mqtt import client as paho

from tests.support.waiting import PATIENCE_S, wait_until

_TOOLS = Path(__file__).parents[2] / ".tools"


def find_program(name):
    folders = [os.environ["PATH"], "/usr/sbin", str(_TOOLS / "bin"), str(_TOOLS / "sbin")]
    program = shutil.which(name, path=os.pathsep.join(folders))
    assert program, f"{name} is not installed; `make test` installs it"
    return program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Broker:
    """`port` is for the code under test; `open_port` lets anyone do anything, for the test."""

    def __init__(self, folder):
        self.folder = folder
        self.port = self.open_port = free_port()
        while self.open_port == self.port:
            self.open_port = free_port()
        self._process = None
        self._subscribers = []
        folder.mkdir(exist_ok=True)

    def start(self, *settings, acl=None, users=None):
        """`settings` are lines of mosquitto.conf. They, `acl` and `users` apply to `port`."""
        lines = [
            "per_listener_settings true",
            f"user {getpass.getuser()}",
            "set_tcp_nodelay true",
            "max_queued_messages 1000000",
            f"listener {self.open_port} 127.0.0.1",
            "allow_anonymous true",
            f"listener {self.port} 127.0.0.1",
            f"allow_anonymous {'false' if users else 'true'}",
            *settings,
        ]
        if acl is not None:
            (self.folder / "acl").write_text(acl)
            lines.append(f"acl_file {self.folder / 'acl'}")
        if users:
            passwords = self.folder / "passwords"
            passwords.touch(0o600)
            for login in users.items():
                command = [find_program("mosquitto_passwd"), "-b", passwords, *login]
                subprocess.run(command, check=True, capture_output=True)
            lines.append(f"password_file {passwords}")
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        log = self.folder / "log"
        with log.open("w") as output:
            command = [find_program("mosquitto"), "-c", self.folder / "mosquitto.conf"]
            self._process = subprocess.Popen(command, stdout=output, stderr=output)
        wait_until(lambda: " running" in log.read_text() or self._process.poll(), log.read_text)
        assert self._process.poll() is None, log.read_text()
        return self

    def change_acl(self, acl):
        (self.folder / "acl").write_text(acl)
        self._process.send_signal(signal.SIGHUP)

    def stop(self, how=signal.SIGKILL):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def subscribe(self, topic="#", **options):
        self._subscribers.append(Subscriber(self.open_port, topic, **options))
        return self._subscribers[-1]

    def close(self):
        for subscriber in self._subscribers:
            subscriber.close()
        self.stop()


class Subscriber:
    """Topics are matched by their ending. With `durable`, the broker queues for it meanwhile."""

    def __init__(self, port, topic, durable=False):
        self.messages = []
        subscribed = threading.Event()
        client = self._client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=not durable
        )
        client.on_connect = lambda client, *_: client.subscribe(topic, qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: self.messages.append(message)
        client.reconnect_delay_set(0.05, 0.2)
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def payloads(self, ending):
        return [m.payload for m in list(self.messages) if m.topic.endswith(f"/{ending}")]

    def json(self, ending):
        return [json.loads(payload) for payload in self.payloads(ending) if payload]

    def wait_for(self, ending, count=1, where=lambda message: True):
        """The JSON messages that satisfy `where`, once there are at least `count`."""

        def enough():
            found = [message for message in self.json(ending) if where(message)]
            return len(found) >= count and found

        return wait_until(enough, lambda: f"{count} on {ending}: {self.payloads(ending)[-3:]}")

    def wait_for_payload(self, ending, payload):
        """Until the newest message on a topic is this one."""
        wait_until(lambda: self.payloads(ending)[-1:] == [payload], f"{payload} on {ending}")

    def publish(self, topic, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE_S)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
        # paho closes its wake-up sockets only when it is collected.
        self._client.__del__()
