"""Computes the scores of zero_cost for NAS-Bench-201 cells in PyTorch: the baseline to beat, and an independent answer.

Reads cells from a file or standard input, one a line, and writes CSV. `seconds` is one cell's, for all the scores.
A line may go on to name a safetensors file of draws, to use in place of random ones: see read_draws.
"""

import argparse
import copy
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

sys.path.insert(0, str(Path(__file__).parents[2] / "nas-paper"))
from nas_cell import edges, network

COLUMNS = "naswot,synflow,expressivity,progressivity,trainability,flops,shortest_path"

Signs = Callable[[int, torch.Size], Tensor]  # for a block, counted from the stem as 0, and the shape of its output


def naswot(net: nn.Module, x: Tensor) -> float:
    agree = torch.zeros(len(x), len(x), dtype=torch.float64)

    def count(_: nn.Module, inputs: tuple[Tensor]) -> None:
        signs = (inputs[0] > 0).flatten(1).float().mul_(2).sub_(1)
        agree.add_((signs @ signs.T + signs.shape[1]) / 2)

    hooks = [m.register_forward_pre_hook(count) for m in net.modules() if isinstance(m, nn.ReLU)]
    with torch.no_grad():
        net(x)
    for hook in hooks:
        hook.remove()
    return torch.linalg.slogdet(agree)[1].item()


def linear_layers(net: nn.Module) -> list[nn.Module]:
    return [m for m in net.modules() if isinstance(m, (nn.Conv2d, nn.Linear))]


def synflow(net: nn.Module, x: Tensor) -> float:
    net = copy.deepcopy(net).double()
    for m in net.modules():
        if isinstance(m, (nn.BatchNorm1d, nn.BatchNorm2d)):
            m.forward = lambda x: x  # type: ignore[method-assign]
    for w in net.parameters():
        w.data.abs_()
    net(torch.ones(1, *x.shape[1:], dtype=torch.float64)).sum().backward()
    total = sum((m.weight * m.weight.grad).sum().item() for m in linear_layers(net) if m.weight.grad is not None)
    return math.log(total) if total > 0 else math.nan


def by_pixel(f: Tensor) -> Tensor:
    return f.movedim(1, -1).flatten(0, -2)


def entropy(f: Tensor) -> float:
    shares = torch.linalg.eigvalsh(torch.cov(by_pixel(f).T, correction=0)).clamp(min=0)
    shares = shares / shares.sum()
    return -(shares * (shares + 1e-8).log()).sum().item()


def gain_term(back: Tensor, sent: Tensor) -> float:
    if back.shape == sent.shape and back.equal(sent):
        return -math.inf
    if back.shape[2:] != sent.shape[2:]:
        back = torch.pixel_unshuffle(back, back.shape[2] // sent.shape[2])
        if back.shape[2:] != sent.shape[2:]:
            return math.nan
    gain = torch.linalg.matrix_norm(by_pixel(back).T @ by_pixel(sent) / len(by_pixel(sent)), 2).item()
    return 2 - gain - 1 / (gain + 1e-6)


def az_nas(blocks: Sequence[nn.Module], x: Tensor, signs: Signs) -> tuple[float, float, float]:
    """Returns expressivity, progressivity and trainability. The first block is the stem."""
    f = blocks[0](x).detach()
    entropies, terms = [entropy(f)], []
    for index, block in enumerate(blocks[1:], 1):
        out = block(f.requires_grad_())
        sent = signs(index, out.shape)
        terms.append(gain_term(torch.autograd.grad(out, f, sent)[0], sent))
        f = out.detach()
        entropies.append(entropy(f))
    return sum(entropies), min(b - a for a, b in zip(entropies, entropies[1:])), sum(terms) / len(terms)


def multiply_adds(net: nn.Module, x: Tensor) -> int:
    counts: list[int] = []

    def count(layer: nn.Module, _: tuple[Tensor], out: Tensor) -> None:
        counts.append(out[0].numel() * layer.weight[0].numel())

    hooks = [m.register_forward_hook(count) for m in linear_layers(net)]
    with torch.no_grad():
        net(x[:2])
    for hook in hooks:
        hook.remove()
    return sum(counts)


def shortest_path(arch: str, cells: int) -> float:
    """Either way through a reduction block has two layers, and there are two such blocks."""
    lengths = {"none": math.inf, "skip_connect": 0}
    fewest = [0.0]
    for node in edges(arch):
        fewest.append(min(fewest[source] + lengths.get(operation, 1) for operation, source in node))
    return 3 * cells * fewest[-1] + 4


def draw(net: nn.Module, batch: int) -> tuple[Tensor, Signs]:
    for layer in linear_layers(net):
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    x = torch.randn(batch, 3, 32, 32).to(memory_format=torch.channels_last)
    return x, lambda _, shape: torch.randint(2, shape).float().mul_(2).sub_(1)


def read_draws(net: nn.Module, path: str) -> tuple[Tensor, Signs]:
    """Loads the state_dict. The file also has `images`, and `signs.1` and so on, each with its channels last.

    The scores are then in float64, so that they are not a matter of rounding.
    """
    from safetensors.torch import load_file  # A race does without this package.

    arrays = {name: array.double() for name, array in load_file(path).items()}
    net.double().load_state_dict({name: arrays[name] for name in net.state_dict()})
    return arrays["images"].movedim(-1, 1), lambda block, _: arrays[f"signs.{block}"].movedim(-1, 1)


def scores(net: nn.Module, blocks: Sequence[nn.Module], x: Tensor, signs: Signs) -> list[float]:
    """Returns all the columns but shortest_path."""
    net.train()
    return [naswot(net, x), synflow(net, x), *az_nas(blocks, x, signs), multiply_adds(net, x)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in dict(cells=5, channels=16, batch=64, seed=0).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("file", nargs="?", type=argparse.FileType(), default=sys.stdin)
    args = parser.parse_args()
    print(f"arch,{COLUMNS},seconds")
    for line in args.file:
        arch, _, path = line.strip().partition(" ")
        torch.manual_seed(args.seed)
        started = time.perf_counter()
        net = network(arch, args.cells, args.channels).to(memory_format=torch.channels_last)
        x, signs = read_draws(net, path) if path else draw(net, args.batch)
        row = [*scores(net, [net[:2], *net[2:-5]], x, signs), shortest_path(arch, args.cells)]
        print(arch, *row, round(time.perf_counter() - started, 3), sep=",", flush=True)


if __name__ == "__main__":
    main()
