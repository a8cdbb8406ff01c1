"""Outlines proposed by SAM 2.1, prompted on a grid of points."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from edge.arrays import Floats, Image, Labels, Mask
from edge.errors import ModelError

_INPUT_PX, _MASK_PX = 1024, 256
_MEAN_RGB, _SPREAD_RGB = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 8
_LEAST_PREDICTED_IOU, _LEAST_STABILITY = 0.7, 0.85
_MOST_OVERLAP = 0.2
_LARGEST_SHARE = 0.5  # a mask larger than this is the pile, not a rock
_SMALLEST_PX = 60


class Sam:
    def __init__(self, name: str) -> None:
        try:
            self._net = Sam2Model.from_pretrained(name).eval()
        except OSError as error:
            raise ModelError(f"cannot load {name}: {error}") from None

    def outline(self, image: Image, points_per_side: int) -> Labels:
        """Disjoint masks at the picture's size, the most confident first."""
        labels = np.zeros(image.shape[:2], np.int32)
        count = 0
        for _, logits in sorted(self._proposals(image, points_per_side), key=lambda p: -p[0]):
            mask = cv2.resize(logits, labels.shape[::-1]) > 0
            free = _largest_piece(mask & (labels == 0))
            if free.sum() >= max((1 - _MOST_OVERLAP) * mask.sum(), _SMALLEST_PX):
                count += 1
                labels[free] = count
        return labels

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def _proposals(self, image: Image, points_per_side: int) -> Iterator[tuple[float, Floats]]:
        square = cv2.resize(image, (_INPUT_PX, _INPUT_PX), interpolation=cv2.INTER_AREA)
        rgb = ((square[..., ::-1] / 255 - _MEAN_RGB) / _SPREAD_RGB).astype(np.float32)
        embedding = self._net.get_image_embeddings(torch.from_numpy(rgb).permute(2, 0, 1)[None])
        steps = (np.arange(points_per_side) + 0.5) / points_per_side
        waiting = np.random.default_rng(0).permutation([(x, y) for y in steps for x in steps])
        covered = np.zeros((_MASK_PX, _MASK_PX), np.bool_)
        while len(waiting):
            batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
            for score, logits in self._decode(embedding, batch):
                covered |= logits > 0
                yield score, logits
            # Decoding is most of the cost, and a point on a known rock would only find it again.
            x, y = (waiting * _MASK_PX).astype(np.intp).T
            waiting = waiting[~covered[y, x]]

    def _decode(self, embedding: Any, points: np.ndarray) -> Iterator[tuple[float, Floats]]:
        """The best of each point's three masks, if it is good enough."""
        prompts = torch.tensor(points * _INPUT_PX, dtype=torch.float32)[None, :, None]
        result = self._net(image_embeddings=embedding, input_points=prompts, multimask_output=True)
        for scores, masks in zip(
            result.iou_scores[0].numpy(), result.pred_masks[0].numpy(), strict=True
        ):
            stability = (masks > 1).sum((1, 2)) / np.maximum((masks > -1).sum((1, 2)), 1)
            usable = (stability >= _LEAST_STABILITY) & ((masks > 0).mean((1, 2)) < _LARGEST_SHARE)
            best = int(np.argmax(scores * usable))
            if usable[best] and scores[best] >= _LEAST_PREDICTED_IOU:
                yield float(scores[best]), masks[best].copy()


def _largest_piece(mask: Mask) -> Mask:
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return np.asarray(pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()) if count > 2 else mask
