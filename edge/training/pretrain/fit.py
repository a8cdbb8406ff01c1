"""The context net's training loop. It resumes from its checkpoint."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from edge.arrays import Floats
from edge.training.mixture import Mixture
from edge.training.pretrain.net import ContextNet
from edge.training.targets import cell_targets
from edge.vision.context import mirrored_maps
from edge.vision.planes import mirrored_planes, normalised_planes

_CROP_PX = 320
_BATCH = 6
_FRESH_PER_STEP = 3
_SAVE_EVERY_STEPS = 500
_AVERAGE_EVERY_STEPS = 10


def fit_context(mixture: Mixture, checkpoint: Path, steps: int) -> Iterator[tuple[int, float]]:
    """Train up to `steps`, yielding each step's number and loss."""
    torch.manual_seed(0)
    net = ContextNet().to(memory_format=torch.channels_last)
    average = _averaged(net)
    kernels = [p for p in net.parameters() if p.ndim == 4 and p is not net.head.weight]
    # Muon takes matrices only. These views share their memory with the kernels.
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    rest = [p for p in net.parameters() if p.ndim == 1 or p is net.head.weight]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, weight_decay=0),
    ]
    parts = dict(zip(("net", "average", "muon", "adam"), (net, average, *optimisers), strict=True))
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    batches = _batches(mixture, np.random.default_rng(done))
    bfloat16 = torch.cpu._is_avx512_bf16_supported()
    for step, (planes, targets) in zip(range(done + 1, steps + 1), batches, strict=False):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            maps = net(planes)
        loss = _loss(maps.float(), targets)
        net.zero_grad()
        loss.backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 3e-3 * min(step / 100, 1, 1.25 * (1 - step / steps))
            optimiser.step()
        if step % _AVERAGE_EVERY_STEPS == 0:
            average.update_parameters(net)
        if step % _SAVE_EVERY_STEPS == 0 or step == steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save(state | {"step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
        yield step, loss.item()


def trained_net(checkpoint: Path) -> ContextNet:
    average = _averaged(ContextNet())
    average.load_state_dict(torch.load(checkpoint, weights_only=True)["average"])
    net: ContextNet = average.module.eval()
    return net


def _averaged(net: ContextNet) -> AveragedModel:
    return AveragedModel(net, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


def _batches(mixture: Mixture, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
    """Each crop is used twice, far apart and mirrored, which halves the cost of making them."""
    seen: deque[tuple[Floats, Floats]] = deque(maxlen=900)
    while True:
        crops = [mixture.crop(rng, _CROP_PX) for _ in range(_FRESH_PER_STEP)]
        fresh = [(normalised_planes(crop.image), cell_targets(crop.labels)) for crop in crops]
        seen.extend(fresh)
        again = [_mirrored(*seen[k]) for k in range(_BATCH - _FRESH_PER_STEP)]
        planes, targets = (torch.from_numpy(np.stack(x)) for x in zip(*fresh, *again, strict=True))
        yield planes.contiguous(memory_format=torch.channels_last), targets


def _mirrored(planes: Floats, targets: Floats) -> tuple[Floats, Floats]:
    return mirrored_planes(planes), mirrored_maps(targets)


def _loss(maps: Tensor, targets: Tensor) -> Tensor:
    maps = maps.contiguous()
    edge, rock, known = targets[:, 0], targets[:, 1], targets[:, 5]
    entropy = functional.binary_cross_entropy_with_logits(
        maps[:, :2], targets[:, :2], reduction="none"
    )
    shape = functional.smooth_l1_loss(maps[:, 2:], targets[:, 2:5], reduction="none", beta=0.2)
    cost = (
        2 * entropy[:, 0] * (1 + edge)
        + entropy[:, 1]
        + rock * (shape[:, 0] + shape[:, 1] + 0.5 * shape[:, 2])
    )
    return (cost * known).mean()
