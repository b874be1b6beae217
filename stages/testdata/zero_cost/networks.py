"""Prints the peer's scores for the lists of layers in zerocost_test.go, whose blocks and paths are marked by hand.

Each line of standard input has a network's name and its file of draws.
"""

import sys
from pathlib import Path

from torch import Tensor, nn

sys.path.insert(0, str(Path(__file__).parents[3] / "experiments" / "bench" / "peers"))
from zerocost_torch import COLUMNS, read_draws, scores


class Residual(nn.Module):
    def __init__(self, main: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.main, self.shortcut = nn.Sequential(*main), nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return self.main(x) + self.shortcut(x)


# Each network has its stem and blocks, its head, and its shortest path.
NETWORKS: dict[str, tuple[list[list[nn.Module]], list[nn.Module], int]] = {
    "resnet": (
        [
            [nn.Conv2d(3, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.ReLU()],
            [Residual([nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 8, 3, padding=1)], [])],
            [
                Residual([nn.Conv2d(8, 12, 3, 2, 1), nn.GroupNorm(4, 12), nn.GELU()], [nn.AvgPool2d(2), nn.Conv2d(8, 12, 1)]),
                nn.ReLU(),
            ],
        ],
        [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(12, 10)],
        1,
    ),
    "plain": (
        [
            [nn.Conv2d(3, 5, 3, padding=1), nn.ReLU()],
            [nn.Conv2d(5, 7, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)],
            [nn.Conv2d(7, 9, 1), nn.ReLU()],
            [nn.Conv2d(9, 6, 3, 2, 1), nn.Tanh(), nn.AvgPool2d(2)],
        ],
        [nn.Flatten(), nn.Linear(36, 20), nn.BatchNorm1d(20), nn.ReLU(), nn.Linear(20, 10)],
        5,
    ),
    "unpadded": (
        [[nn.Conv2d(3, 4, 3), nn.ReLU()], [nn.Conv2d(4, 4, 3), nn.LayerNorm([4, 12, 20]), nn.ReLU()]],
        [nn.Flatten(), nn.Linear(960, 10)],
        1,
    ),
    "flat": (
        [
            [nn.Linear(7, 9), Residual([nn.ReLU(), nn.Linear(9, 9)], [])],
            [Residual([nn.BatchNorm1d(9), nn.ReLU(), nn.Linear(9, 9)], []), nn.ReLU()],
        ],
        [nn.Linear(9, 10)],
        0,
    ),
}

print(f"name,{COLUMNS}")
for line in sys.stdin:
    name, _, path = line.strip().partition(" ")
    blocks, head, shortest = NETWORKS[name]
    net = nn.Sequential(*(layer for block in blocks for layer in block), *head)
    x, signs = read_draws(net, path)
    print(name, *scores(net, [nn.Sequential(*block) for block in blocks], x, signs), shortest, sep=",")
