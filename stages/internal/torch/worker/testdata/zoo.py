"""Awkward modules, and faulty ones. A row has 12 features, or is an image of 1 × 3 × 4."""

import os
import signal
import sys
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

print("a file may print")


class Tied(nn.Module):
    """It has tied, unused and frozen weights, a layer that it calls twice, integer and shared buffers, and a lazy layer."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.first, self.second, self.twice = nn.Linear(12, 12), nn.Linear(12, 12), nn.Linear(12, 12)
        self.second.weight = self.first.weight
        self.unused = nn.Linear(2, 2)
        self.frozen = nn.Linear(12, 12).requires_grad_(False)
        self.register_buffer("order", torch.randperm(12))
        self.first.register_buffer("shift", torch.randn(12))
        self.twice.register_buffer("shift", self.first.shift)
        self.last = nn.LazyLinear(outputs)

    def forward(self, x: Tensor) -> Tensor:
        print("so may forward")
        os.write(1, b"and a library\n")
        h = self.second(self.first(x.mul_(2)).tanh())[:, self.order] + self.twice.shift
        return self.last(self.twice(self.frozen(self.twice(h)).sigmoid())).squeeze()


def convolutional(outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 3, 2),
        nn.BatchNorm2d(3),
        nn.ReLU(inplace=True),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(18, outputs),
    )


class Branching(nn.Linear):
    """vmap cannot follow a branch on the data."""

    def __init__(self, outputs: int) -> None:
        super().__init__(12, outputs)

    def forward(self, x: Tensor) -> Tensor:
        f = super().forward(x)
        return f if f.abs().max() < 1e6 else 0 * f


class Hoarding(nn.Module):
    """vmap would miss the weight in the list. Its dropout is hidden behind zeros."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(12, 5), nn.Linear(5, outputs)
        self.hoard = [self.first.weight]
        nn.init.zeros_(self.last.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(F.dropout(F.linear(x, self.hoard[0], self.first.bias).tanh(), 0.001, self.training))


class Tokens(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(20, 4)
        self.block = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0, activation="gelu", batch_first=True)
        self.head = nn.Linear(4, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.block(self.embed((4 * x.abs()).long()))[:, 0])


class Recurrent(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.cells, self.head = nn.LSTM(3, 4, batch_first=True), nn.Linear(4, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.cells(x.reshape(-1, 4, 3))[0][:, -1])


class Sparse(nn.Embedding):
    def __init__(self, outputs: int) -> None:
        super().__init__(20, outputs, sparse=True)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward((4 * x.abs()).long()).mean(1)


class Normalized(nn.Module):
    """Only its first two batch norms can be folded. With plain, it is a chain that has a path norm."""

    def __init__(self, plain: bool) -> None:
        super().__init__()
        self.plain = plain
        self.frozen, self.bare = nn.Linear(12, 2, bias=False).requires_grad_(False), nn.BatchNorm1d(2, affine=False)
        self.first, self.folded = nn.Linear(2, 2, bias=False), nn.BatchNorm1d(2, eps=1e-3)
        if not plain:
            self.branch, self.beside = nn.Linear(2, 2), nn.BatchNorm1d(2)
            self.gated, self.late = nn.Linear(2, 2), nn.BatchNorm1d(2)
            self.twice, self.shared = nn.Linear(2, 2), nn.BatchNorm1d(2)
            self.idle = nn.BatchNorm1d(2)

    def forward(self, x: Tensor) -> Tensor:
        h = self.folded(self.first(self.bare(self.frozen(x)).tanh()))
        if not self.plain:
            h = self.branch(h)
            h = self.late(self.gated(h + self.beside(h)).relu_())
            h = self.twice(self.shared(self.twice(h * h)))
        return h


class Once(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:  # noqa: ANN401
        return 2 * x

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: Tensor) -> Tensor:  # noqa: ANN401
        return 2 * dy


class Faulty(nn.Linear):
    def __init__(self, fault: str) -> None:
        super().__init__(12, 1)
        self.fault = fault
        if fault == "exit":
            sys.exit("goodbye")
        if fault == "unseeded":
            self.bias.data.fill_(int.from_bytes(os.urandom(3), "big"))
        if fault == "frozen":
            self.requires_grad_(False)
        if fault == "large integer":
            self.register_buffer("prime", torch.tensor(2**31 - 1))

    def forward(self, x: Tensor) -> Tensor:
        f = super().forward(x)
        if self.fault == "shape":
            return f.repeat(1, 3)
        if self.fault == "mixing":
            return f - f.mean()
        if self.fault == "random":
            return F.dropout(f)
        if self.fault == "once":
            return Once.apply(f)
        if self.fault == "memory":
            torch.empty(1 << 60, dtype=torch.uint8)
        if len(x) == 9:  # The trial has fewer rows.
            if self.fault == "late":
                raise ValueError("nine rows")
            if self.fault == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
        return f
