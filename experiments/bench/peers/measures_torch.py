"""The stages `measures` and `sharpness` in PyTorch, on an mlp or the small CNN of network_torch.py.

It trains the network on noisy images of ten patterns, and saves the rows and both sets of weights for boundlab.
No pixel is zero, so a sparse product gains nothing. The search for σ and the Lanczos method stop as boundlab's do.
Prints one JSON line, with the columns and the seconds that they took after a warm-up.
"""

import argparse
import copy
import json
import math
import struct
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from network_torch import Layer, build, layers
from scipy.linalg import eigvalsh_tridiagonal
from torch import Tensor, nn

MLP: list[Layer] = ["flatten", {"dense": 256}, "relu", {"dense": 256}, "relu", "dense"]
EPSILON = 1e-3


def matrices(net: nn.Module) -> list[Tensor]:
    return [weight for weight in net.parameters() if weight.dim() > 1]


def margins(net: nn.Module, x: Tensor, y: Tensor, chunk: int) -> Tensor:
    f = torch.cat([net(part) for part in x.split(chunk)])
    return f.gather(1, y[:, None])[:, 0] - f.scatter(1, y[:, None], -math.inf).amax(1)


def crossing(sigma: float, excess: Callable[[float], float]) -> float:
    """Brackets the zero within a factor of 2, bisects three times, and interpolates."""
    ends: dict[bool, tuple[float, float]] = {}  # by whether the excess is reached

    def attempt(sigma: float) -> None:
        value = excess(sigma)
        ends[value >= 0] = sigma, value

    attempt(sigma)
    while len(ends) < 2:
        sigma *= 0.5 if True in ends else 2
        attempt(sigma)
    for _ in range(3):
        attempt(math.sqrt(ends[False][0] * ends[True][0]))
    (low, below), (high, above) = ends[False], ends[True]
    return low + (high - low) * below / (below - above)


def pac_bayes(net: nn.Module, start: nn.Module, x: Tensor, y: Tensor, plain_error: float, draws: int, chunk: int) -> dict[str, float]:
    """Returns the raw values."""
    weights, noisy, n = matrices(net), copy.deepcopy(net), len(x)
    noise = [[torch.randn_like(weight) for weight in weights] for _ in range(draws)]

    def excess(deviations: list[Tensor]) -> float:
        errors = 0.0
        for normals in noise:
            for target, weight, deviation, normal in zip(matrices(noisy), weights, deviations, normals):
                torch.addcmul(weight, deviation, normal, out=target)
            errors += (margins(noisy, x, y, chunk) <= 0).sum().item()
        return errors / (draws * n) - plain_error - 0.1

    w, w0 = (torch.cat([weight.flatten() for weight in matrices(m)]).double() for m in (net, start))
    sigma = crossing(w.square().mean().sqrt().item() / 2, lambda s: excess([torch.tensor(s)] * len(weights)))
    mag = crossing(0.5, lambda s: excess([((s * weight) ** 2 + EPSILON**2).sqrt() for weight in weights]))
    raw = {"pacbayes_flatness": 1 / sigma**2, "pacbayes_mag_flatness": 1 / mag**2}
    for name, v in (("init", w - w0), ("orig", w)):
        squared = v.square().sum().item()
        raw[f"pacbayes_{name}"] = squared / (4 * sigma**2) + math.log(n / sigma) + 10
        ratios = (EPSILON**2 + (mag**2 + 1) * squared / len(w)) / (EPSILON**2 + (mag * (w - w0)) ** 2)
        raw[f"pacbayes_mag_{name}"] = ratios.log().sum().item() / 4 + math.log(n / mag) + 10
    return raw


