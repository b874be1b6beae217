"""Large tables in pandas, DuckDB and SciPy: `tables.py FOLDER TASK`. Prints the task's seconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy import stats

folder, task = Path(sys.argv[1]), sys.argv[2]


def make() -> None:
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(2_300_000, 26)), columns=[*(f"x{i}" for i in range(25)), "y"])
    wide.to_parquet(folder / "wide.parquet", use_dictionary=False)
    duckdb.from_df(wide[:980_000]).to_csv(str(folder / "wide.csv"))
    i = np.arange(1_000_000)
    pd.DataFrame({"i": i, "a": i % 1000, "b": i // 1000, "x": wide.y[i], "y": -rng.weibull(3, len(i))}).to_parquet(folder / "long.parquet")


def scipy_fit(y: pd.Series) -> object:
    return stats.kstest(y, stats.weibull_max(*stats.weibull_max.fit(y)).cdf)


long = pd.read_parquet(folder / "long.parquet") if task != "make" else pd.DataFrame()
TASKS: dict[str, Callable[[], object]] = {
    "make": make,
    "csv": lambda: duckdb.read_csv(str(folder / "wide.csv")).fetchnumpy(),
    "csv-pandas": lambda: pd.read_csv(folder / "wide.csv"),
    "parquet": lambda: pd.read_parquet(folder / "wide.parquet").to_numpy(),
    "compute": lambda: long.query("x > -1").eval("z = x * y + 1"),
    "summarize": lambda: long[["x", "y"]].agg(["mean", "std", "min", "median", "max"]),
    "select": lambda: long.loc[long.y.idxmax()],
    "correlate": lambda: [f(long.x, long.y) for f in (stats.kendalltau, stats.spearmanr, stats.pearsonr)],
    "crossover": lambda: (long.sort_values("x").y > -0.5).diff().iloc[1:].idxmax(),
    "extreme_value": lambda: scipy_fit(long.y),
}
started = time.perf_counter()
TASKS[task]()
print(json.dumps({"seconds": time.perf_counter() - started}))
