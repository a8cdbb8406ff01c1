"""Checks everything that a node depends on, and says what to do about each fault.

It is safe beside a running service: it has a client id of its own and leaves the state alone.
"""

from collections.abc import Iterator
from pathlib import Path

from edge.config.record import load_in_force
from edge.doctor.broker import check_broker
from edge.doctor.cameras import check_cameras
from edge.doctor.finding import Finding
from edge.doctor.machine import check_clock, check_disk, check_secret_files
from edge.errors import ConfigError, ModelError
from edge.model_file import load_model


def examine(path: Path) -> Iterator[Finding]:
    try:
        config, _, pushed, problems = load_in_force(path)
    except ConfigError as error:
        yield Finding("FAIL", "config", str(error), "Correct the file; the other checks need it.")
        return
    origin = ", pushed in place of the file's" if pushed else ""
    yield Finding(
        "ok", "config", f"node {config.site}/{config.node}, version {config.version}{origin}"
    )
    for problem in problems:
        yield Finding("FAIL", "config", problem, "Correct the file, or push a config that fits it.")
    yield from check_secret_files(config, path)
    yield check_disk(config)
    yield check_clock(config.state_dir)
    yield from check_broker(config)
    model = None
    try:
        model = load_model(config.model)
        yield Finding("ok", "model", model.name)
    except ModelError as error:
        advice = "Copy the file again, or remove `model` from the config to use the built-in one."
        yield Finding("FAIL", "model", str(error), advice if config.model else "Install again.")
    yield from check_cameras(config, model)
