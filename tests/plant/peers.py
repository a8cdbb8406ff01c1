"""Other people's programs, which tests/install-peers.sh installs."""

import sys
from pathlib import Path

import pytest

from tests.support.broker import find_program

sys.path.append(str(Path(__file__).parents[2] / ".tools" / "python"))


def program(name):
    try:
        return find_program(name)
    except AssertionError:
        pytest.skip(f"{name} is missing; tests/install-peers.sh installs it")
