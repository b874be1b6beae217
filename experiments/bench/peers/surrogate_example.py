"""Writes the files of the shipped experiment `surrogate` to a folder, from the formula for a piston's cycle time."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from surrogate_sets import evaluate, latin_hypercube

INPUTS = ["mass", "area", "volume", "spring", "pressure", "ambient", "gas"]
DERIVATIVES = [f"d_{name}" for name in INPUTS]


def table(unit: np.ndarray, prefix: str) -> pd.DataFrame:
    names = pd.Index([f"{prefix}{row + 1:02}" for row in range(len(unit))], name="case")
    return pd.DataFrame(evaluate("piston", unit), names, [*INPUTS, "cycle_time", *DERIVATIVES])


def main() -> None:
    folder, random, width = Path(sys.argv[1]), np.random.default_rng(0), len(INPUTS)
    along_area = np.full((41, width), 0.5)
    along_area[:, INPUTS.index("area")] = np.linspace(0, 1, len(along_area))
    files = {
        "runs": table(latin_hypercube(random, 20, width), "run"),
        "test": table(random.random((40, width)), "test").drop(columns=DERIVATIVES),
        "candidates": table(random.random((12, width)), "design")[INPUTS],
        "slice": table(along_area, "step")[INPUTS],
    }
    for name, rows in files.items():
        rows.to_csv(folder / f"{name}.csv", float_format="%.7g")


if __name__ == "__main__":
    main()
