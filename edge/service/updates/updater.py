"""Takes changes from `config/desired` and from the file, one at a time and by one path."""

import asyncio
import contextlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.config.loading import ConfigFile, read_config_file
from edge.config.offers import Offer, Refusal, read_offer
from edge.config.pushed_model import PushedModel
from edge.config.record import InForce, in_force
from edge.config.resolving import resolve
from edge.config.schema import RESTART_KEYS, Config
from edge.config.sharing import differences, digest_of, for_pushing, for_reporting
from edge.errors import ConfigError, DrawpointError
from edge.mqtt import topics
from edge.mqtt.connection import Message
from edge.service.updates import download
from edge.service.updates.ledger import Ledger, outcome
from edge.service.updates.trial import changed_keys, try_cameras, try_model

if TYPE_CHECKING:
    from edge.service.node import Node

log = logging.getLogger(__name__)

_MAX_WAITING = 16
_FIXED_KEYS = ("site", "node", *RESTART_KEYS)


class Updater:
    def __init__(self, node: "Node", path: Path, local: ConfigFile, ledger: Ledger) -> None:
        self._node = node
        self._path = path
        self._local = local
        self._ledger = ledger
        self._one_at_a_time = asyncio.Lock()
        self._waiting: set[str] = set()

    @property
    def problems(self) -> list[str]:
        return self._ledger.current.problems

    def start(self) -> None:
        self._ledger.open()
        if self._ledger.current.pushed:
            log.info("pushed version %d is in force, not the file's", self._node.config.version)
        self._node.link.subscribe(self._node.prefix + topics.DESIRED, self._receive, mark_old=True)

    def reload(self) -> None:
        self._node.spawn(self._take_file())

    def _receive(self, message: Message) -> None:
        digest = digest_of(message.payload)
        # The broker hands over the retained message again on every connection.
        is_old_news = message.retain and self._ledger.has_answered(digest)
        if not message.payload or is_old_news or digest in self._waiting:
            return
        try:
            offer = self._admit(message.payload)
            if len(self._waiting) >= _MAX_WAITING:
                raise Refusal("too many changes are waiting; try again", offer.version)
        except Refusal as refusal:
            self._refuse(refusal, digest)
            return
        self._waiting.add(digest)
        self._node.spawn(self._take_push(message.payload, digest))

    def _admit(self, payload: bytes) -> Offer:
        offer, ledger = read_offer(payload, self._local.config), self._ledger
        if offer.version < ledger.next_version:
            reason = f"replayed or older: the node takes version {ledger.next_version} or higher"
            raise Refusal(reason, offer.version)
        if offer.base not in (None, ledger.base):
            reason = "it was made from another config than the node now has; get it and push again"
            raise Refusal(reason, offer.version)
        return offer

    def _refuse(self, refusal: Refusal, digest: str) -> None:
        facts = {"version": refusal.version, "origin": "push", "digest": digest}
        self._ledger.refuse(outcome("rejected", str(refusal), **facts))

    async def _take_push(self, payload: bytes, digest: str) -> None:
        try:
            async with self._one_at_a_time:
                # Again, since the change before it may have used its version or revoked its key.
                await self._judge(self._admit(payload), digest)
        except Refusal as refusal:
            self._refuse(refusal, digest)
        finally:
            self._waiting.discard(digest)

    async def _judge(self, offer: Offer, digest: str) -> None:
        facts = {"version": offer.version, "origin": "push", "key": offer.key, "digest": digest}
        try:
            config, faults = await asyncio.to_thread(resolve, offer.document, self._local)
            if faults:
                raise ConfigError("\n".join(faults))
            new = InForce(config, for_pushing(offer.document), True, [])
        except ConfigError as error:
            if not offer.key:
                raise Refusal(str(error), offer.version) from None
            self._ledger.reject(outcome("rejected", str(error), **facts))
            return
        await self._change(new, [], facts)

    async def _take_file(self) -> None:
        async with self._one_at_a_time:
            before = self._local
            try:
                read = await asyncio.to_thread(read_config_file, self._path)
            except ConfigError as error:
                self._ledger.conclude(outcome("rejected", str(error), version=None, origin="file"))
                return
            fixed = {key: getattr(before.config, key) for key in _FIXED_KEYS}
            notes = [
                f"{key} takes effect at the next restart"
                for key, value in fixed.items()
                if getattr(read.config, key) != value
            ]
            names = {"site": before.config.site, "node": before.config.node}
            local = ConfigFile(read.config.model_copy(update=fixed), read.data | names, read.folder)
            # A revoked key stays revoked, whatever becomes of the rest.
            trust = {"updates": local.config.updates}
            self._local = replace(before, config=before.config.model_copy(update=trust))
            new = await asyncio.to_thread(in_force, local, self._ledger.record)
            outranked = new.pushed and differences(*map(for_reporting, (before.data, local.data)))
            if new.pushed:
                notes.append(
                    f"pushed version {new.config.version} stays in force, so only passwords and "
                    "`updates` were taken from the file; give it a higher `version` to use it all"
                )
            facts = {"version": (local if outranked else new).config.version, "origin": "file"}
            status = "rejected" if outranked else "applied"
            if await self._change(new, notes + new.problems, facts, status):
                self._local = local

    async def _change(
        self, new: InForce, notes: list[str], facts: dict[str, Any], status: str = "applied"
    ) -> bool:
        node, ledger = self._node, self._ledger
        pushed_model = PushedModel.named(new.document.get("model"))
        is_mended = pushed_model and node.analyst.problem and facts["origin"] == "push"
        candidate = None
        try:
            async with contextlib.AsyncExitStack() as stack:
                ledger.begin(outcome("rolled_back", "the node stopped during the trial", **facts))
                notes = notes + await try_cameras(node, new.config)
                if new.config.model != node.config.model or is_mended:
                    if pushed_model:
                        await download.obtain(node, pushed_model)
                    candidate = await stack.enter_async_context(
                        node.analyst.candidate(new.config.model)
                    )
                    notes += await try_model(node, candidate, new.config)
                    await node.analyst.job_ended()
                ledger.commit(new, outcome(status, "; ".join(notes), **facts))
                if candidate:
                    node.analyst.adopt(candidate)
                self._apply(new.config)
        except DrawpointError as error:
            changes = differences(ledger.current.document, new.document)
            advice = "; correct the file, since a restart takes it untried"
            reason = f"{error}{'' if new.pushed else advice}"
            ledger.conclude(outcome("rolled_back", reason, **facts), changes, trying=None)
            return False
        finally:
            self._drop_unused_models()
        return True

    def _apply(self, config: Config) -> None:
        node = self._node
        old, node.config = node.config, config
        node.outbox.max_summaries = config.storage.max_summaries
        node.frames.quota_mb = config.storage.frames_mb
        node.frames.prune()
        for name in old.cameras.keys() - config.cameras.keys():
            node.remove_camera(name)
        for name, settings in config.cameras.items():
            before = old.cameras.get(name)
            is_same = before and changed_keys(before, settings) <= {"alarms"}
            if before and is_same and before.within == settings.within:
                node.cameras[name].settings = settings
            else:
                node.set_camera(name, settings)
        node.health.tick()

    def _drop_unused_models(self) -> None:
        config = self._node.config
        previous = PushedModel.named((self._ledger.record.previous or {}).get("model"))
        way_back = previous.path(config.state_dir) if previous else None
        download.keep_only(config.state_dir, {config.model, self._local.config.model, way_back})
