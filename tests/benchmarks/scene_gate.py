"""How often unusable frames get a size, and how often rock is refused.

    python -m tests.benchmarks.scene_gate ROCK_FOLDER... [--methods best published rules]

Needs scikit-image, for its sample photos.
"""

import argparse
from collections import Counter, defaultdict

from edge import analyze, load_model
from tests.benchmarks.scene_frames import bundled_photos, read_all, unusable, usable


def table(title, frames, model, methods, wrong):
    states = defaultdict(lambda: defaultdict(Counter))
    for kind, image in frames:
        for method in methods:
            state = analyze(image, model=model, methods=method).summary.state.value
            for row in (kind, "all simulated" if "simulated" in kind else "all"):
                states[method][row][state] += 1
    for method, rows in states.items():
        print(f"\n{title}, with --methods {method}")
        for kind, counts in sorted(rows.items()):
            bad = sum(count for state, count in counts.items() if wrong(state))
            share = bad / counts.total()
            print(
                f"  {kind:44}{bad:4} of {counts.total():4} {share:6.1%}  {dict(counts)}", flush=True
            )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--methods", nargs="+", default=["best"])
    parser.add_argument("--model")
    options = parser.parse_args()
    rocks = [image for folder in options.folders for image in read_all(folder)]
    settings = load_model(options.model), options.methods
    frames = unusable(rocks[::2], bundled_photos())
    table("Unusable frames that got a size", frames, *settings, lambda s: s == "measured")
    table("Rock that was refused", usable(rocks, 40), *settings, lambda s: s != "measured")


if __name__ == "__main__":
    main()
