"""One connection to the broker, driven by asyncio.

Each connection has a paho client of its own, so paho never resends from memory what the outbox
resends from disk. There is no network thread for an exception to kill.
"""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, NoReturn, cast

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.broker import MqttSettings
from edge.errors import ConfigError, DrawpointError
from edge.mqtt.threads import CallThread

# Far above any valid message, so that an oversized one arrives and can be told why it is refused.
MAX_INCOMING_BYTES = 16_000_000
_ANSWER_TIMEOUT_S = 15
_TLS_HINT = "the broker may want a client certificate, or have no TLS (then set `tls: false`)"
_MAX_IN_FLIGHT = 20
_PUBLISH_OVERHEAD_BYTES = 10


class BrokerError(DrawpointError):
    """The broker cannot be reached, said no, or went away."""


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    retain: bool = False


class Connection:
    """Made by `connect`. Once it is lost, futures that wait for the broker are cancelled."""

    def __init__(self, client: paho.Client, on_message: Callable[[Message], None]) -> None:
        self.window = _MAX_IN_FLIGHT
        """How many messages may await their acknowledgement at once."""
        self.max_packet_bytes = 2**28
        self._client = client
        self._on_message = on_message
        self._loop = asyncio.get_running_loop()
        self.lost: asyncio.Future[str] = self._loop.create_future()
        self.accepted: asyncio.Future[str | None] = self._loop.create_future()
        self._answers: dict[int, asyncio.Future[str | None]] = {}
        self._socket = cast(socket.socket, client.socket())
        self._descriptor = self._socket.fileno()
        client.on_connect = self._on_connect
        client.on_disconnect = self._on_disconnect
        client.on_publish = lambda _, __, mid, reason, ___: self._answer(mid, reason)
        client.on_subscribe = lambda _, __, mid, reasons, ___: self._answer(mid, reasons[0])
        client.on_message = self._receive
        client.on_socket_close = lambda *_: self._unwatch()
        client.on_socket_register_write = lambda *_: self._watch_writes()
        client.on_socket_unregister_write = lambda *_: self._unwatch_writes()
        self._loop.add_reader(self._descriptor, self._read)
        self._watch_writes()
        self._timer = self._loop.call_later(1, self._keep_alive)

    def fits(self, message: Message) -> bool:
        """Whether the broker takes a packet of this size. Only MQTT 5 states the limit."""
        size = len(message.topic.encode()) + len(message.payload) + _PUBLISH_OVERHEAD_BYTES
        return size <= self.max_packet_bytes

    def publish(self, message: Message) -> asyncio.Future[str | None]:
        """At QoS 1. The result is None if the broker accepted it, or its reason for refusing."""
        if self.lost.done():
            return self._await_answer(None)
        sent = self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)
        return self._await_answer(sent.mid)

    def send_unconfirmed(self, message: Message) -> None:
        """At QoS 0, on a connection that is not lost."""
        self._client.publish(message.topic, message.payload, qos=0)

    def subscribe(self, topic: str, *, mark_old: bool = False) -> asyncio.Future[str | None]:
        """At QoS 1, with a result like that of `publish`.

        With `mark_old`, `Message.retain` means that a message was there before the subscription.
        """
        if self._client.protocol == paho.MQTTv5:
            options = SubscribeOptions(qos=1, retainAsPublished=not mark_old)
            return self._await_answer(self._client.subscribe(topic, options=options)[1])
        return self._await_answer(self._client.subscribe(topic, qos=1)[1])

    def unsubscribe(self, topic: str) -> None:
        if not self.lost.done():
            self._client.unsubscribe(topic)

    async def confirm(self, answer: asyncio.Future[str | None], what: str) -> None:
        """Wait for an answer. Raises BrokerError for a refusal, silence or a lost connection."""
        await asyncio.wait([answer], timeout=_ANSWER_TIMEOUT_S)
        if answer.cancelled():
            raise BrokerError(f"{self.lost.result()}, with no answer to {what}")
        if not answer.done():
            raise BrokerError(f"the broker did not answer {what}")
        if answer.result():
            raise BrokerError(f"the broker refused {what}: {answer.result()}")

    async def until_lost(self) -> NoReturn:
        raise BrokerError(await asyncio.shield(self.lost))

    def drop(self, cause: str) -> None:
        """Cut the connection. The broker then publishes the will."""
        if self.lost.done():
            return
        self.lost.set_result(cause)
        self._timer.cancel()
        self._unwatch()
        # paho calls these again when it is collected, by when the descriptor may be another's.
        self._client.on_socket_close = None
        self._client.on_socket_register_write = None
        self._client.on_socket_unregister_write = None
        self._socket.close()
        for answer in (self.accepted, *self._answers.values()):
            answer.cancel()

    def disconnect(self, *, with_will: bool = False) -> None:
        """Leave in good order. The broker drops the will, unless it is asked for on MQTT 5."""
        if not self.lost.done():
            reason = ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message")
            self._client.disconnect(reason if with_will else None)
            self._step(self._client.loop_write)

    def _await_answer(self, packet_id: int | None) -> asyncio.Future[str | None]:
        answer: asyncio.Future[str | None] = self._loop.create_future()
        if packet_id is None or self.lost.done():
            answer.cancel()
        else:
            self._answers[packet_id] = answer
        return answer

    def _answer(self, packet_id: int, reason: ReasonCode) -> None:
        answer = self._answers.pop(packet_id, None)
        if answer and not answer.done():
            answer.set_result(str(reason) if reason.is_failure else None)

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: ReasonCode, limits: Any) -> None:
        self.window = min(self.window, getattr(limits, "ReceiveMaximum", self.window))
        self.max_packet_bytes = getattr(limits, "MaximumPacketSize", self.max_packet_bytes)
        self.accepted.set_result(str(reason) if reason.is_failure else None)

    def _on_disconnect(self, _: Any, __: Any, flags: Any, reason: ReasonCode, ___: Any) -> None:
        told = flags.is_disconnect_packet_from_server
        cause = f"the broker hung up: {reason}" if told else "the connection was lost"
        # With TLS 1.3, a missing client certificate shows only after the handshake.
        if isinstance(self._socket, ssl.SSLSocket) and not self.accepted.done():
            cause += " (the broker may want a client certificate)"
        self.drop(cause)

    def _receive(self, _: Any, __: Any, message: paho.MQTTMessage) -> None:
        if len(message.payload) <= MAX_INCOMING_BYTES:
            received = Message(message.topic, bytes(message.payload), bool(message.retain))
            self._loop.call_soon(self._on_message, received)

    def _watch_writes(self) -> None:
        self._loop.add_writer(self._descriptor, self._step, self._client.loop_write)

    def _unwatch_writes(self) -> None:
        self._loop.remove_writer(self._descriptor)

    def _unwatch(self) -> None:
        self._loop.remove_reader(self._descriptor)
        self._unwatch_writes()

    def _read(self) -> None:
        self._step(self._client.loop_read)
        # TLS may hold decrypted bytes that no longer show on the socket.
        tls = self._socket
        while isinstance(tls, ssl.SSLSocket) and not self.lost.done() and tls.pending():
            self._step(self._client.loop_read)

    def _keep_alive(self) -> None:
        self._timer = self._loop.call_later(1, self._keep_alive)
        self._step(self._client.loop_misc)

    def _step(self, step: Callable[[], int]) -> None:
        try:
            if step() != paho.MQTT_ERR_SUCCESS:
                self.drop("the connection was lost")
        except Exception as error:  # paho raises all sorts on a packet that it cannot parse.
            self.drop(f"the broker sent a packet that cannot be read ({error})")


