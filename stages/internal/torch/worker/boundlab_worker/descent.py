"""The steps of train.SGD and train.Adam, taken where the weights are. The settings have the names of their fields."""

from __future__ import annotations

import math

import torch
from torch import Tensor

Arrays = list[Tensor]


def sgd(
    settings: dict[str, float], number: int, rate: float, weights: Arrays, gradient: Arrays, slots: list[Arrays]
) -> None:
    momentum, decay = settings["Momentum"], settings["WeightDecay"]
    if decay:
        gradient = list(torch._foreach_add(gradient, weights, alpha=decay))
    if momentum:
        (velocity,) = slots
        torch._foreach_mul_(velocity, momentum)
        torch._foreach_add_(velocity, gradient)
        gradient = list(torch._foreach_add(gradient, velocity, alpha=momentum)) if settings["Nesterov"] else velocity
    torch._foreach_add_(weights, gradient, alpha=-rate)


def adam(
    settings: dict[str, float], number: int, rate: float, weights: Arrays, gradient: Arrays, slots: list[Arrays]
) -> None:
    beta1, beta2 = settings["Beta1"], settings["Beta2"]
    mean, square = slots
    torch._foreach_lerp_(mean, gradient, 1 - beta1)
    torch._foreach_mul_(square, beta2)
    torch._foreach_addcmul_(square, gradient, gradient, 1 - beta2)
    # The means start at zero, and these undo that bias.
    first, second = 1 - beta1**number, math.sqrt(1 - beta2**number)
    roots = torch._foreach_sqrt(square)
    torch._foreach_add_(roots, settings["Epsilon"] * second)
    if settings["WeightDecay"]:
        torch._foreach_mul_(weights, 1 - rate * settings["WeightDecay"])
    torch._foreach_addcdiv_(weights, mean, roots, -rate * second / first)


RULES = {"gradient_descent": sgd, "adam": adam}
