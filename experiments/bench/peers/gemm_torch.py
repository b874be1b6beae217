"""Times PyTorch's product of two 2,000-square matrices: `gemm_torch.py float32`. Prints the best of ten."""

import json
import sys
import timeit

import torch

a, b, c = (torch.randn(2000, 2000, dtype=getattr(torch, sys.argv[1])) for _ in range(3))
print(json.dumps({"seconds": min(timeit.repeat(lambda: torch.mm(a, b, out=c), number=1, repeat=10))}))
