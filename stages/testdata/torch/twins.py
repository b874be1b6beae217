"""The networks that torch_test.go also writes as layers, and a plain PyTorch loop that trains one."""

import csv
import os

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.main = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.main(x)


def twin(norm: str) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 4, 3, padding=1, bias=False),
        nn.BatchNorm2d(4) if norm == "batch" else nn.GroupNorm(2, 4),
        nn.ReLU(),
        Residual(nn.Conv2d(4, 4, 3, padding=1), nn.Tanh()),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(16, 3),
    )


def main() -> None:
    """Loads each saved file, and trains on from the last. Prints the training loss at each checkpoint that it writes."""
    import sys

    from safetensors.torch import load_file, save_file

    net = twin(sys.argv[1]).double()
    for path in sys.argv[2:]:
        net.load_state_dict(load_file(path), strict=True)
    with open("images.csv") as file:
        rows = torch.tensor([[float(cell) for cell in row] for row in list(csv.reader(file))[1:]], dtype=torch.float64)
    x, y = rows[:, 1:].reshape(-1, 1, 4, 4), rows[:, 0].long()
    optimizer = torch.optim.Adam(net.parameters(), 0.01)
    os.makedirs("loop", exist_ok=True)
    for epoch in (1, 2):
        net.train()
        for images, labels in zip(x.split(4), y.split(4)):
            optimizer.zero_grad()
            F.cross_entropy(net(images), labels).backward()
            optimizer.step()
        save_file(net.state_dict(), f"loop/{epoch}.safetensors")
        print(F.cross_entropy(net.eval()(x), y).item())


if __name__ == "__main__":
    main()
