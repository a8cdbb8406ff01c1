"""What each stage adds to the outlines' scores.

python tests/benchmarks/outline_stages.py DATASET [--model FILE]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np

from edge.model_file import load_model
from edge.training.dataset import open_dataset
from edge.training.fitting import region_truth
from edge.training.scoring import agreement, figures
from edge.vision import context
from edge.vision.boundary import boundary_map
from edge.vision.outline import candidates, choose, gather_evidence, outline, region_scores
from edge.vision.tree import LENGTH, STRENGTH, sum_upwards


def merged_below(found, height):
    """Scores that choose the largest rock-like regions with no seam stronger than `height`."""
    tree = found.tree
    rock = np.bincount(tree.cells.ravel(), ~found.unlike_rock.ravel())
    is_rock = sum_upwards(tree.children, rock[:, None])[:, 0] > found.area_cells / 2
    whole = tree.seam[:, STRENGTH] <= height * tree.seam[:, LENGTH]
    return (is_rock * whole * found.area_cells)[found.nodes]


def variants(picture, model):
    evidence = gather_evidence(picture.image, model.context)
    by_net = candidates(evidence, context.sigmoid(evidence.maps[context.EDGE]) * evidence.doubt)
    boundary = boundary_map(model.bank, model.svm, evidence.channels, evidence.doubt)
    by_svm = candidates(evidence, boundary)
    for name, found, scores in [
        ("net, fixed merge height", by_net, merged_below(by_net, 0.5)),
        ("net, SVM, fixed merge height", by_svm, merged_below(by_svm, 0.5)),
        ("net, learned choice", by_net, region_scores(model.region_score, by_net)),
        ("all", by_svm, region_scores(model.region_score, by_svm)),
        ("oracle's choice", by_svm, region_truth(by_svm, picture.labels)[0]),
    ]:
        yield name, choose(found, scores, evidence.shape_px)
    with patch.object(context, "_SMALLEST_LEVEL_PX", 10**6):
        yield "all, without the pyramid", outline(picture.image, model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    model, rows = load_model(args.model), defaultdict(list)
    for labelled in open_dataset(args.dataset).labelled:
        picture = labelled.read()
        for name, labels in variants(picture, model):
            rows[name].append(agreement(labels, picture.labels))
    for name, agreements in rows.items():
        print(f"{name:30}", figures(agreements))


if __name__ == "__main__":
    main()
