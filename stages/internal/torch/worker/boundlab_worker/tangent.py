"""Each row's own gradient, and from those the norms and the tangent kernel.

A row's gradient is held as a vector of features. The gradient of a dense layer that sees one vector a row is
the outer product of its bias's gradient and its input, so the features have that input in its place.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap
from torch.nn.attention import SDPBackend, sdpa_kernel

from boundlab_worker.network import Network, is_trainable
from boundlab_worker.rows import Examples
from boundlab_worker.survey import agree

BAND = 128  # rows of a symmetric product at a time, which leaves out nearly half of it

# These are shares of the largest entry.
OUTER_PRODUCT_TOLERANCE = 1e-5  # An outer product has no sums, and so hardly any rounding.
VMAP_TOLERANCE = 1e-3  # vmap may use other kernels than autograd, all through the module.


def lacks_memory(error: BaseException) -> bool:
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


def is_outer_product(gradients: Tensor, deltas: Tensor, inputs: Tensor) -> bool:
    """Reports whether each row's gradient is its delta times its input."""
    return agree(deltas[:, :, None] * inputs[:, None, :], gradients, OUTER_PRODUCT_TOLERANCE)


class Tangents:
    def __init__(self, network: Network, pass_numbers: int, held_numbers: int) -> None:
        """Chooses the quickest method that gives autograd's answers on the trial rows.

        A chunk's features take at most pass_numbers, and those that a kernel holds at most held_numbers.
        It changes the network's weights.
        """
        self.network = network
        names = {id(weight): name for name, weight in network.module.named_parameters()}
        self.weights = {names[id(weight)]: weight for weight in network.weights}
        self.dense = {
            names[id(layer.weight)]: layer
            for layer in network.module.modules()
            if type(layer) is nn.Linear and is_trainable(layer.weight) and is_trainable(layer.bias)
        }
        self.vectorized = self.try_vmap()
        if not self.vectorized:
            self.dense = {}

        # The features are the whole gradients, and then the dense layers' inputs.
        self.whole = [name for name in self.weights if name not in self.dense]
        sizes = [self.weights[name].numel() for name in self.whole]
        sizes += [layer.in_features for layer in self.dense.values()]
        self.columns = {}
        self.width = 0
        for name, size in zip([*self.whole, *self.dense], sizes):
            self.columns[name] = slice(self.width, self.width + size)
            self.width += size
        self.whole_columns = slice(sum(sizes[: len(self.whole)]))
        self.factors = [(self.columns[names[id(layer.bias)]], self.columns[name]) for name, layer in self.dense.items()]
        self.chunk = max(1, min(network.chunk, pass_numbers // self.width))
        self.held = max(1, held_numbers // self.width)

    def try_vmap(self) -> bool:
        """Reports whether vmap handles the module, and keeps the dense layers whose gradient is an outer product."""
        self.network.randomize_zero_weights()
        x, y = self.network.trial()
        plain = self.one_by_one(x[:2].clone(), y[:2])
        try:
            gradients, inputs = self.all_at_once(x[:2], y[:2], list(self.weights))
        except Exception as error:
            if lacks_memory(error):
                raise
            return False
        names = {id(weight): name for name, weight in self.weights.items()}
        for name, layer in list(self.dense.items()):
            delta = gradients[names[id(layer.bias)]]
            testable = name in inputs and delta.any()
            if not (testable and is_outer_product(gradients[name], delta, inputs[name])):
                del self.dense[name]
        # A module that keeps a second reference to a weight gets no gradient through it from vmap.
        if any(plain[name].any() and not gradients[name].any() for name in self.weights):
            return False

        def joined(parts: dict[str, Tensor]) -> Tensor:
            return torch.cat([parts[name].reshape(2, -1) for name in self.weights], 1)

        return agree(joined(gradients), joined(plain), VMAP_TOLERANCE)

    def one_by_one(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        """Returns the rows' gradients by plain autograd, which works for any module."""
        rows = [self.network.gradient(x[i : i + 1].clone(), y[i : i + 1], 1) for i in range(len(x))]
        return {name: torch.stack(parts) for name, parts in zip(self.weights, zip(*rows))}

    def all_at_once(self, x: Tensor, y: Tensor, whole: list[str]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Returns the rows' gradients in some weights, and the inputs of the dense layers that see one vector a row."""
        calls: dict[nn.Module, list[Tensor]] = {layer: [] for layer in self.dense.values()}

        def loss(weights: dict[str, Tensor], row: Tensor, target: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            outputs = functional_call(self.network.module, weights, (row[None].clone(),))
            seen = {name: torch.cat(calls[layer]) for name, layer in self.dense.items() if calls[layer]}
            inputs = {name: vector for name, vector in seen.items() if len(vector) == self.dense[name].in_features}
            return self.network.task.total_loss(outputs, target[None]), inputs

        def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            calls[layer] += [vector.reshape(-1) for vector in inputs]

        # The fused kernels of attention have no rule for vmap. Without no_grad, autograd would also record it all.
        with ExitStack() as hooks, sdpa_kernel(SDPBackend.MATH), torch.no_grad():
            for layer in calls:
                hooks.enter_context(layer.register_forward_pre_hook(note))
            return vmap(grad(loss, has_aux=True), (None, 0, 0))(
                {name: self.weights[name].detach() for name in whole}, x, y
            )

    def parts(self, examples: Examples) -> Iterator[dict[str, Tensor]]:
        """Yields the features of a chunk of rows at a time, by weight."""
        for x, y in examples.chunks(self.chunk):
            if self.vectorized:
                gradients, inputs = self.all_at_once(x, y, self.whole)
            else:
                gradients, inputs = self.one_by_one(x, y), {}
            yield {name: part.reshape(len(x), -1) for name, part in {**gradients, **inputs}.items()}

    def features(self, examples: Examples, room: Tensor) -> Tensor:
        """Writes the rows' features to the first rows of room, and returns those."""
        features = room[: len(examples)]
        for rows, parts in zip(features.split(self.chunk), self.parts(examples)):
            for name, part in parts.items():
                rows[:, self.columns[name]] = part
        return features

    def norms(self, examples: Examples) -> Tensor:
        """Returns the squared norm of each row's gradient."""
        norms = []
        room = self.network.empty(min(self.chunk, len(examples)), self.width)
        for first in range(0, len(examples), self.chunk):
            squares = self.features(examples[first : first + self.chunk], room).square_()
            total = squares[:, self.whole_columns].sum(1)
            for delta, seen in self.factors:
                total.addcmul_(squares[:, delta].sum(1), squares[:, seen].sum(1))
            norms.append(total)
        return torch.cat(norms)

    def products(self, a: Tensor, b: Tensor) -> Tensor:
        """Returns the kernel between two sets of rows, given their features."""
        kernel = a[:, self.whole_columns] @ b[:, self.whole_columns].T
        for delta, seen in self.factors:
            kernel.addcmul_(a[:, delta] @ b[:, delta].T, a[:, seen] @ b[:, seen].T)
        return kernel

    def kernel(self, left: Examples, right: Examples | None) -> Tensor:
        """Returns the kernel between two sets of rows, or within one.

        It holds the features of as many rows as fit, and computes those of the others again for each such block.
        """
        if right is not None and len(right) < len(left):
            return self.kernel(right, left).T
        others = left if right is None else right
        kernel = self.network.empty(len(left), len(others))
        band = min(BAND, max(1, self.held // 4))
        held_room = self.network.empty(min(self.held, len(left)), self.width)
        band_room = self.network.empty(min(band, len(others)), self.width)
        for top in range(0, len(left), self.held):
            held = self.features(left[top : top + self.held], held_room)
            block = kernel[top : top + len(held)]
            start = 0
            if right is None:  # Only the upper half is computed, and the held rows' own block needs no other features.
                start = top + len(held)
                for first in range(0, len(held), BAND):
                    end = min(first + BAND, len(held))
                    block[:end, top + first : top + end] = self.products(held[:end], held[first:end])
            for first in range(start, len(others), band):
                columns = slice(first, first + band)
                block[:, columns] = self.products(held, self.features(others[columns], band_room))
        if right is None:
            kernel.triu_()
            kernel.add_(kernel.triu(1).T)
        return kernel
