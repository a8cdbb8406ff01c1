"""How much P80 moves when a labelled photo is cropped, mirrored or enlarged, and the edge's bias.

    python tests/benchmarks/sizing_stability.py DATASET [--analyze [--originals DIR]] [--every N]

DATASET has images/ and labels/. With --analyze the default model outlines each variant anew.
DIR holds some of the same photos, by name, at the camera's resolution.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from edge.analysis import analyze
from edge.images import read_image
from edge.model_file import load_model
from edge.sizing.measure import measure
from edge.sizing.view import View

IGNORED = 65535


def enlarged(array):
    smooth = cv2.INTER_CUBIC if array.ndim == 3 else cv2.INTER_NEAREST
    return cv2.resize(array, None, fx=3, fy=3, interpolation=smooth)


VARIANTS = {
    "two rows cropped": (lambda array: array[2:], 1),
    "mirrored": (lambda array: array[:, ::-1], 1),
    "three times larger": (enlarged, 3),
}


def p80(size, weight):
    if not len(size):
        return 0
    order = np.argsort(size)
    return np.interp(0.8, (weight[order].cumsum() - weight[order] / 2) / weight.sum(), size[order])


def edge_errors(image, labels):
    """P80 of the middle of a photo by each method, over that from its rocks' whole outlines."""
    view = View(scale={"mm_per_px": 1})
    whole = measure(image, labels, view).fragments
    window = tuple(slice(side // 5, side - side // 5) for side in labels.shape)
    seen = measure(image[window], labels[window], view)
    table, (height, width) = seen.fragments, seen.labels.shape
    known = np.isin(table.label, whole.label)
    truth = p80(whole.size_px[np.isin(whole.label, table.label)], table.area_px[known])
    boxes = [cv2.boundingRect((seen.labels == label).view(np.uint8)) for label in table.label]
    room = np.array([max((width - w) * (height - h), 1) for _, _, w, h in boxes])
    weight = table.area_px * np.minimum(width * height / room, 5)
    return {
        "edge: visible part only": p80(table.size_px, table.area_px) / truth,
        "edge: Miles-Lantuejoul": p80(table.size_px[~table.cut], weight[~table.cut]) / truth,
        "edge: missing part estimated": p80(table.size_mm, table.area_px) / truth,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--analyze", action="store_true")
    parser.add_argument("--originals", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every Nth photo")
    args = parser.parse_args()
    model = load_model() if args.analyze else None

    def sized(image, labels, zoom):
        view = View(scale={"mm_per_px": 3 / zoom})
        result = analyze(image, view=view, model=model) if model else measure(image, labels, view)
        return result.summary.size_mm.p80

    ratios = defaultdict(list)
    for path in sorted((args.dataset / "images").iterdir())[:: args.every]:
        image = read_image(path)
        labels = cv2.imread(str(args.dataset / "labels" / f"{path.stem}.png"), cv2.IMREAD_UNCHANGED)
        labels = np.where(labels == IGNORED, 0, labels).astype(np.int32)
        original = sized(image, labels, 1)
        for name, (change, zoom) in VARIANTS.items():
            ratios[name].append(sized(change(image), change(labels), zoom) / original)
        if model and args.originals and (args.originals / path.name).exists():
            full = read_image(args.originals / path.name)
            ratios["camera's resolution"].append(
                sized(full, None, len(full) / len(image)) / original
            )
        if not model:  # the edge is judged on the given outlines
            for name, ratio in edge_errors(image, labels).items():
                ratios[name].append(ratio)
    for name, values in ratios.items():
        change = np.array(values) - 1
        median, most = np.percentile(abs(change), [50, 95])
        print(
            f"{name:<30} n {len(change)}  median {median:6.2%}  95th percentile {most:6.2%}"
            f"  bias {np.median(change):+.2%}"
        )


if __name__ == "__main__":
    main()
