"""How well repeats, new faces and a moved camera are told apart, and what that costs.

python -m tests.benchmarks.scene_tracking ROCK_FOLDER LARGE_PICTURE
"""

import sys
import time
from collections import Counter
from unittest.mock import patch

import cv2
import numpy as np

from edge import View, load_model
from edge.images import read_image
from edge.sizing.measure import measure
from edge.tracking.follow import follow
from edge.tracking.memory import Memory
from edge.vision.outline import outline
from edge.vision.scene.change import find_aim, same_pile, thumbnail
from tests.benchmarks.scene_frames import read_all
from tests.support.views import (
    dusty,
    grainy,
    moved,
    stamped,
    with_boulder,
    with_patch_of,
    within_walls,
)


def pairs(pile, other, rng):
    """(case, what it is, the earlier frame, the later frame)"""
    first, dim = stamped(pile, "2027-01-02 19:59:59"), pile * np.float32(0.3)
    yield "noise", "repeat", pile, grainy(pile, rng, 8)
    yield "dim and noisy", "repeat", grainy(dim, rng, 5), grainy(dim, rng, 5)
    yield "exposure x 0.5", "repeat", pile, grainy(pile * np.float32(0.5), rng)
    yield "exposure x 1.3", "repeat", pile, grainy(pile * np.float32(1.3), rng)
    yield "patchy dust", "repeat", pile, grainy(dusty(pile, rng), rng)
    yield "a clock", "repeat", first, stamped(grainy(pile, rng), "2027-01-03 20:00:00")
    yield "a shake of 0.5%", "repeat", pile, grainy(moved(pile, 0.005), rng)
    yield "another pile", "new", pile, other
    for share in (0.12, 0.2):
        yield f"a boulder {share:.0%} of the height", "new", pile, with_boulder(pile, share, rng)
    yield "a fifth of the width drawn", "new", pile, with_patch_of(pile, other)
    walled = stamped(within_walls(pile), "19:59:59")
    yield "another pile within the walls", "new", walled, stamped(within_walls(other), "20:00:00")
    yield "the pile slides within the walls", "new", walled, within_walls(moved(pile, 0.08))
    for name, shift, zoom in (
        ("3% shift", 0.03, 1),
        ("20% shift", 0.2, 1),
        ("4% zoom", 0, 1.04),
        ("25% zoom", 0, 1.25),
    ):
        yield f"{name}, same pile", "moved", pile, grainy(moved(pile, shift, zoom), rng)
        later = stamped(grainy(moved(within_walls(other), shift, zoom), rng), "20:00:00")
        yield f"{name}, another pile within the walls", "moved", walled, later


def relation(earlier, later):
    before, now = thumbnail(earlier), thumbnail(later)
    region = np.ones(now.shape, np.bool_)
    if same_pile(before, now, region):
        return "repeat"
    aim = find_aim(before, now)
    if aim and aim.has_moved:
        return "moved"
    return "repeat" if aim and same_pile(aim.applied(before), now, region) else "new"


def cost(path):
    """The least CPU time of five runs. The mirror image makes each frame a new face."""
    model, view, memory, seconds = load_model(), View(scale={"mm_per_px": 2}), Memory(), {}

    def timed(name, call, *arguments):
        started = time.process_time()
        result = call(*arguments)
        seconds[name] = min(time.process_time() - started, seconds.get(name, np.inf))
        return result

    for run in range(5):
        image = timed("decode", read_image, path)
        image = cv2.flip(image, 1) if run % 2 else image
        labels = timed("outline", outline, image, model)
        with patch("edge.analysis.outline", return_value=labels):
            timed("the rest: new face" if run else "first face", follow, image, view, model, memory)
        timed("of which sizing", measure, image, labels, view)
        timed("the rest: repeat", follow, image, view, model, memory)
    for name, least_s in seconds.items():
        print(f"{name:28}{least_s * 1000:6.0f} ms")


def main():
    rng, results = np.random.default_rng(0), {}
    rocks = [np.rot90(r) if len(r) > r.shape[1] else r for r in read_all(sys.argv[1])[:40]]
    rocks = [cv2.resize(np.ascontiguousarray(rock), (960, 600)) for rock in rocks]
    for pile, other in zip(rocks, rocks[1:] + rocks[:1], strict=True):
        for case, truth, earlier, later in pairs(pile, other, rng):
            results.setdefault((case, truth), Counter())[relation(earlier, later)] += 1
    for (case, truth), counts in results.items():
        print(f"{case:44}{truth:8}{counts[truth]:3} of {counts.total()}  {dict(counts)}")
    cost(sys.argv[2])


if __name__ == "__main__":
    main()
