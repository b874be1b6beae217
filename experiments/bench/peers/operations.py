"""Runs a PyTorch peer, and prints how many operations its products and convolutions take.

Usage: operations.py PEER [ARGUMENTS]. Counting slows the peer, so its time comes from another run.
"""

import contextlib
import io
import json
import runpy
import sys

import torch
from torch.utils.flop_counter import FlopCounterMode


def added_product(_: torch.Size, left: torch.Size, right: torch.Size, **__: object) -> int:
    return 2 * left[0] * left[1] * right[1]


def main() -> None:
    sys.argv = sys.argv[1:]
    # PyTorch's counter knows addmm, but not its form in place.
    counter = FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: added_product})
    with counter, contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path(sys.argv[0], run_name="__main__")
    print(json.dumps({"operations": counter.get_total_flops()}))


if __name__ == "__main__":
    main()
