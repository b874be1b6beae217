"""Single stages in PyTorch and SciPy, on MNIST's ones and sevens: `stages.py STAGE N`. Prints the stage's seconds as JSON."""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from lpk_torch import factors, read_images
from scipy import linalg

torch.set_grad_enabled(False)
images, labels = read_images(None)
rows = np.flatnonzero(np.isin(labels, [1, 7]))[: int(sys.argv[2])]
x, y, first, last = torch.tensor(images[rows]) / (255 * 28), torch.tensor(labels[rows] == 7), torch.randn(784, 100), torch.randn(100, 1)


def descend(steps: int, size: int) -> None:
    for step in range(steps):
        batch = slice(step * size % len(x), step * size % len(x) + size)
        _, signals, acts = factors(x[batch] @ first, [last], y[batch])
        first.addmm_(x[batch].T, signals[0], alpha=-1 / size)
        last.addmm_(acts[0].T, signals[1], alpha=-0.1 / size)


def arora() -> float:
    unit, signs = torch.nn.functional.normalize(x.double()), 2.0 * y.numpy() - 1
    cosines = (unit @ unit.T).clamp_(-1, 1)
    kernel = cosines.neg().acos_().mul_(cosines).div_(2 * np.pi).numpy()
    return signs @ linalg.cho_solve(linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False), signs)


STAGES: dict[str, Callable[[], object]] = {
    "gradient_descent": lambda: descend(100, len(x)),
    "descent_on_batches": lambda: descend(10 * len(x) // 50, 50),
    "ntk_arora": arora,
    "spectral_norm": lambda: [linalg.svdvals(w.double().numpy()) for _ in range(20) for w in (first, last)],
}
STAGES["descent_on_dense_batches"] = STAGES["descent_on_batches"]  # it multiplies the zeros too
started = time.perf_counter()
STAGES[sys.argv[1]]()
print(json.dumps({"seconds": time.perf_counter() - started}))
