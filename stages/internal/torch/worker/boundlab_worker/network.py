"""A module on its device, with its state and its loss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from boundlab_worker import Refusal
from boundlab_worker.recipe import is_lazy, seed_everything

# Above this, softplus is the identity even in float64. PyTorch's default of 20 would lose digits there.
SOFTPLUS_THRESHOLD = 40


@dataclass
class Task:
    """What the module is built for, as model.Task is in Go."""

    trial: Tensor  # a few of the training rows
    trial_targets: Tensor
    outputs: int
    loss: str

    def shaped(self, f: object, rows: int) -> Tensor:
        """Returns a module's result as rows × outputs."""
        if not isinstance(f, Tensor):
            raise Refusal(
                f"forward returned a {type(f).__name__}: return one tensor, with a row of outputs for each row"
            )
        wanted = (rows, self.outputs)
        squeezed = tuple(extent for extent in wanted if extent != 1)
        one_column = self.outputs == 1 and f.shape == (rows,)
        if f.shape not in (wanted, squeezed) and not one_column:
            given = [rows, *self.trial.shape[1:]]
            raise Refusal(
                f"forward turned the shape {given} into {list(f.shape)}, "
                f"and the {self.loss} loss on this data needs {[rows, self.outputs]}"
            )
        return f.reshape(rows, self.outputs)

    def total_loss(self, result: object, y: Tensor) -> Tensor:
        """Sums the rows' losses. A target is a class if there are several outputs, and else a number or ±1."""
        f = self.shaped(result, len(y))
        if self.outputs > 1:
            own = torch.arange(self.outputs, device=y.device) == y[:, None]
            if self.loss == "squared":
                return (f - own.to(f.dtype)).square().sum() / 2
            return -torch.where(own, f.log_softmax(1), 0).sum()
        if self.loss == "squared":
            return (f[:, 0] - y).square().sum() / 2
        margins = y * f[:, 0]
        if self.loss == "logistic":
            return F.softplus(-margins, threshold=SOFTPLUS_THRESHOLD).sum()
        return torch.sigmoid(-margins).sum()


