"""The console's views in headless Chromium, with 300 draw points and a year of ten-minute history.

python -m tests.benchmarks.console_views [FOLDER]

The history takes 2 GB. With a FOLDER, it is kept there for the next run.
"""

import contextlib
import os
import random
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import psutil
from playwright.sync_api import sync_playwright

from edge.console import rows
from edge.console.history import History
from edge.simulation import Scene, render
from tests.console.mine import Console, Sender, alarm, summary
from tests.support.broker import Broker

KEYS = [(f"edge-{number // 10:02}", f"dp-{number:03}") for number in range(300)]
FRAMES = 365 * 144
WEEK_MS = 7 * 24 * rows.HOUR_MS
RUNS = 10
# True once the page holds what is waited for and has painted it.
SHOWN = """async ([selector, count, text]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const found = () => [...document.querySelectorAll(selector)];
  while (found().filter((each) => each.textContent.includes(text)).length < count) await frame();
  await frame();
}"""
PICTURES_IN_VIEW = """async () => {
  const seen = [...document.images].filter((img) => img.getBoundingClientRect().top < innerHeight);
  while (!seen.every((img) => img.naturalWidth)) await new Promise(requestAnimationFrame);
}"""


def write_history(path):
    """One draw point goes in as summaries do. Its rows are copied to the rest, a week at a time."""
    faces = [summary(round(random.gauss(300, 40))) for _ in range(500)]
    start_s = time.time() - 600 * FRAMES
    with contextlib.closing(History(path)) as history:
        for key in KEYS:
            history.save_point(key, None)
        for index in range(FRAMES):
            face = random.choice(faces).model_copy(update={"seq": index + 1})
            history.add(KEYS[0], start_s + 600 * index, face)
        history.commit()
    with contextlib.closing(sqlite3.connect(path)) as sqlite:
        (trigger,) = sqlite.execute("SELECT sql FROM sqlite_schema WHERE type = 'trigger'")
        sqlite.executescript("PRAGMA journal_mode = OFF; DROP TRIGGER roll_up")
        tables = {"frames": rows.COLUMNS[1:], "hours": ("at_ms", "top", *rows.HOUR_SUMS)}
        for week in range(-1, 53):
            from_ms = rows.milliseconds(start_s) + week * WEEK_MS
            for table, columns in tables.items():
                sqlite.executemany(
                    f"INSERT INTO {table} SELECT ?, {', '.join(columns)} FROM {table}"
                    " WHERE point = 1 AND at_ms >= ? AND at_ms < ?",
                    [(point, from_ms, from_ms + WEEK_MS) for point in range(2, len(KEYS) + 1)],
                )
        sqlite.execute(*trigger)
        sqlite.commit()


def forget_cached(path):
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def publish_site(subscriber):
    picture = cv2.imencode(".jpg", render(Scene(width_px=640, height_px=360)).image)[1].tobytes()
    for number, (node, camera) in enumerate(KEYS):
        sender = Sender(subscriber, node)
        sender.send("status", "online")
        sender.send(f"camera/{camera}/latest", summary(random.randint(200, 400)))
        sender.send(f"camera/{camera}/overlay", picture)
        if number % 60 == 59:
            sender.send(f"camera/{camera}/alarm/fines", alarm())


def cpu_s():
    used = {}
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            used[process] = sum(process.cpu_times()[:2])
    return used


def timed(name, action, runs=RUNS, prepare=lambda: None):
    """The CPU time is that of the console, the broker and the browser together."""
    times_s, costs_s = [], []
    for run in range(runs):
        prepare()
        time.sleep(random.uniform(2, 2.3))
        before_s = cpu_s()
        started_s = time.monotonic()
        action(run)
        times_s.append(time.monotonic() - started_s)
        costs_s.append(sum(used_s - before_s.get(key, 0) for key, used_s in cpu_s().items()))
    print(
        f"{name}: median {statistics.median(times_s):.2f} s, worst {max(times_s):.2f} s, "
        f"CPU {statistics.median(costs_s):.2f} s, load average {os.getloadavg()[0]:.1f}"
    )


def measure(console, subscriber, browser):
    def shown(selector, count=1, text=""):
        page.evaluate(SHOWN, [selector, count, text])

    def go(address):
        page.evaluate("address => location.assign(address)", f"#/{address}")

    def leave():
        page.goto("about:blank")
        tools.send("Network.clearBrowserCache")

    def overview(_):
        page.goto(console.url, wait_until="commit")
        shown(".tile", len(KEYS))

    def overview_with_pictures(run):
        overview(run)
        page.evaluate(PICTURES_IN_VIEW)

    def new_summary(run):
        node, camera = KEYS[run]
        Sender(subscriber, node).measure(summary(700 + run), camera)
        shown(".tile", text=f"P80{700 + run}mm")

    def detail(run):
        go("point?node={}&camera={}".format(*KEYS[100 + run]))
        shown(".detail:has(.trends svg .line) h1", text=KEYS[100 + run][1])

    def shift(run):
        go(f"shift?at_s={time.time() - (run + 1) * 86400}")
        shown(".shift .empty")
        shown(".shift tbody tr", len(KEYS))

    def export(run):
        span = dict(zip(("node", "camera"), KEYS[run], strict=True), span_s=366 * 86400)
        assert console.http.get("/api/frames.csv", params=span).text.count("\n") > FRAMES

    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    tools = page.context.new_cdp_session(page)
    timed("overview, nothing cached", overview, prepare=leave)
    timed("the same, with every picture in view", overview_with_pictures, 3, prepare=leave)
    timed("a new summary, from publishing to the screen", new_summary)
    timed("one draw point, with a day's trend", detail)
    page.get_by_role("button", name="Year").click()
    timed("one draw point, with a year's trend", lambda run: detail(run + RUNS))
    shown(".readout", text="mean of")
    timed("shift report", shift, 3)
    timed("a year of one draw point as CSV", export, 2)


def main(folder):
    with (
        contextlib.closing(Broker(folder / "broker").start()) as broker,
        contextlib.closing(Console(folder, broker.port)) as console,
    ):
        if not console.history_file.exists():
            write_history(console.history_file)
        forget_cached(console.history_file)
        print(
            f"{len(KEYS) * FRAMES:,} summaries, {console.history_file.stat().st_size / 1e9:.1f} GB"
        )
        publish_site(subscriber := broker.subscribe("none"))
        started_s = time.monotonic()
        with console.process() as process, sync_playwright() as playwright:
            console.live()
            print(f"start until live: {time.monotonic() - started_s:.1f} s")
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            measure(console, subscriber, browser)
            print(f"memory: {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
