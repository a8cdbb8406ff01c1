"""Where a model's boundary map is wrong, by the paper's measure.

python tests/benchmarks/paper_errors.py DATASET MODEL THRESHOLD
"""

import sys
from pathlib import Path

import numpy as np

from edge.model_file import load_model
from edge.training.dataset import open_dataset
from edge.training.paper.measures import boundary_at_pixels
from edge.training.paper.samples import labelling_mask

dataset, model, threshold = Path(sys.argv[1]), load_model(sys.argv[2]), float(sys.argv[3])
counts = np.zeros((3, 2))
for labelled in open_dataset(dataset).labelled:
    picture = labelled.read()
    called = boundary_at_pixels(picture.image, model.context, model.bank, model.svm) > threshold
    line, other = labelling_mask(picture.labels)
    for row, place in enumerate(
        (line, other & (picture.labels > 0), other & (picture.labels == 0))
    ):
        counts[row] += called[place].sum(), place.sum()
for name, (called, total) in zip(("outlines", "inside rocks", "unlabelled"), counts, strict=True):
    print(f"{name:14}{total:10.0f} px, {called / total:.1%} called boundary")
