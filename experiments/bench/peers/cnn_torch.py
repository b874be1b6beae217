"""Trains a network of cnn.py in a plain PyTorch loop, and with --kernel takes its tangent kernel before each step.

The pixels are random, since the cost does not depend on them. Prints one JSON line with the seconds, start-up aside.
"""

import argparse
import json
import time

import cnn
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap


def kernel(net: nn.Module, x: Tensor, y: Tensor) -> Tensor:
    """Returns the Gram matrix of the per-sample gradients."""

    def loss(weights: dict[str, Tensor], image: Tensor, label: Tensor) -> Tensor:
        return F.cross_entropy(functional_call(net, weights, image[None]), label[None])

    weights = {name: weight.detach() for name, weight in net.named_parameters()}
    gram = torch.zeros(len(x), len(x), device=x.device)
    for gradients in vmap(grad(loss), (None, 0, 0), chunk_size=128)(weights, x, y).values():
        gram.addmm_(gradients.flatten(1), gradients.flatten(1).T)
    return gram


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in dict(build="classic", rows=2048, batch=64, steps=100, threads=2, device="cpu").items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--kernel", action="store_true")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    net = getattr(cnn, args.build)().to(args.device)
    x, y = torch.randn(args.rows, 3, 32, 32, device=args.device), torch.randint(10, (args.rows,), device=args.device)
    optimizer = torch.optim.SGD(net.parameters(), 0.01, momentum=0 if args.kernel else 0.9)

    def train(steps: int) -> None:
        for _ in range(steps):
            if args.kernel:
                kernel(net, x, y)
            batch = torch.randperm(args.rows, device=args.device)[: args.batch]
            optimizer.zero_grad()
            loss = F.cross_entropy(net(x[batch]), y[batch])
            loss.backward()
            optimizer.step()
        loss.item()  # This waits for the device.

    train(1)
    started = time.perf_counter()
    train(args.steps)
    print(json.dumps({"seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
