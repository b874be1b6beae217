"""Tries a module on a few rows, to learn what solvers and bounds may assume of it."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from boundlab_worker import Refusal
from boundlab_worker.anatomy import entrywise_weights, find_batch_norms
from boundlab_worker.network import Network, arrays_of, depends_on_weights, flatten, is_trainable, name_of
from boundlab_worker.recipe import seed_everything

# The functions whose gradient is continuous, and those that only look at an array's layout.
SMOOTH = frozenset(
    """
    add radd iadd sub rsub isub mul rmul imul div rdiv truediv rtruediv itruediv neg
    square exp log log1p sin cos erf rsqrt
    tanh sigmoid softplus gelu silu mish logsigmoid log_sigmoid softmax log_softmax logsumexp sum mean var cumsum
    linear bilinear matmul rmatmul mm bmm addmm einsum conv1d conv2d conv3d conv_transpose1d conv_transpose2d embedding
    avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
    layer_norm group_norm batch_norm instance_norm rms_norm dropout lstm gru rnn_tanh
    scaled_dot_product_attention multi_head_attention_forward
    view reshape flatten unflatten squeeze unsqueeze transpose permute movedim t T mT
    expand expand_as repeat contiguous clone
    cat concat stack chunk split unbind getitem narrow select pad roll flip masked_fill float double type_as
    size dim ndim shape len numel dtype device is_nested is_floating_point requires_grad
    """.split()
)


class KinkWatch(TorchFunctionMode):
    """Notes whether anything that depends on the weights goes through a function that is not known to be smooth."""

    kinked = False

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if name_of(func) not in SMOOTH and depends_on_weights([*args, *kwargs.values()]):
            self.kinked = True
        return func(*args, **kwargs)


def describe(module: nn.Module) -> list[dict[str, Any]]:
    """Lists the state_dict as nn.Tensor does in Go."""
    arrays = arrays_of(module)
    listed = {id(tensor) for _, tensor in arrays}
    for name, weight in module.named_parameters():
        if id(weight) not in listed:
            raise Refusal(f"the weight {name} is not in the module's state_dict")
    if not any(is_trainable(tensor) and tensor.numel() for _, tensor in arrays):
        raise Refusal("the module has no trainable weights")
    owners: dict[int, str] = {}
    for names, tensor in arrays:
        owner = owners.setdefault(tensor.data_ptr(), names[0])
        if owner != names[0] and is_trainable(tensor) and tensor.numel():
            raise Refusal(
                f"{owner} and {names[0]} share their memory, and are two parameters: "
                "tie them by assigning one to the other, without .data"
            )
    entrywise = entrywise_weights(module)
    return [
        dict(
            name=names[0],
            aliases=names[1:],
            shape=list(tensor.shape),
            fixed=not is_trainable(tensor),
            whole=not tensor.is_floating_point(),
            entrywise=id(tensor) in entrywise,
        )
        for names, tensor in arrays
    ]


def require_same(first: nn.Module, second: nn.Module, weights_given: bool) -> None:
    """Refuses two builds that differ. Each job builds the module anew, and must get the same one."""
    replaced = first.state_dict() if weights_given else {}
    others = dict([*second.named_parameters(), *second.named_buffers()])
    for name, tensor in [*first.named_parameters(), *first.named_buffers()]:
        if name in replaced or nn.parameter.is_lazy(tensor) or tensor.layout != torch.strided:
            continue
        if name not in others or not torch.equal(tensor.nan_to_num(), others[name].nan_to_num()):
            raise Refusal(
                f"{name} differs from one build to the next: "
                "draw it from PyTorch's own generator, which the model's seed sets"
            )


# Two results count as the same within these shares of the largest entry.
SAME_SUMS = 1e-6  # They come from the same operations in the same order.
REORDERED_SUMS = 1e-4  # A batch of other rows may round otherwise.


def agree(a: Tensor, b: Tensor, tolerance: float = REORDERED_SUMS) -> bool:
    """Reports whether two arrays differ only by rounding, beside the largest entry."""
    a, b = a.nan_to_num(0, 0, 0), b.nan_to_num(0, 0, 0)
    return bool((a - b).abs().max() <= tolerance * b.abs().max())


def require_function_of_row(network: Network) -> None:
    """Refuses a module for which a row's loss has no one value."""
    x, _ = network.trial()
    seed_everything(1, network.device)
    first = network.outputs(x.clone())
    seed_everything(2, network.device)
    if not agree(network.outputs(x.clone()), first):
        raise Refusal(
            "the module's outputs change from call to call in eval mode: give any F.dropout training=self.training"
        )
    other = network.outputs(x[[0] * len(x)])
    if not agree(torch.cat([other[:1], first[1:]]), first):
        raise Refusal(
            "in eval mode, a row's outputs depend on the other rows of its batch, so it has no loss of its own: "
            "give attention and recurrent layers batch_first=True, and let batch norm track running statistics"
        )


def has_two_modes(network: Network) -> bool:
    """Reports whether train mode gives other outputs, changes a buffer, or draws random numbers.

    A draw counts by itself, since it may change the outputs only now and then.
    """

    def observe(training: bool) -> tuple[Tensor, Tensor, list[float]]:
        network.set_mode(training)
        seed_everything(1, network.device)
        outputs = network.outputs(network.trial()[0])
        draws = [torch.rand(()).item(), torch.rand((), device=network.device).item(), random.random()]
        if "numpy" in sys.modules:
            draws.append(sys.modules["numpy"].random.rand())
        return outputs, flatten(network.weights + network.fixed(), network.dtype).nan_to_num(), draws

    scored, before, usual_draws = observe(False)
    stepped, after, draws = observe(True)
    same_outputs = agree(stepped, scored, SAME_SUMS)
    return not (same_outputs and torch.equal(before, after) and draws == usual_draws)


def count_activations(network: Network) -> int:
    """Returns how many numbers a backward pass keeps for each row."""
    x, _ = network.trial()
    sizes = {x.untyped_storage().data_ptr(): x.numel()}

    def note(tensor: Tensor) -> Tensor:
        if tensor.layout == torch.strided:
            sizes[tensor.untyped_storage().data_ptr()] = tensor.numel()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        outputs = network.forward(x)
    if not outputs.requires_grad:
        raise Refusal("the module's outputs have no gradient in any trainable weight")
    for weight in network.module.parameters():
        sizes.pop(weight.untyped_storage().data_ptr(), None)
    return sum(sizes.values()) // len(x)


def is_kinked(network: Network) -> bool:
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in network.module.modules()):
        return True  # Its calls cannot be watched.
    x, _ = network.trial()
    with KinkWatch() as watch:
        network.module(x)
    return watch.kinked


def survey(network: Network) -> dict[str, Any]:
    """Returns the facts that worker.Module holds in Go. It changes the network's weights."""
    network.randomize_zero_weights()
    network.set_mode(False)
    activations = count_activations(network)
    with network.rows_apart():
        require_function_of_row(network)
    scores_batches = bool(network.untracked)
    return dict(
        activations=activations,
        batch_norms=find_batch_norms(network),
        kinked=is_kinked(network),
        scores_batches=scores_batches,
        # This comes last, since it leaves the module in train mode.
        two_modes=scores_batches or has_two_modes(network),
    )
