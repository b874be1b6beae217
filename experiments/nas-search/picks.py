"""Prints how good a cell each method of nas-search picks from 100, as the mean over many random pools of its cells.

Usage: python picks.py out/nas-search. It needs pandas and pyarrow.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

POOLS, POOL_SIZE = 2000, 100
ACCURACIES = ["CIFAR10TestAccuracy200Epochs", "CIFAR100TestAccuracy200Epochs"]
SINGLE = ["parameters", "flops", "naswot", "synflow", "expressivity", "progressivity", "trainability", "shortest_path"]
# The weight of each column, as in the spec.
METHODS = {
    "combined": {"expressivity": 1, "synflow": 1, "flops": 1, "shortest_path": 1},
    "weighted": {"expressivity": 3, "synflow": 3, "flops": 1, "shortest_path": 2},
    "az_nas": {"expressivity": 1, "progressivity": 1, "trainability": 1, "flops": 1},
    **{name: {name: 1} for name in SINGLE},
}

cells = pd.read_parquet(Path(sys.argv[1]) / "scored.parquet")
cells["shortest_path"] *= -1
random = np.random.default_rng(0)
pools = np.array([random.choice(len(cells), POOL_SIZE, replace=False) for _ in range(POOLS)])


def by_pool(column: str) -> pd.DataFrame:
    return pd.DataFrame(cells[column].to_numpy(float)[pools])


log_ranks = {name: np.log(by_pool(name).rank(axis=1, na_option="top")) for name in SINGLE}
means = {"perfect": [by_pool(accuracy).max(axis=1).mean() for accuracy in ACCURACIES]}
for method, weights in METHODS.items():
    scores = np.sum([weight * log_ranks[name] for name, weight in weights.items()], axis=0)
    picks = pools[np.arange(POOLS), scores.argmax(axis=1)]
    means[method] = list(cells.iloc[picks][ACCURACIES].mean())
print(pd.DataFrame(means, index=["CIFAR-10", "CIFAR-100"]).T.round(2))
