"""The rows of data, which stay on the device between questions."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from boundlab_worker.network import Network


class Store:
    """Holds rows at the places that contents.go chooses for them."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.rows = network.empty(0, *network.task.trial.shape[1:])

    def room(self, first: int, count: int) -> Tensor:
        """Returns the place for some rows. Those before it are kept."""
        if first + count > len(self.rows):
            kept = self.rows[:first]
            capacity = max(first + count, first * 3 // 2)  # It grows by half, so that few batches cause a copy.
            self.rows = self.network.empty(capacity, *kept.shape[1:])
            self.rows[:first] = kept
        return self.rows[first : first + count]

    def pick(self, places: list[int], targets: list[float]) -> Examples:
        device = self.network.device
        return Examples(
            self.rows,
            torch.tensor(places, device=device),
            torch.tensor(targets, dtype=self.network.dtype, device=device),
        )


class Examples:
    """Some places in a store, with a target for each."""

    def __init__(self, rows: Tensor, places: Tensor, targets: Tensor) -> None:
        self.rows = rows
        self.places = places
        self.targets = targets

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: slice) -> Examples:
        return Examples(self.rows, self.places[part], self.targets[part])

    def chunks(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Yields inputs and targets. The inputs are copies, which forward may change."""
        for places, targets in zip(self.places.split(size), self.targets.split(size)):
            yield self.rows.index_select(0, places), targets


def mean_gradient(network: Network, examples: Examples, chunk: int) -> list[Tensor]:
    """Returns the gradient of the mean loss, summed over chunks of rows."""
    total: list[Tensor] = []
    for x, y in examples.chunks(chunk):
        part = network.gradient(x, y, 1 / len(examples))
        total = list(torch._foreach_add(total, part)) if total else part
    return total
