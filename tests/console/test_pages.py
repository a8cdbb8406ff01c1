"""The pages and the report file, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from edge.console.logins import Logins
from edge.console.report import write_report
from tests.console.mine import LOGIN, Sender, alarm, jpeg, summary
from tests.support.updates import Engineer

HOSTILE = "<img src=x onerror=\"document.title='hit'\">&amp;'?a=%2e"
LOADED = "picture => picture.decode().then(() => picture.naturalWidth)"


def test_the_overview_follows_the_site_and_says_when_it_cannot(page, console, subscriber, sender):
    other = Sender(subscriber, "edge-02")
    sender.measure(summary(210, seq=1))
    sender.send("camera/dp-1/overlay", jpeg())
    other.measure(summary(320, seq=1), "dp-2")
    page.goto(console.url)
    names, tiles = page.locator(".tile h3"), page.locator(".tile")
    expect(names).to_have_text(["dp-1", "dp-2"])
    expect(tiles.first).to_contain_text(re.compile(r"P80210mmFines17%Measured\d+ s"))
    assert tiles.first.locator("img").evaluate(LOADED) == 64

    other.send("camera/dp-2/alarm/fines", alarm())
    expect(names).to_have_text(["dp-2", "dp-1"])
    expect(tiles.first).to_contain_text("Fines cover 70% of the pile.")
    page.get_by_label("Search").fill("DP-1")
    expect(names).to_have_text(["dp-1"])
    expect(page.locator(".empty")).to_have_text("The filter hides 1 in alarm.")

    sender.send("status", "offline")
    expect(tiles.locator(".chip")).to_have_text("Offline")
    expect(tiles.locator("b").first).to_have_css("text-decoration-line", "line-through")
    sender.send("status", "online")
    expect(tiles.locator(".chip")).to_have_text("Measured")
    console.stop()
    expect(tiles.locator(".chip")).to_have_text("Not live")
    expect(page.locator("#lost")).to_be_visible()
    console.start()
    expect(tiles.locator(".chip")).to_have_text("Measured")


def test_a_draw_point_is_shown_whole_and_a_hostile_name_stays_text(page, console, sender):
    camera = HOSTILE
    for seq, p80_mm in enumerate([250, 280, 300], 1):
        sender.measure(summary(p80_mm, seq=seq, age_s=3 - seq), camera)
    sender.send(f"camera/{camera}/overlay", jpeg())
    sender.send(f"camera/{camera}/alarm/fines", alarm(message=HOSTILE))
    sender.send(f"camera/{camera}/evidence/fines", jpeg())
    page.set_viewport_size({"width": 768, "height": 1024})

    def shows_it_as_text(selector):
        expect(page.locator(selector).first).to_have_text(camera)
        assert page.locator("[onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 768

    page.goto(console.url)
    shows_it_as_text(".tile h3")
    page.locator(".tile").click()
    shows_it_as_text("h1")
    expect(page.locator(".figures > div").first).to_have_text("P80300mm95%: 240\u2013360")
    for mark in (".curve .chart .fit", ".curve .chart .guessed", ".trends .chart .band"):
        expect(page.locator(mark).first).to_be_visible()
    expect(page.locator(".trends .chart").last.locator(".dot")).to_have_count(3)
    expect(page.locator(".colours li")).to_contain_text("P50 150 mm")
    for picture in ("img.frame", ".history img"):
        page.locator(picture).scroll_into_view_if_needed()
        assert page.locator(picture).evaluate(LOADED) == 64
    shows_it_as_text(".history p")

    sender.measure(summary(seq=4, state="dust", reason=HOSTILE), camera)
    expect(page.locator(".present .empty")).to_have_text(f"No size. {HOSTILE}")
    expect(page.locator(".curve")).to_have_count(0)
    page.get_by_role("link", name="Shift report").click()
    shows_it_as_text("td a")
    page.get_by_role("link", name="Nodes").click()
    expect(page.locator("tbody")).to_contain_text("edge-01Online")


def test_what_is_drawn_is_signed_pushed_and_applied(page, idle_console, service, subscriber):
    Engineer(service)
    service.drop("a.jpg")
    service.start()
    console = idle_console
    console.config["updates"] = {"signing_key_file": "node/signing.key"}
    Logins(console.state_dir).set_password(**LOGIN)
    console.start().card(condition="measuring")
    page.goto(f"{console.url}/#/setup?node=edge-01&camera=dp-1")
    page.get_by_label("Name").fill(LOGIN["name"])
    page.get_by_label("Password").fill(LOGIN["password"])
    page.keyboard.press("Enter")
    picture, outcome = page.locator(".sketch"), page.locator("#outcome")

    def click(*points):
        zoom = picture.bounding_box()["width"] / 320
        for x, y in points:
            picture.click(position={"x": x * zoom, "y": y * zoom})

    def push():
        page.get_by_role("button", name="Sign and push").click()

    corners = [(10, 10), (310, 10), (310, 230), (10, 230)]
    click(*corners)
    page.get_by_role("button", name="Scale marks").click()
    click((100, 120), (150, 120))
    push()
    expect(outcome).to_contain_text("mark 1 needs its true width")
    page.get_by_label("True width of mark 1").fill("400,5")
    push()
    expect(outcome).to_have_text("Applied. The node now runs config version 1.")

    camera = subscriber.json("config/reported")[-1]["document"]["cameras"]["dp-1"]
    assert camera["region"] == [pytest.approx(corner, abs=1) for corner in corners]
    (mark,) = camera["scale"]["marks"]
    assert [*mark["at"], mark["px"], mark["mm"]] == pytest.approx([125, 120, 50, 400.5], abs=1)
    assert (camera["frame_px"], camera["source"]) == ([320, 240], "dp-1")

    # The same node, asked by a console that has no key, and from a page that is out of date.
    console.stop()
    del console.config["updates"]
    console.start().post("session", LOGIN)
    push()
    expect(outcome).to_contain_text(re.compile("Rejected by the node.*sign"))
    stale = {"node": "edge-01", "camera": "dp-1", "base": "earlier", "view": {}}
    assert console.post("setup/push", stale).status_code == 409


def test_the_report_file_needs_nothing_beside_it(page, tmp_path):
    entries = [
        (summary(200, file=HOSTILE), jpeg()),
        (summary(400, file="b.jpg"), jpeg()),
        (summary(state="dark", reason=HOSTILE, file="c.jpg"), None),
    ]
    write_report(tmp_path / "report.html", entries, HOSTILE)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".curve .chart svg")).to_have_count(3)
    expect(page.locator(".lead")).to_have_text("Pictures: 3 · pooled: 2")
    expect(page.locator("tbody tr").first).to_contain_text(f"{HOSTILE}41220 mm100 mm200 mm")
    expect(page.locator("tbody tr").last).to_contain_text(f"No size (dark): {HOSTILE}")
    assert (page.title(), page.locator("[onerror]").count()) == (HOSTILE, 0)
    assert page.locator("img").first.evaluate(LOADED) == 64
