"""Messages that the broker will not take: they are held back and retried, and block no others."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from edge.mqtt.connection import Message

log = logging.getLogger(__name__)

_DENIED_WAITS_S = (1, 30)
# Each retry of these may cost a connection.
_TOO_LARGE_WAITS_S = (60, 3600)
_SEARCH_LENGTH = 40


@dataclass
class _Refusal:
    reason: str
    from_bytes: int
    """The topic's smaller messages still go. 0 if the topic itself is denied."""
    wait_s: float = 0
    retry: asyncio.TimerHandle | None = None


class Refusals:
    def __init__(self, retry: Callable[[str], None]) -> None:
        self._retry = retry
        self._topics: dict[str, _Refusal] = {}
        self._suspect: str | None = None
        self._search_left = 0

    @property
    def searching(self) -> bool:
        """After a cut, messages go one at a time to show whether one of them caused it."""
        return self._search_left > 0

    def reasons(self) -> dict[str, str]:
        return {topic: refusal.reason for topic, refusal in self._topics.items()}

    def denied_topics(self) -> list[str]:
        return [topic for topic, r in self._topics.items() if r.retry and r.from_bytes == 0]

    def holds(self, message: Message) -> bool:
        refusal = self._topics.get(message.topic)
        return bool(refusal and refusal.retry and len(message.payload) >= refusal.from_bytes)

    def connected(self) -> None:
        """A restarted broker may have new rules."""
        for topic in self.denied_topics():
            self._release(topic)

    def accepted(self, message: Message) -> None:
        self._search_left = max(0, self._search_left - 1)
        if self._suspect == message.topic:
            self._suspect = None
        refusal = self._topics.get(message.topic)
        if refusal and (message.retain or len(message.payload) >= refusal.from_bytes):
            log.info("the broker takes %s again", message.topic)
            held = refusal.retry
            del self._topics[message.topic]
            if held:
                held.cancel()
                self._retry(message.topic)

    def refused(self, message: Message, reason: str) -> None:
        self._search_left = max(0, self._search_left - 1)
        too_large = reason == "Packet too large"
        self._hold(message, reason, len(message.payload) if too_large else 0)

    def too_large(self, message: Message, limit_bytes: int) -> None:
        """It was never sent, so it needs no hold: each new connection states its limit."""
        if message.topic not in self._topics:
            reason = f"{len(message.payload)} bytes do not fit its packet limit of {limit_bytes}"
            self._note(message.topic, _Refusal(reason, len(message.payload)))

    def cut_off(self, unanswered: list[Message], *, link_worked: bool) -> None:
        """A broker that has not stated its packet limit just hangs up on what is over it."""
        if unanswered:
            self._search_left = _SEARCH_LENGTH
        if len(unanswered) != 1 or not link_worked:
            return
        message = unanswered[0]
        if message.topic == self._suspect:
            reason = "it hangs up on this message, which is probably over its packet limit"
            # A retained topic's next value is about as large, so all of it waits.
            self._hold(message, reason, 1 if message.retain else len(message.payload))
        self._suspect = message.topic

    def _hold(self, message: Message, reason: str, from_bytes: int) -> None:
        if self.holds(message):
            return
        first_s, longest_s = _TOO_LARGE_WAITS_S if from_bytes else _DENIED_WAITS_S
        earlier = self._topics.get(message.topic, _Refusal("", 0))
        if earlier.retry:
            earlier.retry.cancel()
        wait_s = min(max(first_s, 2 * earlier.wait_s), longest_s)
        retry = asyncio.get_running_loop().call_later(wait_s, self._release, message.topic)
        self._note(message.topic, _Refusal(reason, from_bytes, wait_s, retry))

    def _note(self, topic: str, refusal: _Refusal) -> None:
        if self._topics.get(topic, _Refusal("", 0)).reason != refusal.reason:
            log.warning("the broker refuses %s: %s", topic, refusal.reason)
        self._topics[topic] = refusal

    def _release(self, topic: str) -> None:
        refusal = self._topics[topic]
        if refusal.retry:
            refusal.retry.cancel()
            refusal.retry = None
        self._retry(topic)
