import pytest

from tests.support.command import command

__all__ = ["command"]


@pytest.fixture(autouse=True)
def run_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    return cache / "drawpoint/runs"
