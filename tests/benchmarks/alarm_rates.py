"""How soon a doubling of fines raises an alarm, and how often steady rock does.

    python -m tests.benchmarks.alarm_rates [--model FILE] [--cache DIR] [--faces 25]

Each draw point is simulated and measured at four fines shares. The long runs draw from those
summaries at random, with a little noise added so that they have tails beyond the faces measured.
"""

import argparse
import math
import random
import statistics
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from edge.config.schema import Config
from edge.model_file import load_model
from edge.service.alarms.profile import Profile
from edge.service.alarms.watch import Watch
from tests.benchmarks.alarm_faces import DRAW_POINTS, FINES_SHARES, faces

CONFIG = Config(site="north", node="edge-01", cameras={"dp": {"source": "frames"}})
PROFILE = Profile.of(CONFIG, "dp")
# The last one about doubles the share that the pipeline reports.
RISES = (0.05, 0.1), (0.1, 0.2), (0.2, 0.4), (0.05, 0.2)
HISTORY_FACES, TRIALS, PATIENCE_FACES = 50, 100, 25
STEADY_RUNS, STEADY_FACES = 5, 500
NOISE = 0.4
"""Share of a value's scatter that is drawn afresh. The whole scatter stays as measured."""
BOULDERS = [(1200, (0.95, 0.5)), (1500, (0.95, 0.5)), (1500, (1, 0.5)), (1500, (0.5, 0.05))]
BOULDER_FACES = 5
NOW = datetime.now(UTC)


def resampled(measured, rng):
    measured = [face for face in measured if face.size_mm]
    rows = [
        (f.fines_share**0.5, *map(math.log, (f.size_mm.p50, f.size_mm.p80, f.fragments)))
        for f in measured
    ]
    spreads = [(statistics.fmean(c), statistics.stdev(c)) for c in zip(*rows, strict=True)]
    while True:
        index = rng.randrange(len(measured))
        fines, p50, p80, count = (
            mean + math.sqrt(1 - NOISE**2) * (level - mean) + rng.gauss(0, NOISE * spread)
            for level, (mean, spread) in zip(rows[index], spreads, strict=True)
        )
        face = measured[index]
        sizes = face.size_mm.model_copy(update={"p50": math.exp(p50), "p80": math.exp(p80)})
        fresh = {"fines_share": fines**2, "size_mm": sizes, "fragments": round(math.exp(count))}
        yield face.model_copy(update=fresh)


def raised_by(watch, face):
    """The alarms that this face newly raises."""
    before = {name for name, alarm in watch.alarms.items() if alarm.raised}
    face = face.model_copy(update={"captured_at": NOW, "repeat": False})
    return {alarm.name for alarm in watch.see(face, 0, PROFILE) if alarm.raised} - before


def faces_until_alarm(before, after):
    watch = Watch()
    for _ in range(HISTORY_FACES):
        raised_by(watch, next(before))
    for count in range(1, PATIENCE_FACES + 1):
        if raised_by(watch, next(after)) & {"size_shift", "fines"}:
            return count
    return math.inf


def doublings(measured, rng):
    print("\n| Draw point | True fines | `fines_share` | Within 5 faces | Within 25 | Median |")
    for name in DRAW_POINTS:
        for low, high in RISES:
            before, after = (resampled(measured[name, share], rng) for share in (low, high))
            delays = [faces_until_alarm(before, after) for _ in range(TRIALS)]
            seen = " to ".join(describe(measured[name, share]) for share in (low, high))
            soon, late = (sum(d <= most for d in delays) / TRIALS for most in (5, PATIENCE_FACES))
            median = statistics.median_high(delays)
            print(f"| {name} | {low} to {high} | {seen} | {soon:.0%} | {late:.0%} | {median} |")


def describe(measured):
    shares = [face.fines_share for face in measured if face.fines_share is not None]
    return f"{statistics.fmean(shares):.2f} ± {statistics.stdev(shares):.2f}"


def steady(measured, rng):
    print(f"\nRaises in {STEADY_RUNS} runs of {STEADY_FACES} steady faces, each without a history:")
    total, unresampled = Counter(), Counter()
    for (name, share), own in measured.items():
        counts, stream = Counter(), resampled(own, rng)
        for _ in range(STEADY_RUNS):
            watch = Watch()
            for _ in range(STEADY_FACES):
                counts.update(map(str, raised_by(watch, next(stream))))
        print(f"{name}, fines {share}: {dict(counts)}")
        total += counts
        watch = Watch()
        unresampled.update(str(alarm) for face in own for alarm in raised_by(watch, face))
    thousands = len(measured) * STEADY_RUNS * STEADY_FACES / 1000
    for alarm in "size_shift", "fines":
        print(f"{alarm}: {total[alarm] / thousands:.2f} in 1,000, of {thousands:g},000 faces")
    print(f"The {sum(map(len, measured.values()))} faces as measured: {dict(unresampled)}")


def boulders(measured, model, cache):
    print("\nOversize at the default limit, draw point A (top size 800 mm):")
    for size_mm, at in BOULDERS:
        cut = faces("A", BOULDER_FACES, model, cache, boulder={"size_mm": size_mm, "at": at})
        caught = sum("oversize" in raised_by(Watch(), face) for face in cut)
        tops = [face.size_mm.top if face.size_mm else str(face.state) for face in cut]
        print(f"{size_mm} mm boulder at {at}: {caught} of {len(cut)}; top {tops}")
    plain = [face for share in FINES_SHARES for face in measured["A", share]]
    print(f"no boulder: {sum('oversize' in raised_by(Watch(), f) for f in plain)} of {len(plain)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the simulated pictures")
    parser.add_argument("--faces", type=int, default=25)
    arguments = parser.parse_args()
    model, rng = load_model(arguments.model), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(exist_ok=True)
        measured = {
            (name, share): faces(name, arguments.faces, model, cache, fines_share=share)
            for name in DRAW_POINTS
            for share in FINES_SHARES
        }
        unsized = Counter(str(f.state) for own in measured.values() for f in own if not f.size_mm)
        print(f"model {model.name}; faces without a size: {dict(unsized)}")
        boulders(measured, model, cache)
    doublings(measured, rng)
    steady(measured, rng)
    print(f"\n{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
