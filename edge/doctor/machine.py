"""Checks of the box itself: disk, clock and file modes."""

import contextlib
import os
import shutil
import stat
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from edge.config.schema import Config
from edge.doctor.finding import Finding
from edge.service.clock import is_synchronized
from edge.service.frames import MIN_FREE_BYTES

_SUMMARY_BYTES = 1500
_SET_THE_CLOCK = "Point systemd-timesyncd or chrony at the plant's time server."


def check_disk(config: Config) -> Finding:
    state_dir = config.state_dir
    nearest = next(p for p in (state_dir, *state_dir.parents) if os.access(p, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        advice = "Make the folder, give it to the service's user, and run this as that user."
        return Finding("FAIL", "disk", f"cannot write to {state_dir}", advice)
    free_bytes = shutil.disk_usage(nearest).free
    fact = f"{free_bytes / 1e9:.1f} GB free for {state_dir}"
    if free_bytes < MIN_FREE_BYTES:
        return Finding("FAIL", "disk", fact, "Free some space: a full disk stores no summaries.")
    if damaged := sorted(path.name for path in state_dir.glob("damaged-*")):
        fact = f"a damaged database was set aside in {', '.join(damaged)}"
        return Finding("warn", "disk", fact, "Check the disk, then move that folder off the box.")
    # Frames give way when space is short, so only the outbox has to fit.
    needed_bytes = config.storage.max_summaries * _SUMMARY_BYTES + MIN_FREE_BYTES
    if free_bytes + sum(path.stat().st_size for path in state_dir.glob("*.db")) < needed_bytes:
        fact += f", but a full outbox needs about {needed_bytes / 1e9:.1f} GB"
        return Finding("warn", "disk", fact, "Free some space, or lower storage.max_summaries.")
    return Finding("ok", "disk", fact)


def check_clock(state_dir: Path) -> Finding:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
    with contextlib.suppress(OSError):
        if (state_dir / "seq").stat().st_mtime > time.time() + 60:
            return Finding("warn", "clock", f"{now} is before the last summary", _SET_THE_CLOCK)
    if not is_synchronized():
        return Finding("warn", "clock", f"{now}, not known to be synchronised", _SET_THE_CLOCK)
    return Finding("ok", "clock", f"{now}, synchronised")


def check_secret_files(config: Config, config_path: Path) -> Iterator[Finding]:
    logins = [config.mqtt, *config.cameras.values()]
    files = {config_path if login.password else login.password_file for login in logins}
    for path in sorted(filter(None, files | {config.mqtt.key_file})):
        with contextlib.suppress(OSError):
            if path.stat().st_mode & stat.S_IROTH and path.parent.stat().st_mode & stat.S_IXOTH:
                fact = f"{path} holds a secret and is readable by all"
                yield Finding("warn", "secrets", fact, "Give it group drawpoint and mode 640.")
