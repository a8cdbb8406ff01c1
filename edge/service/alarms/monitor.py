"""Feeds each camera's alarms and shifts with summaries, moisture, time and config changes."""

import asyncio
import contextlib
import logging
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from edge.config.schema import Config
from edge.messages.alarm import Alarm, AlarmName
from edge.mqtt import topics
from edge.mqtt.database import StorageError
from edge.service.alarms.evidence import Evidence
from edge.service.alarms.gauges import Gauges
from edge.service.alarms.ledger import Ledger
from edge.service.alarms.limits import Moisture
from edge.service.alarms.profile import Profile
from edge.service.alarms.store import CameraState, Store, retained_alarms
from edge.service.jobs import Outcome

if TYPE_CHECKING:
    from edge.service.node import Node

log = logging.getLogger(__name__)

_TICK_S = 1


class Monitor:
    def __init__(self, node: "Node") -> None:
        self.gauges = Gauges(node.link, self._see_moisture)
        self._node = node
        self._store = Store(node.outbox, node.publisher)
        self._ledger = Ledger(self._store)
        self._evidence = Evidence(node)
        self._config: Config | None = None
        self._profiles: dict[str, Profile] = {}
        self._heard_at_s: dict[str, float] = {}
        self._states = self._store.cameras()
        self._store.commit()
        # If a camera's state was lost, what the broker shows must still be able to clear.
        for alarm in retained_alarms(node.outbox.database):
            watch = self._states.setdefault(alarm.camera, CameraState()).watch
            watch.alarms.setdefault(alarm.name, alarm)
        self._follow_config()
        for summary in self._store.uncounted():
            self.see(Outcome(summary))

    def see(self, outcome: Outcome) -> None:
        """Count a summary that has just been committed."""
        summary, camera = outcome.summary, str(outcome.summary.camera)
        assert summary.seq
        config = self._follow_config()
        self._store.counted(summary.seq)
        if profile := self._profiles.get(camera):
            state, now_s = self._states[camera], time.monotonic()
            elapsed_s, self._heard_at_s[camera] = now_s - self._heard_at_s[camera], now_s
            self._evidence.note(outcome)
            changed = state.watch.see(summary, elapsed_s, profile, self.gauges.reading(profile))
            if config.shifts.enabled:
                self._ledger.add(summary, state.tallies, config)
            self._announce(changed)
            self._store.put_camera(camera, state)
        self._store.commit()

    async def run(self) -> None:
        while True:
            await self.tick()
            await asyncio.sleep(_TICK_S)

    async def tick(self) -> None:
        config, now = self._follow_config(), datetime.now(UTC)
        self.gauges.look_for_problems()
        for camera, profile in self._profiles.items():
            silent_s = time.monotonic() - self._heard_at_s[camera]
            self._announce(self._states[camera].watch.see_nothing(silent_s, profile, now))
        self._store.commit()
        with contextlib.suppress(StorageError):
            for camera, state in list(self._states.items()):
                while camera in self._states and (due := self._ledger.next_due(state.tallies, now)):
                    self._ledger.publish(camera, due, state.tallies, config)
                    self._store.put_camera(camera, state)
                    self._store.commit()
                    # Every camera's shift ends at once, and frames must not wait for them all.
                    await asyncio.sleep(0)

    def _see_moisture(self, profile: Profile, moisture: Moisture) -> None:
        watch = self._states[profile.camera].watch
        if changed := watch.see_moisture(moisture, profile, datetime.now(UTC)):
            self._announce(changed)
            self._store.commit()

    def _announce(self, alarms: list[Alarm]) -> None:
        for alarm in alarms:
            if alarm.raised:
                alarm = alarm.model_copy(update={"evidence_seq": self._evidence.publish(alarm)})
            state = self._states[alarm.camera]
            state.watch.alarms[alarm.name] = alarm
            self._store.put_camera(alarm.camera, state)
            topic = topics.camera(alarm.camera, f"alarm/{alarm.name}")
            self._store.send(topic, alarm.to_json(), retain=True)
            self._log(alarm)

    def _log(self, alarm: Alarm) -> None:
        """A retained value keeps only its newest state, so every change is also queued."""
        self._store.send(topics.camera(alarm.camera, "alarm_log"), alarm.to_json())
        level = logging.WARNING if alarm.raised else logging.INFO
        log.log(level, "%s: %s %s: %s", alarm.camera, alarm.name, alarm.state, alarm.message)

    def _follow_config(self) -> Config:
        config = self._node.config
        if config is self._config:
            return config
        self._config = config
        self._profiles = {camera: Profile.of(config, camera) for camera in config.cameras}
        self.gauges.follow(self._profiles.values())
        for camera in self._states.keys() - self._profiles.keys():
            self._remove(camera, config)
        for camera, profile in self._profiles.items():
            state = self._states.setdefault(camera, CameraState())
            self._heard_at_s.setdefault(camera, time.monotonic())
            for name in state.watch.alarms.keys() - profile.enabled:
                self._withdraw(camera, name, "This alarm was switched off")
                self._store.put_camera(camera, state)
        self._store.commit()
        return config

    def _remove(self, camera: str, config: Config) -> None:
        state = self._states[camera]
        for name in list(state.watch.alarms):
            self._withdraw(camera, name, "The camera was removed")
        for tally in [tally for tally in state.tallies if not tally.is_sent]:
            with contextlib.suppress(StorageError):
                self._ledger.publish(camera, tally, state.tallies, config)
        del self._states[camera]
        self._heard_at_s.pop(camera, None)
        self._evidence.forget(camera)
        self._store.drop_camera(camera)

    def _withdraw(self, camera: str, name: AlarmName, cause: str) -> None:
        """It leaves the broker: a retained `cleared` would claim that the value came back."""
        alarm = self._states[camera].watch.alarms.pop(name)
        for leaf in "alarm", "evidence":
            self._store.send(topics.camera(camera, f"{leaf}/{name}"), "", retain=True)
        if alarm.raised:
            ending = {"state": "cleared", "since": datetime.now(UTC), "value": None, "seq": None}
            message = f"{cause}. What raised the alarm may still be there."
            self._log(alarm.model_copy(update={**ending, "evidence_seq": None, "message": message}))
