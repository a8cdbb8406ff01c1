"""How often unusable frames get a size, and how often rock is refused, by each method.

    python -m tests.benchmarks.scene_gate ROCK_FOLDER... [--methods best published rules]

Needs scikit-image, for its sample photos.
"""

import argparse
from collections import Counter, defaultdict
from unittest.mock import patch

from edge import analyze, load_model
from edge.vision.outline import outline
from tests.benchmarks.scene_frames import bundled_photos, pile, read_all, unusable, usable


def summaries(image, model, methods):
    """The methods share the outlines, which take most of the time."""
    outlines = {}

    def outline_once(picture, model, done=None):
        if picture.shape not in outlines:
            outlines[picture.shape] = outline(picture, model)
        return outlines[picture.shape]

    with patch("edge.analysis.outline", outline_once):
        return {method: analyze(image, model=model, methods=method).summary for method in methods}


def table(title, frames, model, methods, is_wrong):
    states, wrong = defaultdict(Counter), Counter()
    for kind, image in frames:
        for method, summary in summaries(image, model, methods).items():
            for row in (kind, "all simulated" if "simulated" in kind else "all"):
                states[method, row][summary.state.value] += 1
                wrong[method, row] += is_wrong(summary)
    print(f"\n{title}")
    for (method, kind), counts in sorted(states.items()):
        bad, total = wrong[method, kind], counts.total()
        print(f"{method:10}{kind:42}{bad:4} of {total:4} {bad / total:6.1%}  {dict(counts)}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--methods", nargs="+", default=["best"])
    parser.add_argument("--model")
    options = parser.parse_args()
    rocks = [image for folder in options.folders for image in read_all(folder)]
    settings = load_model(options.model), options.methods
    frames = unusable(rocks[2::3], bundled_photos())
    table("Unusable frames that got a size", frames, *settings, lambda s: bool(s.size_px))
    fines = (("simulated", pile(seed, fines_share=0.95)) for seed in range(20))
    table("Fines not reported as such", fines, *settings, lambda s: (s.fines_share or 0) < 0.6)
    table("Rock that was refused", usable(rocks, 30), *settings, lambda s: not s.size_px)


if __name__ == "__main__":
    main()
