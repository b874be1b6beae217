"""Large tables in pandas, DuckDB, SciPy and Matplotlib: `tables.py FOLDER TASK`. Prints the task's seconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

folder, task = Path(sys.argv[1]), sys.argv[2]


def make() -> None:
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(2_300_000, 26)), columns=[*(f"x{i}" for i in range(25)), "y"])
    wide.to_parquet(folder / "wide.parquet", use_dictionary=False)
    duckdb.from_df(wide[:980_000]).to_csv(str(folder / "wide.csv"))
    i = np.arange(1_000_000)
    long = pd.DataFrame({"i": i, "a": i % 1000, "b": i // 1000, "x": wide.y[i], "y": -rng.weibull(3, len(i))})
    long.to_parquet(folder / "long.parquet")
    long[:100_000].to_parquet(folder / "short.parquet")
    pd.DataFrame({"id": rng.permutation(i), "z": wide.x0[i]}).to_parquet(folder / "names.parquet")


def scipy_fit(y: pd.Series) -> object:
    return stats.kstest(y, stats.weibull_max(*stats.weibull_max.fit(y)).cdf)


def draw(method: str, *args: object, **options: object) -> None:
    """Writes the PNG alone: an SVG of every row would take far longer."""
    figure = Figure(figsize=(4.4, 3.4), dpi=144)
    getattr(figure.add_subplot(), method)(*args, **options)
    figure.savefig(folder / "plot.png")


long, names = (pd.read_parquet(folder / name) if task != "make" else pd.DataFrame() for name in ("long.parquet", "names.parquet"))
TASKS: dict[str, Callable[[], object]] = {
    "make": make,
    "csv": lambda: duckdb.read_csv(str(folder / "wide.csv")).fetchnumpy(),
    "csv-pandas": lambda: pd.read_csv(folder / "wide.csv"),
    "parquet": lambda: pd.read_parquet(folder / "wide.parquet").to_numpy(),
    "compute": lambda: long.query("x > -1").eval("z = x * y + 1"),
    "join": lambda: long.merge(names, left_on="i", right_on="id"),
    "summarize": lambda: long[["x", "y"]].agg(["mean", "std", "min", "median", "max"]),
    "select": lambda: long.loc[long.y.idxmax()],
    "correlate": lambda: [f(long.x, long.y) for f in (stats.kendalltau, stats.spearmanr, stats.pearsonr)],
    "crossover": lambda: (long.sort_values("x").y > -0.5).diff().iloc[1:].idxmax(),
    "extreme_value": lambda: scipy_fit(long.y),
    "line": lambda: draw("plot", long.i, long.x),
    "scatter": lambda: draw("plot", long.x, long.y, "."),
    "heatmap": lambda: draw("imshow", long.pivot(index="b", columns="a", values="x")),
    "histogram": lambda: draw("stairs", *np.histogram(long.x, 100)),
}
started = time.perf_counter()
TASKS[task]()
print(json.dumps({"seconds": time.perf_counter() - started}))
