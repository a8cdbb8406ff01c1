"""Which camera listens to which moisture topic."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from edge.mqtt.connection import Message
from edge.mqtt.link import Link
from edge.service.alarms.limits import Moisture
from edge.service.alarms.moisture import Gauge
from edge.service.alarms.profile import Profile

log = logging.getLogger(__name__)

# The broker's stored reading has this long to arrive before it is missed.
_GRACE_S = 10


class Gauges:
    def __init__(self, link: Link, on_reading: Callable[[Profile, Moisture], None]) -> None:
        self.problems: dict[str, str] = {}
        """By camera."""
        self._link = link
        self._on_reading = on_reading
        self._gauges: dict[tuple[str | None, str | None], Gauge] = {}
        self._listeners: dict[str, list[Profile]] = {}
        self._started_s = time.monotonic()

    def follow(self, profiles: Iterable[Profile]) -> None:
        """A gauge that stays in use keeps its reading."""
        old, old_topics = self._gauges, set(self._listeners)
        self._gauges, self._listeners = {}, defaultdict(list)
        for profile in profiles:
            if topic := profile.moisture_topic:
                source = _source(profile)
                self._gauges[source] = old.get(source) or Gauge(source[1])
                self._listeners[topic].append(profile)
        # A new gauge on an old topic subscribes again, to be sent the stored reading.
        fresh = {str(topic) for topic, _ in self._gauges.keys() - old.keys()}
        for topic in (old_topics - self._listeners.keys()) | (old_topics & fresh):
            self._link.unsubscribe(topic)
        for topic in fresh:
            self._link.subscribe(topic, self._receive, mark_old=True)

    def reading(self, profile: Profile) -> Moisture | None:
        gauge = self._gauges.get(_source(profile))
        return gauge.reading(time.monotonic(), profile.settings.wet_muck) if gauge else None

    def look_for_problems(self) -> None:
        now_s, found = time.monotonic(), {}
        for topic, profiles in self._listeners.items():
            for profile in profiles:
                cause = self._gauges[_source(profile)].problem(now_s, profile.settings.wet_muck)
                if cause and now_s - self._started_s > _GRACE_S:
                    found[profile.camera] = f"no moisture on {topic} for wet_muck: {cause}"
                    if profile.camera not in self.problems:
                        log.warning("%s: %s", profile.camera, found[profile.camera])
        self.problems.clear()
        self.problems.update(found)

    def _receive(self, message: Message) -> None:
        profiles = self._listeners.get(message.topic, [])
        for source in {_source(profile) for profile in profiles}:
            self._gauges[source].receive(message, time.monotonic())
        for profile in profiles:
            if moisture := self.reading(profile):
                self._on_reading(profile, moisture)


def _source(profile: Profile) -> tuple[str | None, str | None]:
    return profile.moisture_topic, profile.settings.wet_muck.moisture_key