@torch.no_grad()
def measures(net: nn.Module, start: nn.Module, x: Tensor, y: Tensor, draws: int, chunk: int) -> dict[str, float]:
    now = [weight.flatten(1) for weight in matrices(net)]
    moved = [weight - before.flatten(1) for weight, before in zip(now, matrices(start))]
    fro, moved_fro = (np.array([w.square().sum().item() for w in group]) for group in (now, moved))
    spec, moved_spec = (np.array([torch.linalg.eigvalsh(w @ w.T)[-1].item() for w in group]) for group in (now, moved))
    n, depth, own = len(x), len(now), margins(net, x, y, chunk)
    margin = own.sort().values[n // 10].item() ** 2
    squared = copy.deepcopy(net)
    for weight in squared.parameters():
        weight.square_()
    path = squared(torch.ones_like(x[:1])).sum().item()

    raw = pac_bayes(net, start, x, y, (own <= 0).float().mean().item(), draws, chunk)
    raw |= {"params": sum(w.numel() for w in now), "inverse_margin": 1 / margin, "fro_over_spec": (fro / spec).sum()}
    raw |= {"fro_dist": moved_fro.sum(), "dist_spec_init": moved_spec.sum(), "param_norm": fro.sum()}
    raw |= {"path_norm": path, "path_norm_over_margin": path / margin}
    for name, norms in (("spec", spec), ("fro", fro)):
        for suffix, total in (("", np.log(norms).sum()), ("_over_margin", np.log(norms).sum() - math.log(margin))):
            raw[f"log_prod_of_{name}{suffix}"] = total
            raw[f"log_sum_of_{name}{suffix}"] = math.log(depth) + total / depth
    for name, norms in (("init", moved_fro), ("orig", fro)):
        raw[f"log_spec_{name}_main"] = raw["log_prod_of_spec_over_margin"] + math.log((norms / spec).sum())
    return {name: (value - math.log(n)) / 2 if name.startswith("log") else math.sqrt(value / n) for name, value in raw.items()}


def top_eigenvalue(times: Callable[[Tensor], Tensor], size: int) -> float:
    previous, current = torch.zeros(size), F.normalize(torch.randn(size), dim=0)
    diagonal: list[float] = []
    beside: list[float] = []
    top, settled = -math.inf, 0
    while settled < 4:
        following = times(current) - (beside[-1] if beside else 0) * previous
        diagonal.append(following.dot(current).item())
        following -= diagonal[-1] * current
        estimate = eigvalsh_tridiagonal(diagonal, beside)[-1]
        settled = 0 if estimate - top > 1e-5 * abs(estimate) else settled + 1
        top = estimate
        beside.append(following.norm().item())
        previous, current = current, following / beside[-1]
    return top


def sharpness(net: nn.Module, x: Tensor, y: Tensor, vectors: int, chunk: int) -> dict[str, float]:
    """Each chunk's gradient is taken once, and its graph serves every product."""
    weights = list(net.parameters())
    sizes = [weight.numel() for weight in weights]
    losses = (F.cross_entropy(net(a), b, reduction="sum") / len(x) for a, b in zip(x.split(chunk), y.split(chunk)))
    gradients = [torch.autograd.grad(loss, weights, create_graph=True) for loss in losses]

    def times(v: Tensor) -> Tensor:
        along = [part.view(weight.shape) for part, weight in zip(v.split(sizes), weights)]
        total = torch.zeros_like(v)
        for gradient in gradients:
            total += torch.cat([part.flatten() for part in torch.autograd.grad(gradient, weights, along, retain_graph=True)])
        return total

    signs = (torch.randint(2, (sum(sizes),), dtype=torch.float32).mul_(2).sub_(1) for _ in range(vectors))
    forms = np.array([times(v).dot(v).item() for v in signs])
    return {
        "top_eigenvalue": top_eigenvalue(times, sum(sizes)),
        "hessian_trace": forms.mean(),
        "hessian_trace_error": forms.std(ddof=1) / math.sqrt(vectors),
    }


def train(net: nn.Module, x: Tensor, y: Tensor) -> None:
    optimizer = torch.optim.Adam(net.parameters(), 1e-3)
    for _ in range(150):
        rows = torch.randint(len(x), (64,))
        optimizer.zero_grad()
        F.cross_entropy(net(x[rows]), y[rows]).backward()
        optimizer.step()


def save(net: nn.Module, path: Path, as_mlp: bool) -> None:
    """Writes a safetensors file. An mlp numbers only its dense layers."""
    header, content = {}, b""
    for i, (name, weight) in enumerate(net.state_dict().items()):
        if as_mlp:
            name = f"layers.{i // 2}.{name.partition('.')[2]}"
        header[name] = {"dtype": "F32", "shape": list(weight.shape), "data_offsets": [len(content), len(content) + weight.nbytes]}
        content += weight.numpy().tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in dict(net="mlp", work="measures", n=1000, draws=10, chunk=0, threads=2, save=".").items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    is_mlp, y = args.net == "mlp", torch.arange(args.n) % 10
    patterns = F.interpolate(torch.randn(10, 1, 7, 7), scale_factor=4)
    x = 0.3 * patterns[y] + torch.randn(args.n, 1, 28, 28)
    spec = MLP if is_mlp else layers("small", 16)
    start = build(spec)
    start(x[:2])
    if not is_mlp:  # This is the quicker layout.
        start, x = start.to(memory_format=torch.channels_last), x.contiguous(memory_format=torch.channels_last)
    net = copy.deepcopy(start)
    train(net, x, y)
    folder = Path(args.save)
    np.savez(folder / "rows", x=x.flatten(1).numpy(), y=y.numpy())
    save(start, folder / "start.safetensors", is_mlp)
    save(net, folder / "end.safetensors", is_mlp)

    chunk = args.chunk or (1000 if is_mlp else 40 if args.work == "measures" else 125)  # These were the quickest of those tried.

    def work(rows: int, repeats: int) -> dict[str, float]:
        if args.work == "measures":
            return measures(net, start, x[:rows], y[:rows], min(repeats, args.draws), chunk)
        return sharpness(net, x[:rows], y[:rows], min(repeats, 100), chunk)

    work(100, 2)
    started = time.perf_counter()
    columns = work(args.n, 10**6)
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "layers": spec, "columns": {name: float(value) for name, value in columns.items()}}))


if __name__ == "__main__":
    main()