@contextlib.asynccontextmanager
async def connect(
    settings: MqttSettings,
    client_id: str,
    *,
    will: Message | None = None,
    on_message: Callable[[Message], None] = lambda message: None,
    on_dialled: Callable[[], None] = lambda: None,
) -> AsyncIterator[Connection]:
    """One attempt, with a clean session. Raises BrokerError, which names the cause."""
    with contextlib.closing(CallThread()) as thread:
        client = await thread.call(lambda: _dial(settings, client_id, will))
    connection = Connection(client, on_message)
    try:
        on_dialled()
        await connection.confirm(connection.accepted, "the login")
        yield connection
    finally:
        connection.drop("closed")


def _dial(settings: MqttSettings, client_id: str, will: Message | None) -> paho.Client:
    client = paho.Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        protocol=paho.MQTTv5 if settings.protocol == "5" else paho.MQTTv311,
        reconnect_on_failure=False,
    )
    if will:
        client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
    limits = None
    if settings.protocol == "5":
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_INCOMING_BYTES
    address = f"{settings.host}:{settings.tcp_port}"
    try:
        if settings.user:
            client.username_pw_set(settings.user, settings.read_password())
        if settings.uses_tls:
            client.tls_set_context(_tls_context(settings))
        client.connect(settings.host, settings.tcp_port, settings.keepalive_s, properties=limits)
        # Small packets would otherwise wait up to 40 ms for the one before them to be confirmed.
        if isinstance(tcp := client.socket(), socket.socket):
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return client
        raise ConnectionResetError(0, "the broker hung up at once")
    except ConfigError as error:
        raise BrokerError(f"mqtt: {error}") from None
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message}); check mqtt.ca_file"
    except (ssl.SSLError, ConnectionResetError) as error:
        cause = error.strerror or str(error)
        if settings.uses_tls:
            cause = f"TLS failed ({cause}); {_TLS_HINT}"
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise BrokerError(f"cannot connect to {address}: {cause}")


class _TidySocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        # paho leaves the socket of a failed handshake open.
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    key = "ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        key = "cert_file and key_file"
        if settings.cert_file:
            # Without a password OpenSSL would ask the terminal for an encrypted key's.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise ConfigError(f"cannot load the {key}: {error.strerror}") from None
    context.sslsocket_class = _TidySocket
    return context
