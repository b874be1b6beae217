"""Times PyTorch's product of two 2,000-square matrices: `gemm_torch.py float32 oneDNN`. Prints the best of ten."""

import json
import sys
import timeit
from functools import partial

import torch

precision, library = sys.argv[1:]
a, b, c = (torch.randn(2000, 2000, dtype=getattr(torch, precision)) for _ in range(3))
if library == "oneDNN":  # it has no float64
    product = partial(torch.nn.functional.linear, a.to_mkldnn(), b.to_mkldnn())
else:
    product = partial(torch.mm, a, b, out=c)
print(json.dumps({"seconds": min(timeit.repeat(product, number=1, repeat=10))}))
