import sys

import pytest

from edge.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `drawpoint` in this process, and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["drawpoint", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
