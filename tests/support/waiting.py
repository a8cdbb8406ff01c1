"""Waiting for what another process does."""

import time

# Only a failing test waits this long. It covers compiling every kernel on a busy machine.
PATIENCE_S = 180


def wait_until(condition, what, timeout_s=PATIENCE_S):
    """The first true value of `condition()`. `what` is text, or a function that gives it."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up on {what() if callable(what) else what}"
        time.sleep(0.02)
    return value
