"""P50 and P80 against the true sieve values of simulated draw points, ten pile faces each.

    python tests/benchmarks/sieve_accuracy.py [--exact] [--points 100] [--fit 50] [--cache DIR]

Each draw point gets its scale as a site would, from a picture with three balls on the pile. One
correction is fitted on `--fit` draw points and scored on `--points` others.
"""

import argparse
import hashlib
import pickle
import time
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

import edge.simulation
from edge.calibration.correction import fit_correction
from edge.calibration.marks import view_from_balls
from edge.errors import ConfigError
from edge.simulation import Material, random_scene, render
from edge.sizing.measure import measure
from edge.sizing.passing import Curve
from edge.sizing.pooling import pool

FACES = 10
# Far from the seeds that models are trained on.
FIT_SEED, SCORE_SEED = 7_000_000, 8_000_000
SOURCES = sorted(Path(edge.simulation.__file__).parent.glob("*.py"))
SIMULATOR = b"".join(path.read_bytes() for path in SOURCES)


def draw_point(seed):
    """A random scene whose material has a P50 of 60 to 600 mm."""
    scene = random_scene(seed).model_copy(update={"boulder": None})
    if 60 <= Material.of(scene).p50_mm <= 600:
        return scene
    return scene.model_copy(update={"fines_share": None})


def photograph(scene, cache):
    """The scene as a camera's JPEG, and its exact labels."""
    key = hashlib.sha256(SIMULATOR + scene.model_dump_json().encode()).hexdigest()[:24]
    if cache and (cache / key).exists():
        jpeg, png = pickle.loads((cache / key).read_bytes())
    else:
        rendering = render(scene)
        jpeg = cv2.imencode(".jpg", rendering.image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
        png = cv2.imencode(".png", rendering.labels.astype(np.uint16))[1]
        if cache:
            (cache / key).write_bytes(pickle.dumps((jpeg, png)))
    labels = cv2.imdecode(png, cv2.IMREAD_UNCHANGED).astype(np.int32)
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR), labels


def observe(scene, outline, cache, correction=None):
    """The summaries of a draw point's faces, without and with the correction."""
    with_balls = scene.model_copy(update={"ball_mm": round(50 * scene.mm_per_px)})
    try:
        view = view_from_balls(photograph(with_balls, cache)[0], with_balls.ball_mm)
    except ConfigError as error:
        print(f"draw point {scene.seed} has no scale: {error}")
        return [], []
    plain, corrected = [], []
    for face in range(FACES):
        image, labels = photograph(
            scene.model_copy(update={"seed": scene.seed * 100 + face}), cache
        )
        summary, labels = outline(image, labels, view)
        plain.append(summary)
        if correction and summary.size_mm:
            corrected_view = view.model_copy(update={"correction": correction})
            corrected.append(measure(image, labels, corrected_view).summary)
    return plain, corrected


def outliner(exact, model_path):
    if exact:
        return lambda image, labels, view: (measure(image, labels, view).summary, labels)
    from edge.analysis import analyze
    from edge.model_file import load_model

    model = load_model(model_path)

    def outline(image, _, view):
        analysis = analyze(image, view=view, model=model)
        return analysis.summary, analysis.labels

    return outline


def report(title, results):
    """`results` pairs a summary or a pooled result with the true material."""
    results = [(result, truth) for result, truth in results if result and result.size_mm]
    for name in ("p50", "p80"):
        true = np.array([getattr(truth, f"{name}_mm") for _, truth in results])
        error = np.array([getattr(result.size_mm, name) for result, _ in results]) / true - 1
        low, high = np.array([getattr(result.interval_mm, name) for result, _ in results]).T
        held = np.mean((low <= true) & (true <= high))
        print(
            f"{title:<26}{name.upper()}  n {len(true):<5} median error {np.median(abs(error)):6.1%}"
            f"  bias {np.median(error):+6.1%}  interval holds {held:6.1%}"
            f"  half-width {np.median(np.sqrt(high / low)) - 1:6.1%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exact", action="store_true", help="use the simulator's own outlines")
    parser.add_argument("--model", type=Path, help="default: the model that ships")
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--fit", type=int, default=50)
    parser.add_argument("--cache", type=Path, help="a folder of your own, to keep renders in")
    args = parser.parse_args()
    if args.cache:
        args.cache.mkdir(parents=True, exist_ok=True)
    outline = outliner(args.exact, args.model)
    progress = Console(stderr=True)

    lab, seen = {}, {}
    for seed in track(range(FIT_SEED, FIT_SEED + args.fit), "Fitting", console=progress):
        scene = draw_point(seed)
        faces, _ = observe(scene, outline, args.cache)
        if pool(faces):
            truth = Material.of(scene)
            lab[str(seed)], seen[str(seed)] = Curve(truth.sieves_mm, truth.shares), faces
    correction, _ = fit_correction(lab, seen)
    print(f"correction from {len(seen)} draw points: {correction}")

    points = []
    for seed in track(range(SCORE_SEED, SCORE_SEED + args.points), "Scoring", console=progress):
        scene = draw_point(seed)
        points.append((*observe(scene, outline, args.cache, correction), Material.of(scene)))
    report("ten faces, uncalibrated", [(pool(plain), truth) for plain, _, truth in points])
    report("ten faces, calibrated", [(pool(faces), truth) for _, faces, truth in points])
    report("one face, calibrated", [(one, truth) for _, faces, truth in points for one in faces])
    sized = sum(len(faces) for _, faces, _ in points)
    print(f"{sized} of {FACES * args.points} faces got a size; {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