def arrays_of(module: nn.Module) -> list[tuple[list[str], Tensor]]:
    """Lists the state_dict with the trainable weights first. A tied array comes once, with all its names."""
    if is_lazy(module):
        raise Refusal("the module has a lazy layer that forward does not call, so its size is not known")
    arrays: dict[int, tuple[list[str], Tensor]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        if (
            not isinstance(tensor, Tensor)
            or tensor.is_complex()
            or tensor.is_quantized
            or tensor.layout != torch.strided
        ):
            raise Refusal(f"{name} in the module's state_dict is no dense array of real numbers")
        arrays.setdefault(id(tensor), ([], tensor))[0].append(name)
    return sorted(arrays.values(), key=lambda array: not is_trainable(array[1]))


def is_trainable(tensor: Tensor) -> bool:
    return isinstance(tensor, nn.Parameter) and tensor.requires_grad


def depends_on_weights(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any(depends_on_weights(item) for item in value)
    return isinstance(value, Tensor) and value.requires_grad


def name_of(function: Callable[..., object]) -> str:
    """Names what a TorchFunctionMode is shown, alike for an operator, a method and their forms in place."""
    name = getattr(function, "__name__", "")
    if name == "__get__":  # It reads a property, such as shape.
        name = getattr(getattr(function, "__self__"), "__name__", "")
    return name.strip("_")


def count_readers(results: list[Tensor]) -> Counter[Any]:
    """Counts, for each node of autograd's graph behind some results, how many others read it."""
    readers: Counter[Any] = Counter()
    waiting = [result.grad_fn for result in results]
    while waiting:
        node = waiting.pop()
        if node is None:
            continue
        readers[node] += 1
        if readers[node] == 1:
            waiting.extend(earlier for earlier, _ in node.next_functions)
    return readers


def flatten(arrays: list[Tensor], dtype: torch.dtype) -> Tensor:
    return torch.cat([array.detach().reshape(-1).to(dtype) for array in arrays])


def unflatten(flat: Tensor, arrays: list[Tensor]) -> list[Tensor]:
    """Views a vector in the shapes of some arrays."""
    return [part.view(array.shape) for part, array in zip(flat.split([array.numel() for array in arrays]), arrays)]


def move(module: nn.Module, device: torch.device, dtype: torch.dtype) -> nn.Module:
    """Does what module.to does, except that a buffer which several layers hold stays one tensor."""
    buffers = [
        (layer, *named)
        for layer in module.modules()
        for named in layer.named_buffers(recurse=False, remove_duplicate=False)
    ]
    module.to(device, dtype)
    moved: dict[int, Tensor] = {}
    for layer, name, buffer in buffers:
        setattr(layer, name, moved.setdefault(id(buffer), getattr(layer, name)))
    return module


class Network:
    """A module in one precision. Its state is the trainable weights, and then the buffers and frozen weights."""

    def __init__(self, module: nn.Module, task: Task, device: torch.device, dtype: torch.dtype, chunk: int) -> None:
        torch.set_default_dtype(dtype)  # for the arrays that forward makes
        self.module = move(module, device, dtype)
        self.task = task
        self.device = device
        self.dtype = dtype
        self.chunk = chunk  # rows in a pass, unless it is a step in which they see each other
        arrays = arrays_of(module)
        self.weights = [tensor for _, tensor in arrays if is_trainable(tensor)]
        self.fixed_names = [names[0] for names, tensor in arrays if not is_trainable(tensor)]
        self.trainable = sum(weight.numel() for weight in self.weights)
        # A forward pass may change the module's arrays, so each question starts from this copy.
        self.state = self.empty(sum(tensor.numel() for _, tensor in arrays))
        self.recurrent = any(isinstance(layer, nn.RNNBase) for layer in module.modules())
        # These normalize over their batch in eval mode too.
        self.untracked = [
            layer for layer in module.modules() if type(layer) is nn.BatchNorm2d and layer.running_mean is None
        ]
        self.training = False

    def empty(self, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=self.dtype, device=self.device)

    def trial(self) -> tuple[Tensor, Tensor]:
        """Returns the trial rows and their targets. The rows are a copy, which forward may change."""
        x = self.task.trial.to(self.device, self.dtype, copy=True)
        y = self.task.trial_targets.to(self.device, self.dtype)
        return x, y

    def fixed(self) -> list[Tensor]:
        """Looks the buffers and frozen weights up afresh, since a step may replace them."""
        current = self.module.state_dict(keep_vars=True) if self.fixed_names else {}
        return [current[name] for name in self.fixed_names]

    @torch.no_grad()
    def restore(self) -> None:
        """Copies the state into the module."""
        arrays = self.weights + self.fixed()
        for array, values in zip(arrays, unflatten(self.state, arrays)):
            array.copy_(values)

    def store(self) -> None:
        """Copies the module into the state."""
        self.state = flatten(self.weights + self.fixed(), self.dtype)

    @torch.no_grad()
    def randomize_zero_weights(self) -> None:
        """Fills the arrays of weights that are all zero, which would hide from a trial what lies behind them."""
        seed_everything(0, self.device)
        for weight in self.weights:
            if not weight.any():
                weight.normal_(std=0.1)

    def set_mode(self, training: bool) -> None:
        if training != self.training:
            self.module.train(training)
            self.training = training
        if self.recurrent:  # cuDNN differentiates a recurrent layer only in train mode.
            torch.backends.cudnn.enabled = training

    def scored_together(self, rows: int) -> int:
        """Returns how many of some rows go through a pass in eval mode."""
        return rows if self.untracked else self.chunk

    @contextmanager
    def rows_apart(self) -> Iterator[None]:
        """Has batch norm without running statistics normalize each row by itself, as it would in a batch of one."""
        for layer in self.untracked:
            layer.forward = partial(F.instance_norm, weight=layer.weight, bias=layer.bias, eps=layer.eps)
        try:
            yield
        finally:
            for layer in self.untracked:
                del layer.forward

    def forward(self, x: Tensor) -> Tensor:
        return self.task.shaped(self.module(x), len(x))

    @torch.no_grad()
    def outputs(self, x: Tensor) -> Tensor:
        return self.forward(x).to(self.dtype)

    def gradient(self, x: Tensor, y: Tensor, scale: float) -> list[Tensor]:
        """Differentiates scale times the sum of the rows' losses. An unused weight gets zeros."""
        loss = scale * self.task.total_loss(self.module(x), y)
        if not loss.requires_grad:
            return [torch.zeros_like(weight) for weight in self.weights]
        return [part.to_dense() for part in torch.autograd.grad(loss, self.weights, materialize_grads=True)]
