import contextlib
import shutil

import pytest

from tests.console.mine import Background, Console, Sender, ready_made_node
from tests.support.command import command
from tests.support.waiting import PATIENCE_S

__all__ = ["command"]


@pytest.fixture
def idle_console(tmp_path, idle_broker, caplog):
    """It must never log a traceback."""
    with contextlib.closing(Console(tmp_path, idle_broker.port)) as console:
        yield console
    assert not [record.exc_info for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def console(broker, idle_console):
    return idle_console.start().live()


@pytest.fixture
def sender(subscriber):
    sender = Sender(subscriber)
    sender.send("status", "online")
    return sender


@pytest.fixture
def start_node(tmp_path, broker):
    with contextlib.ExitStack() as stack:

        def start(**keys):
            node = Background(ready_made_node(tmp_path, broker.port, **keys))
            return stack.enter_context(contextlib.closing(node))

        yield start


# Playwright occupies the thread's event loop, so it must not outlast the module.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """No script may fail, and nothing may be fetched from elsewhere."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE_S * 1000)
    own = ("http://127.0.0.1:", "file:", "data:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
    yield page
    page.close()
    assert not faults
