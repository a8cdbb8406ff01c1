import io
import re

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

from edge.cli.calibrate import app
from edge.errors import ConfigError
from edge.messages.summary import State, Summary
from edge.sizing.curves import rosin_rammler
from edge.sizing.passing import Curve
from edge.sizing.view import View

SIEVES_MM = np.geomspace(4, 2048, 37).round(2)


def run(*arguments):
    return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False).stdout


def block(*arguments):
    return View(**yaml.safe_load(run(*arguments)))


def rubble():
    noise = np.random.default_rng(0).integers(40, 200, (60, 80), np.uint8)
    return cv2.cvtColor(cv2.resize(noise, (800, 600)), cv2.COLOR_GRAY2BGR)


def saved(tmp_path, image):
    cv2.imwrite(str(tmp_path / "pile.jpg"), image)
    return tmp_path / "pile.jpg"


def test_balls_become_marks_even_when_shaded_or_partly_hidden(tmp_path):
    image = rubble()
    cv2.circle(image, (400, 100), 25, (20, 20, 230), -1)
    cv2.circle(image, (380, 500), 45, (20, 120, 240), -1)
    image[500:] //= 2
    image[530:560, 300:460] = 90
    cv2.rectangle(image, (600, 300), (700, 330), (0, 0, 255), -1)
    view = block("scale", saved(tmp_path, image), "--ball-mm", 200)
    assert view.frame_px == (800, 600)
    found = np.array([(*mark.at, mark.px, mark.mm) for mark in view.scale.marks])
    assert found == pytest.approx(np.array([(400, 100, 50, 200), (380, 500, 90, 200)]), abs=1.5)


def test_a_printed_sheet_seen_at_a_slant_gives_its_unforeshortened_scale(tmp_path):
    said = run("board", tmp_path / "board.pdf", "--paper", "A4", "--sheets", 2)
    side_mm = int(re.search(r"--marker-mm (\d+)", said)[1])
    pdf = (tmp_path / "board.pdf").read_bytes()
    points = np.array(re.findall(rb"MediaBox \[ 0 0 (\S+) (\S+)", pdf), float)
    assert points / 72 * 25.4 == pytest.approx(np.array([[210, 297]] * 2))

    page = np.array(Image.open(io.BytesIO(re.search(rb"\xff\xd8.*?\xff\xd9", pdf, re.S)[0])))
    sheet = cv2.resize(page, (210, 297), interpolation=cv2.INTER_AREA)
    turned = np.diag([1, 0.6]) @ cv2.getRotationMatrix2D((0, 0), 30, 0.7) + [
        [0, 0, 300],
        [0, 0, 300],
    ]
    image = rubble()[..., 0].copy()
    cv2.warpAffine(sheet, turned, (800, 600), image, borderMode=cv2.BORDER_TRANSPARENT)
    (mark,) = block("scale", saved(tmp_path, image), "--marker-mm", side_mm).scale.marks
    assert mark.px / mark.mm == pytest.approx(0.7, rel=0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ball-mm", 200], "found no ball"),
        (["--marker-mm", 150], "found no marker"),
        ([], "either"),
        (["--ball-mm", 200, "--marker-mm", 150], "either"),
    ],
)
def test_no_object_gives_no_scale(tmp_path, options, cause):
    with pytest.raises(ConfigError, match=cause):
        run("scale", saved(tmp_path, rubble()), *options)


def site(tmp_path, x50s_mm, factor=1.3, exponent=1.2, calibrated=False):
    """A lab file and a file of summaries per sample, for a camera with this bias."""
    shares = [rosin_rammler(SIEVES_MM, x50_mm, 1.2) for x50_mm in x50s_mm]
    rows = [
        f"{row[0]};" + ";".join(f"{100 * s:.2f}" for s in row[1:])
        for row in np.c_[SIEVES_MM, *shares]
    ]
    header = "Sieve mm;" + ";".join(f"DP{n}" for n in range(len(shares)))
    (tmp_path / "lab.csv").write_text("\n".join(["Report", "", header, *rows]).replace(".", ","))
    files = [tmp_path / f"dp{n}.jsonl" for n in range(len(shares))]
    for file, share in zip(files, shares, strict=True):
        curve = Curve(200 * (SIEVES_MM / 200 / factor) ** (1 / exponent), share)
        face = Summary(
            state=State.MEASURED,
            size_mm=curve.sizes(),
            passing=curve.passing(SIEVES_MM[::2], 0),
            calibrated=calibrated,
        )
        file.write_text("\n".join([face.to_json(), "", Summary(state=State.DARK).to_json()]))
    return tmp_path / "lab.csv", *files


def test_a_known_bias_is_recovered_from_sieve_results(tmp_path):
    correction = block("sieve", *site(tmp_path, [80, 150, 300, 400])).correction
    assert (correction.factor, correction.exponent) == pytest.approx((1.3, 1.2), rel=0.01)
    assert max(correction.error) < 0.05


def test_one_sample_cannot_vouch_for_its_own_correction(tmp_path):
    assert block("sieve", *site(tmp_path, [200])).correction.error == pytest.approx(
        (0.15, 0.15), 0.05
    )


@pytest.mark.parametrize(
    ("bias", "cause"),
    [
        ({"x50s_mm": [200], "calibrated": True}, "already corrected"),
        ({"x50s_mm": [200], "factor": 40}, "disagree too much"),
        ({"x50s_mm": [1500]}, "the fit needs 40% to 80%"),
    ],
)
def test_a_fit_that_would_mislead_is_refused(tmp_path, bias, cause):
    with pytest.raises(ConfigError, match=cause):
        run("sieve", *site(tmp_path, **bias))


def test_summaries_must_be_summaries_and_name_their_sample(tmp_path):
    lab, first, second = site(tmp_path, [100, 200])
    with pytest.raises(ConfigError, match="none of the samples: DP0, DP1"):
        run("sieve", lab, first.rename(tmp_path / "other.jsonl"))
    second.write_text("P50 200\n")
    with pytest.raises(ConfigError, match="line 1 is not a summary"):
        run("sieve", lab, second)
