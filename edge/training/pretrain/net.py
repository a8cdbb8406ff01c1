"""The context net: a U-Net with most of its weights at coarse levels, where they cost little."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.vision.planes import PLANES

WIDTHS = (16, 32, 64, 96, 128)
_BLOCKS = (1, 2, 1, 1)
_MAPS = 5


def _conv(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(width, width), nn.ReLU(), _conv(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.body(x))


class ContextNet(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        steps = list(zip(WIDTHS[:-1], WIDTHS[1:], _BLOCKS, strict=True))
        self.stem = _conv(PLANES, WIDTHS[0])
        self.down = nn.ModuleList(
            nn.Sequential(
                _conv(fine, coarse, stride=2),
                nn.ReLU(),
                *(_Residual(coarse) for _ in range(blocks)),
            )
            for fine, coarse, blocks in steps
        )
        self.narrow = nn.ModuleList(_conv(coarse, fine, side=1) for fine, coarse, _ in steps)
        self.mix = nn.ModuleList(_conv(fine, fine) for fine, _, _ in steps)
        self.head = nn.Conv2d(WIDTHS[0], _MAPS, 1)

    def forward(self, planes: Tensor) -> Tensor:
        levels = [torch.relu(self.stem(planes))]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = levels.pop()
        for k in reversed(range(len(levels))):
            wide = functional.interpolate(self.narrow[k](x), scale_factor=2.0, mode="nearest")
            x = torch.relu(self.mix[k](torch.relu(levels[k] + wide)))
        return self.head(x)
