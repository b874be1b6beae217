"""The networks of NAS-Bench-201 in PyTorch, with the names and the initial distributions of boundlab's nas_bench_201."""

from pathlib import Path

import torch
from torch import nn


def norm(channels: int) -> nn.Module:
    return nn.BatchNorm2d(channels, track_running_stats=False)


def conv(before: int, after: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.ReLU(), nn.Conv2d(before, after, size, stride, size // 2, bias=False), norm(after))


def edges(arch: str) -> list[list[tuple[str, int]]]:
    """Lists the operation and the source of each edge into each node after the first."""
    nodes = [[edge.split("~") for edge in node.strip("|").split("|")] for node in arch.split("+")]
    return [[(operation, int(source)) for operation, source in node] for node in nodes]


class Cell(nn.Module):
    def __init__(self, arch: str, channels: int) -> None:
        super().__init__()
        make = {
            "skip_connect": nn.Identity,
            "avg_pool_3x3": lambda: nn.AvgPool2d(3, 1, 1, count_include_pad=False),
            "nor_conv_1x1": lambda: conv(channels, channels, 1),
            "nor_conv_3x3": lambda: conv(channels, channels, 3),
        }
        self.nodes = nn.ModuleList(
            nn.ModuleDict({str(source): make[operation]() for operation, source in node if operation != "none"})
            for node in edges(arch)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        values = [x]
        for node in self.nodes:
            terms = [operation(values[int(source)]) for source, operation in node.items()] or [x * 0]
            values.append(sum(terms[1:], terms[0]))
        return values[-1]


class Reduction(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.main = nn.Sequential(conv(channels, 2 * channels, 3, 2), conv(2 * channels, 2 * channels, 3))
        self.shortcut = nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(channels, 2 * channels, 1, bias=False))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.main(x) + self.shortcut(x)


def network(arch: str, cells: int = 5, channels: int = 16, classes: int = 10, planes: int = 3) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Conv2d(planes, channels, 3, padding=1, bias=False), norm(channels)]
    for width in (channels, 2 * channels, 4 * channels):
        if width > channels:
            layers.append(Reduction(width // 2))
        layers += [Cell(arch, width) for _ in range(cells)]
    classifier = nn.Linear(width, classes)
    net = nn.Sequential(*layers, norm(width), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), classifier)
    for weight in net.parameters():
        if weight.dim() > 1:
            nn.init.kaiming_normal_(weight, mode="fan_out", nonlinearity="relu")
    nn.init.zeros_(classifier.bias)
    return net


def from_pool(pool: str, draw: int, **sizes: int) -> nn.Sequential:
    """Builds the cell at some place, from 0, in a file that has one on each line."""
    return network(Path(pool).read_text(encoding="utf-8-sig").split()[draw], **sizes)
