"""A bound in Python: a ReLU network's path norm over √n, beside the training loss of the rebuilt network."""

import json
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from safetensors.numpy import load_file

request = json.load(sys.stdin)
run = request["inputs"]["sgd"]
model = run["model"]
if (model["activation"], run["loss"]) != ("relu", "squared") or run["label_coding"] != "number":
    sys.exit("path_norm.py needs a relu network that learns numbers")
train = pq.read_table(run["data"]["train"]).to_pandas()  # pd.read_parquet can abort a script that exits soon after


def forward(x: np.ndarray, weights: dict[str, np.ndarray]) -> np.ndarray:
    for i, scale in enumerate(model["scales"]):
        x = np.maximum(x, 0) if i else x
        x = scale * x @ weights[f"layers.{i}.weight"].T + weights.get(f"layers.{i}.bias", 0)
    return x


rows = []
for checkpoint in run["checkpoints"]:
    weights = load_file(checkpoint["weights"])
    outputs = forward(train.filter(regex=r"^x\d+$").to_numpy(), weights)
    # With absolute weights and an input of ones, the output is the sum over all paths.
    paths = forward(np.ones(model["widths"][0]), {name: np.abs(w) for name, w in weights.items()})
    rows.append({
        "t": checkpoint["t"],
        "bound": request["params"]["constant"] * paths.sum() / np.sqrt(len(train)),
        "rebuilt_loss": ((outputs[:, 0] - train.y) ** 2).mean() / 2,
    })
pd.DataFrame(rows).to_parquet(request["output"])
