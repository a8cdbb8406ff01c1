"""Writes each outcome down in three places: the record, the audit log and `config/reported`."""

import contextlib
import logging
from datetime import UTC, datetime
from typing import Any

from edge.config.record import InForce, Record, save_record
from edge.config.sharing import base_of, differences
from edge.errors import ConfigError
from edge.messages.config import Attempt, Reported
from edge.mqtt import topics
from edge.mqtt.publisher import Publisher
from edge.service.updates.audit import Allowance, Audit

log = logging.getLogger(__name__)

_MAX_REASON_LENGTH = 2000
_DIGESTS_KEPT = 32


def outcome(status: str, reason: str | None, **facts: Any) -> Attempt:
    reason = reason[:_MAX_REASON_LENGTH] if reason else None
    return Attempt.model_validate(
        {"at": datetime.now(UTC), "status": status, "reason": reason, **facts}
    )


def _adding(attempt: Attempt, digests: list[str]) -> list[str]:
    others = [digest for digest in digests if digest != attempt.digest]
    return [*others, str(attempt.digest)][-_DIGESTS_KEPT:]


class Ledger:
    def __init__(self, current: InForce, record: Record, publisher: Publisher) -> None:
        self.current = current
        self.record = record
        self._publisher = publisher
        self._audit = Audit(current.config.state_dir)
        # Strangers get to add some kilobytes a day, and cannot crowd summaries off the link.
        self._logged_refusals = Allowance(100, one_every_s=1800)
        self._reported_refusals = Allowance(1, one_every_s=5)

    @property
    def next_version(self) -> int:
        return max(self.record.used_version, self.current.config.version) + 1

    @property
    def base(self) -> str:
        return base_of(self.current.document, self.record.previous, self.next_version)

    def has_answered(self, digest: str) -> bool:
        return digest in self.record.judged or digest in self.record.refused

    def open(self) -> None:
        """Make up for what a crash or an edit of the file did while the service was down."""
        record, current = self.record, self.current
        if record.last and not self._audit.lately_had(record.last):
            self._audit.add(record.last, [])
        if record.trying:
            self.conclude(record.trying, trying=None)
        if record.document != current.document or not record.last:
            status = "rejected" if record.damaged and current.pushed else "applied"
            reason = "; ".join(current.problems) or "read at start"
            attempt = outcome(status, reason, version=current.config.version, origin="file")
            changes = differences(record.document or {}, current.document)
            self.record = self._with(current, attempt, damaged=status == "rejected")
            self.conclude(attempt, changes)
        self._report()

    def begin(self, if_interrupted: Attempt) -> None:
        """Raises ConfigError. After a crash the change is not tried again: it may be the cause."""
        self._save(self._update(trying=if_interrupted, **self._using(if_interrupted)))

    def commit(self, new: InForce, attempt: Attempt) -> None:
        """The one step that makes a change last. Raises ConfigError, and then nothing changed."""
        changes = differences(self.current.document, new.document)
        damaged = self.record.damaged and new.pushed and attempt.origin == "file"
        self._save(self._with(new, attempt, trying=None, damaged=damaged))
        self.current = new
        self._announce(attempt, changes)

    def conclude(self, attempt: Attempt, changes: list[str] | None = None, **updates: Any) -> None:
        """For an outcome that changes no config. A full disk does not keep it from being told."""
        self.record = self._update(last=attempt, **updates)
        with contextlib.suppress(ConfigError):
            self._save(self.record)
        self._announce(attempt, changes or [])

    def reject(self, attempt: Attempt) -> None:
        """A signed document uses up its version, so that it can never be replayed."""
        self.conclude(attempt, **self._using(attempt))

    def refuse(self, attempt: Attempt) -> None:
        """For what a stranger may have sent."""
        refused = _adding(attempt, self.record.refused)
        if self._logged_refusals.take():
            self.conclude(attempt, refused=refused)
            return
        self._audit.unlisted += 1
        self.record = self._update(refused=refused)
        if self._reported_refusals.take():
            self._report(attempt)

    def _using(self, attempt: Attempt) -> dict[str, Any]:
        if attempt.origin == "file":
            return {}
        return {"used_version": attempt.version, "judged": _adding(attempt, self.record.judged)}

    def _with(self, new: InForce, attempt: Attempt, **updates: Any) -> Record:
        old = self.record.document
        changed = old and not self.record.damaged and differences(old, new.document)
        previous = old if changed else self.record.previous
        return self._update(
            pushed=new.pushed, document=new.document, previous=previous, last=attempt, **updates
        )

    def _update(self, **updates: Any) -> Record:
        return self.record.model_copy(update=updates)

    def _save(self, record: Record) -> None:
        try:
            save_record(self.current.config.state_dir, record)
        except OSError as error:
            raise ConfigError(f"the node cannot store the change: {error.strerror}") from None
        self.record = record

    def _announce(self, attempt: Attempt, changes: list[str]) -> None:
        self._audit.add(attempt, changes)
        level = logging.INFO if attempt.status == "applied" else logging.WARNING
        reason = f": {attempt.reason}" if attempt.reason else ""
        what = f"version {attempt.version}" if attempt.version is not None else "a config"
        log.log(level, "%s (%s) %s%s", what, attempt.origin, attempt.status, reason)
        self._report()

    def _report(self, attempt: Attempt | None = None) -> None:
        attempt = attempt or self.record.last
        assert attempt
        reported = Reported(
            **dict(attempt),
            version_in_force=self.current.config.version,
            next_version=self.next_version,
            document=self.current.document,
            previous=self.record.previous,
        )
        self._publisher.show(topics.REPORTED, reported.model_dump_json(by_alias=True).encode())
