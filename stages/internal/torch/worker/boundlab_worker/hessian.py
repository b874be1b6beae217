"""Exact products with the Hessian of the mean loss, by differentiating its gradient."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from boundlab_worker import Refusal
from boundlab_worker.network import Network, count_readers, flatten, unflatten
from boundlab_worker.rows import Examples


def hessian_products(network: Network, examples: Examples, directions: Tensor) -> Iterator[tuple[int, Tensor]]:
    """Yields a direction's index and a chunk's part of its product. One gradient serves all the directions."""
    weights = network.weights
    for x, y in examples.chunks(network.scored_together(len(examples))):
        with sdpa_kernel(SDPBackend.MATH):  # The fused kinds of attention have no second derivative.
            loss = network.task.total_loss(network.module(x), y) / len(examples)
        gradient = torch.autograd.grad(loss, weights, create_graph=True, allow_unused=True)
        moving = {i: part.to_dense() for i, part in enumerate(gradient) if part is not None and part.requires_grad}
        parts = list(moving.values())
        # Autograd leaves such a node out of a gradient in some weights only, which would then be wrong.
        if any(node.name().endswith("Error") for node in count_readers(parts)):
            raise Refusal("the module has a function that is once_differentiable, so it has no Hessian")
        for index, direction in enumerate(directions):
            along = unflatten(direction, weights)
            product = torch.autograd.grad(
                parts, weights, [along[i] for i in moving], retain_graph=True, materialize_grads=True
            )
            yield index, flatten([part.to_dense() for part in product], network.dtype)
