"""Writes torch.json, PyTorch's answers for the tests of this package, in float64.

Weights, pixels and the directions that vectors are projected on come from formulas that the test repeats.
"""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F

sys.path.insert(0, str(Path(__file__).parents[4] / "experiments" / "bench" / "peers"))
from nas_torch import network

CASES = [  # the last two have dead edges, and convolutions of nodes that are zero
    ("|nor_conv_3x3~0|+|avg_pool_3x3~0|nor_conv_1x1~1|+|skip_connect~0|none~1|nor_conv_3x3~2|", 1, 16, 32),
    ("|avg_pool_3x3~0|+|nor_conv_1x1~0|skip_connect~1|+|nor_conv_3x3~0|avg_pool_3x3~1|avg_pool_3x3~2|", 2, 3, 12),
    ("|none~0|+|nor_conv_3x3~0|nor_conv_1x1~1|+|none~0|nor_conv_3x3~1|nor_conv_3x3~2|", 2, 4, 16),
    ("|nor_conv_3x3~0|+|none~0|none~1|+|nor_conv_1x1~0|none~1|avg_pool_3x3~2|", 1, 5, 8),
]
IMAGES = 18


def wave(count: int, rate: float) -> torch.Tensor:
    return torch.sin(rate * (torch.arange(1, count + 1) ** 2 % 100_003))


def project(tensors: list[torch.Tensor]) -> list[float]:
    return [float(t.detach().flatten() @ wave(t.numel(), 0.7)) for t in tensors]


def answers(arch: str, cells: int, channels: int, side: int) -> dict[str, object]:
    net = network(arch, cells, channels)
    weights = list(net.parameters())
    torch.nn.utils.vector_to_parameters(0.3 * wave(sum(w.numel() for w in weights), 0.3), weights)
    x, y = (127 * wave(IMAGES * 3 * side**2, 0.1) + 128).floor().view(IMAGES, 3, side, side) / 255, torch.arange(IMAGES) % 10

    def gradient(rows: slice) -> list[torch.Tensor]:
        return list(torch.autograd.grad(F.cross_entropy(net(x[rows]), y[rows]), weights, materialize_grads=True))

    singles = torch.stack([torch.cat([g.flatten() for g in gradient(slice(i, i + 1))]) for i in range(IMAGES)])
    found: dict[str, object] = {
        "Arch": arch, "Cells": cells, "Channels": channels, "Side": side, "Names": [name for name, _ in net.named_parameters()],
        "Losses": F.cross_entropy(net(x), y, reduction="none").tolist(), "Gradient": project(gradient(slice(None))),
        "Squares": singles.square().sum(1).tolist(), "OfMean": float(singles.mean(0).square().sum()),
    }
    optimizer = torch.optim.SGD(weights, 0.05, momentum=0.9, nesterov=True, weight_decay=0.01)
    for step in range(3):
        for w, g in zip(weights, gradient(slice(6 * step, 6 * step + 6))):
            w.grad = g
        optimizer.step()
    return found | {"Trained": project(weights)}


torch.set_default_dtype(torch.float64)
Path(__file__).with_name("torch.json").write_text(json.dumps([answers(*case) for case in CASES]) + "\n")
