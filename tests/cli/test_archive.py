import csv
import json
import os
import signal
import subprocess
import sys
import time

import cv2
import pytest

from edge.batch import work
from edge.simulation import Scene, render
from tests.support.waiting import PATIENCE_S


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for seed, name in enumerate(["=a.jpg", "b.jpg", "d.jpg"]):
        pile = render(Scene(seed=seed, width_px=480, height_px=320, range_mm=2500))
        cv2.imwrite(folder / name, pile.image)
    (folder / "c.jpg").write_text("<html>")
    return folder


@pytest.fixture
def analyse(command, archive):
    def run(*options):
        status, out, _ = command("analyze", archive, "--mm-per-px", 4, "--json", *options)
        assert status == 1
        return [json.loads(line) | {"elapsed_s": None} for line in out.splitlines()]

    return run


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.png")}


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_two_processes_give_the_results_of_one(analyse, tmp_path):
    alone = analyse("--labels", tmp_path / "1")
    assert [line["state"] for line in alone] == ["measured", "measured", "no_image", "measured"]
    assert analyse("--labels", tmp_path / "2", "--jobs", 2) == alone
    assert files_in(tmp_path / "1") == files_in(tmp_path / "2")


def test_ctrl_c_twice_ends_every_process(archive):
    command = [sys.executable, "-m", "edge", "analyze", *[archive] * 200, "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as run:
        try:
            for _ in range(30):
                run.stdout.readline()
            for _ in range(2):
                os.killpg(run.pid, signal.SIGINT)
                time.sleep(0.005)
            run.communicate(timeout=PATIENCE_S)  # the workers hold these pipes too
        finally:
            run.kill()
    assert run.returncode in (130, -signal.SIGINT)


def test_two_dask_workers_give_the_results_of_one_process(analyse, tmp_path):
    from distributed import LocalCluster

    alone = analyse("--labels", tmp_path / "1")
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        spread = analyse("--labels", tmp_path / "2", "--scheduler", cluster.scheduler_address)
    assert spread == alone and files_in(tmp_path / "1") == files_in(tmp_path / "2")


def test_the_cluster_extra_is_asked_for(command, archive, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, errors = command("analyze", archive, "--scheduler", "tcp://127.0.0.1:8786")
    assert status == 2 and ".[cluster]" in errors


def test_an_interrupted_run_resumes(command, analyse, archive, tmp_path, monkeypatch, run_cache):
    whole, real, seen, stop = analyse(), work.analyze, [], [(archive / "d.jpg").read_bytes()]

    def watched(content, **options):
        if content in stop:
            raise KeyboardInterrupt
        seen.append(content)
        return real(content, **options)

    monkeypatch.setattr(work, "analyze", watched)
    options = "--csv", tmp_path / "t.csv"
    assert command("analyze", archive, "--mm-per-px", 4, *options)[0] == 130
    [journal] = run_cache.iterdir()
    journal.write_bytes(journal.read_bytes()[:-5])  # the last line, for c.jpg, is torn
    stop.clear()
    seen.clear()
    assert analyse(*options) == whole
    assert seen == [(archive / name).read_bytes() for name in ("c.jpg", "d.jpg")]
    assert len(rows_in(tmp_path / "t.csv")) == 4 and not list(run_cache.iterdir())


def test_csv_report_and_cutouts_agree_with_the_summaries(analyse, tmp_path):
    lines = analyse("--csv", tmp_path / "p.csv", "--report", tmp_path / "r.html")
    pictures = rows_in(tmp_path / "p.csv")
    assert [row["file"] for row in pictures] == ["'=a.jpg", "b.jpg", "c.jpg", "d.jpg"]
    assert float(pictures[1]["p80_mm"]) == lines[1]["size_mm"]["p80"]
    assert pictures[2]["p80_mm"] == ""
    assert (tmp_path / "r.html").read_text().count("data:image/jpeg") == 3

    analyse("--csv", tmp_path / "f.csv", "--per-fragment", "--cutouts", tmp_path / "cut")
    rocks = [row for row in rows_in(tmp_path / "f.csv") if row["file"] == "b.jpg"]
    assert len(rocks) == lines[1]["fragments"]
    largest = max(rocks, key=lambda row: float(row["size_mm"]))
    assert float(largest["size_mm"]) == pytest.approx(lines[1]["size_mm"]["top"], rel=0.01)
    cutout = tmp_path / f"cut/class-{largest['colour_class']}/b-{largest['label']}.png"
    assert (cv2.imread(cutout, cv2.IMREAD_UNCHANGED)[..., 3] > 0).sum() == int(largest["area_px"])


def test_a_picture_is_never_taken_for_the_name_of_the_csv(command, archive):
    before = (archive / "b.jpg").read_bytes()
    status, _, errors = command("analyze", "--csv", archive / "b.jpg", archive / "d.jpg")
    assert status == 2 and "--csv takes" in errors and (archive / "b.jpg").read_bytes() == before
