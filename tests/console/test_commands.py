"""`drawpoint console`, `watch` and `demo`."""

import io
import re
import signal
import subprocess
import sys

from edge.console.logins import Logins
from tests.console.mine import LOGIN, alarm, summary
from tests.support.waiting import PATIENCE_S, wait_until


def start(*arguments):
    command = [sys.executable, "-m", "edge", *map(str, arguments)]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_it_shares_a_config_with_a_node_and_lists_the_latest_summaries(
    idle_console, start_node, subscriber, command
):
    console, node = idle_console, start_node()
    console.config |= {"node": "edge-01", "state_dir": "edge-01"}
    console.config["cameras"] = {"dp-1": {"source": "sim://dp-1"}}
    console.write_config(port=1)
    node.call(node.value.publisher.commit, summary(node="edge-01", camera="dp-1"), None)
    with start("console", "--config", console.config_file, "--port", console.port) as process:
        try:
            assert console.url in process.stdout.readline()
            listed = wait_until(lambda: console.get("cameras"), "a summary")
            assert listed == subscriber.wait_for("latest")[:1]
            status, _, errors = command("console", "--config", console.config_file)
            assert (status, "already running" in errors) == (2, True)
        finally:
            process.terminate()
        assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_password_is_read_from_standard_input(idle_console, command, monkeypatch):
    def password(typed, *options):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return command("console", "password", "ada", "--config", idle_console.config_file, *options)

    assert "10 to 200 characters" in password("short\n")[2]
    assert password(LOGIN["password"] + "\r\n") == (0, "Logins: ada\n", "")
    assert Logins(idle_console.state_dir).sign_in(**LOGIN)
    assert password("", "--remove") == (0, "Logins: none\n", "")


def test_watch_lists_alarms_first_and_passes_no_escape_on(idle_console, sender, broker, command):
    sender.measure(summary(seq=1, age_s=7200))
    sender.measure(summary(seq=2), "dp-2")
    sender.send("camera/dp-2/alarm/fines", alarm(message="[bold]Wet\x1b[2J"))
    watch = "watch", "--config", idle_console.config_file
    tally, _, first, second = command(*watch)[1].splitlines()
    assert tally.startswith("north: 1 in alarm, 1 without current data")
    assert re.fullmatch(r"dp-2 +edge-01 +ALARM Fines +300 +17% .* \[bold\]Wet\?\[2J", first)
    assert re.match(r"dp-1 +edge-01 +\? Old data +\(300\) +\(17%\) +2 h", second)
    assert "dp-2" not in command(*watch, "DP-1")[1]
    broker.stop()
    status, _, errors = command(*watch)
    assert (status, "cannot connect" in errors) == (2, True)


def test_the_demo_prints_a_console_that_shows_its_summaries(idle_console):
    with start("demo", "--port", idle_console.port, "--seconds", PATIENCE_S) as demo:
        try:
            url = demo.stdout.readline().split()[-1]
            password = demo.stdout.readline().split()[-1]
            camera = next(row.split()[2] for row in demo.stdout if "%" in row)
            assert url == f"{idle_console.url}/"
            assert 100 < idle_console.card(camera, condition="measuring")["p80_mm"] < 600
            signed_in = idle_console.post("session", {"name": "demo", "password": password})
            assert signed_in.status_code == 200
        finally:
            demo.send_signal(signal.SIGINT)
        assert (demo.communicate()[1], demo.returncode) == ("", 0)
