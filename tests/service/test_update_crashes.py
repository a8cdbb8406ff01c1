"""The node dies at each write of an update, or cannot write at all."""

import errno
import json
import os
from unittest.mock import Mock

import pytest

from edge.config.loading import parse_config_file
from edge.config.record import InForce, in_force, load_record
from edge.config.resolving import resolve
from edge.errors import ConfigError
from edge.service.updates.ledger import Ledger, outcome

FACTS = {"version": 1, "origin": "push", "digest": "d"}
NEW = {"site": "a", "node": "b", "version": 1, "budget_s": 9}


def start(folder):
    local = parse_config_file(b"{site: a, node: b, state_dir: .}", name="", folder=folder)
    record = load_record(folder)
    ledger = Ledger(in_force(local, record), record, Mock())
    ledger.open()
    return ledger, InForce(resolve(NEW, local).config, NEW, True, [])


@pytest.mark.parametrize(
    ("syncs", "budget_s", "last"),
    [
        (0, 300, (0, "applied")),
        (1, 300, (1, "rolled_back")),
        (2, 300, (1, "rolled_back")),
        (3, 9, (1, "applied")),
        (4, 9, (1, "applied")),
    ],
)
def test_a_cut_at_any_sync_leaves_one_config_and_a_log_that_says_which(
    tmp_path, monkeypatch, syncs, budget_s, last
):
    ledger, new = start(tmp_path)
    left = iter(range(syncs))

    def sync_or_die(descriptor):
        if next(left, None) is None:
            # What has not been synced may be lost.
            if os.path.isfile(f"/proc/self/fd/{descriptor}"):  # noqa: PTH113
                os.ftruncate(descriptor, os.fstat(descriptor).st_size - 20)
            raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", sync_or_die)
        ledger.begin(outcome("rolled_back", "stopped", **FACTS))
        ledger.commit(new, outcome("applied", None, **FACTS))

    assert start(tmp_path)[0].current.config.budget_s == budget_s
    entry = json.loads((tmp_path / "audit.jsonl").read_text().splitlines()[-1])
    assert (entry["version"], entry["status"]) == last


def test_a_full_disk_keeps_the_old_config(tmp_path, monkeypatch):
    ledger, new = start(tmp_path)
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(ConfigError, match="No space left"):
        ledger.commit(new, outcome("applied", None, **FACTS))
    assert ledger.current.config.budget_s == start(tmp_path)[0].current.config.budget_s == 300
