"""What the generalization measures need to know of a module: where its batch norms fold, and its path norm."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.graph import Node
from torch.overrides import TorchFunctionMode

from boundlab_worker.network import Network, count_readers, depends_on_weights, name_of

# A subclass may compute something else, so only these very types are folded.
LINEAR_LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm)


@contextmanager
def thawed(module: nn.Module) -> Iterator[None]:
    """Lets autograd see the frozen weights too."""
    frozen = [weight for weight in module.parameters() if not weight.requires_grad and weight.is_floating_point()]
    for weight in frozen:
        weight.requires_grad_(True)
    try:
        yield
    finally:
        for weight in frozen:
            weight.requires_grad_(False)


def find_batch_norms(network: Network) -> list[dict[str, Any]]:
    """Lists the batch norms as nn.BatchNorm does in Go, each with the layer that it can be folded into."""
    module = network.module
    names = [key.removesuffix(".running_var") for key in module.state_dict() if key.endswith(".running_var")]
    layers = dict(module.named_modules())
    if network.untracked:  # No other fold matters then.
        return [dict(name=name, after="") for name, layer in layers.items() if layer in network.untracked]
    if not names:
        return []
    inputs: dict[nn.Module, list[Node | None]] = defaultdict(list)  # of each batch norm, at each call
    makers: dict[Node | None, str] = {}  # the linear layer that gave a value
    with thawed(module), ExitStack() as hooks:
        for name, layer in layers.items():

            def note_output(layer: nn.Module, _: object, output: Tensor, name: str = name) -> None:
                if output.dim() == layer.weight.dim():  # Otherwise its outputs are not batch norm's channels.
                    makers[output.grad_fn] = name

            def note_input(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
                inputs[layer].append(arguments[0].grad_fn if arguments else None)

            if type(layer) in LINEAR_LAYERS and isinstance(layer.weight, nn.Parameter):
                hooks.enter_context(layer.register_forward_hook(note_output))
            elif type(layer) in BATCH_NORMS:
                hooks.enter_context(layer.register_forward_pre_hook(note_input))
        readers = count_readers([network.forward(network.trial()[0])])
    uses = Counter({id(node.variable): count for node, count in readers.items() if hasattr(node, "variable")})

    def fold_of(norm: nn.Module) -> str:
        """A fold changes both layers, so nothing else may use their weights or the value between them."""
        if len(inputs[norm]) != 1:
            return ""
        (value,) = inputs[norm]
        if value not in makers or readers[value] != 1:
            return ""
        name = makers[value]
        weights = [*layers[name].parameters(), *norm.parameters()]
        return name if all(uses[id(weight)] == 1 for weight in weights) else ""

    def is_idle(norm: nn.Module) -> bool:
        """Eval mode skips it, as it does an auxiliary head."""
        return type(norm) in BATCH_NORMS and not inputs[norm]

    return [
        dict(name=name, after=fold_of(layers[name]), epsilon=getattr(layers[name], "eps", 0))
        for name in names
        if name in layers and not is_idle(layers[name])
    ]


def entrywise_weights(module: nn.Module) -> set[int]:
    """Returns the ids of the normalizations' scales and shifts, which are no matrices whatever their shapes."""
    kinds = (nn.LayerNorm, getattr(nn, "RMSNorm", nn.LayerNorm))  # The second came with PyTorch 2.4.
    return {id(weight) for layer in module.modules() if isinstance(layer, kinds) for weight in layer.parameters()}


ACTIVATIONS = frozenset(
    "relu relu6 leaky_relu prelu elu selu celu gelu silu mish softplus tanh sigmoid erf hardtanh hardswish".split()
)
PRODUCTS = frozenset("mul rmul imul matmul rmatmul mm linear conv1d conv2d conv3d".split())
SUMS = frozenset("add radd iadd".split())
# These take sums or maxima of their inputs, or move them, or only look at their layout.
PASSING = frozenset(
    """
    avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d sum mean
    max_pool1d max_pool2d max_pool3d adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d amax
    conv_transpose1d conv_transpose2d batch_norm dropout dropout1d dropout2d dropout3d
    view reshape flatten unflatten squeeze unsqueeze transpose permute movedim t T mT expand contiguous clone
    cat concat stack chunk split unbind getitem narrow select pad roll flip
    size dim ndim shape len numel dtype device
    """.split()
)


class NoPaths(Exception):
    """The module does something for which a path has no product of weights."""


class Linearized(TorchFunctionMode):
    """Makes every activation the identity. All that depends on the input or on a weight must require a gradient."""

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        name, operands = name_of(func), [*args, *kwargs.values()]
        if not depends_on_weights(operands) or name in PASSING:
            return func(*args, **kwargs)
        if name in ACTIVATIONS:
            return operands[0]
        # A constant would have to be squared, and a product of two values, as in attention, is no path.
        is_product_by_weight = name in PRODUCTS and any(is_weight(operand) for operand in operands[:2])
        is_plain_sum = name in SUMS and len(operands) == 2
        if (is_product_by_weight or is_plain_sum) and all(map(depends_on_weights, operands[:2])):
            return func(*args, **kwargs)
        raise NoPaths


def is_weight(value: object) -> bool:
    return isinstance(value, nn.Parameter) or isinstance(getattr(value, "_base", None), nn.Parameter)


def sum_of_paths(network: Network) -> float:
    """Returns what nn.PathSummer describes in Go. It changes the network's weights."""
    module = network.module
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in module.modules()):
        return math.nan  # Its calls cannot be watched.
    with torch.no_grad():
        for weight in module.parameters():
            weight.square_()
        for layer in module.modules():
            if isinstance(layer, BATCH_NORMS) and layer.running_mean is not None:
                layer.running_mean.square_().neg_()  # A folded one without a bias has its shift here.
    ones = torch.ones_like(network.trial()[0], requires_grad=True).clone()
    try:
        with thawed(module), Linearized():
            outputs = module(ones)
    except NoPaths:
        return math.nan
    return network.task.shaped(outputs, len(ones))[0].sum().item()
