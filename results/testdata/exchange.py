"""Checks, in an empty folder, that pandas and DuckDB read boundlab's tables, and that it reads theirs and Polars's."""

import json
import subprocess
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem


def run(spec: str) -> None:
    Path("test.yaml").write_text("version: 1\n" + spec)
    subprocess.run(["boundlab", "run", "test.yaml", "--out", "out"], check=True, stdout=subprocess.DEVNULL)


def read_with_pandas(path: str) -> pd.DataFrame:
    # Arrow opens the file: its threads abort an exiting Python if they still hold a file that Python opened.
    return pd.read_parquet(path, filesystem=LocalFileSystem())


Path("zeros.csv").write_text("x,y\n1,0\n2,0\n")
Path("give.py").write_text("import json, shutil, sys; shutil.copy('zeros.csv', json.load(sys.stdin)['output'])")
run("""
sweep: {seed: [0, 1], reg: [1, 0.5], "tag, flag": [["", false], ["é'", true]]}
datasets:
  zeros: {use: table, path: zeros.csv, target: y}
  part: {use: sample, from: zeros, seed: $seed}
  named: {use: command, run_with: [python3, give.py], params: [$tag, $flag], target: y}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: part, lambda: $reg}}
""")
fit = duckdb.read_parquet("out/fit.parquet")
assert fit.columns == ["seed", "reg", "rmse", "gradient_rmse", "train_rmse", "rkhs_norm", "residual", "iterations"]
assert [str(t) for t in fit.types] == ["BIGINT", *["DOUBLE"] * 6, "BIGINT"]
assert fit.fetchall() == [(seed, reg, None, None, 0.0, 0.0, 0.0, 0) for seed in (0, 1) for reg in (1.0, 0.5)]
assert fit.filter("rmse IS NULL AND seed = 0 AND train_rmse = 0").count("*").fetchone() == (2,)
assert duckdb.read_parquet("out/named.parquet").select("tag, flag, classes").fetchall() == [("", False, None), ("é'", True, None)]
frame = read_with_pandas("out/fit.parquet")
assert list(frame) == fit.columns and [str(t) for t in frame.dtypes] == ["int64", *["float64"] * 6, "int64"]
assert frame.seed.tolist() == [0, 0, 1, 1] and frame.rmse.isna().all() and (frame.train_rmse == 0).all()
assert read_with_pandas("out/named.parquet").flag.dtype == bool
assert set(read_with_pandas("out/jobs.parquet").status) <= {"ran", "cached"}
assert json.loads(pq.read_metadata("out/fit.parquet").metadata[b"boundlab.spec"])["sweep"]["seed"] == [0, 1]

kinds = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]
theirs = pd.DataFrame({kind: pd.Series([0, 100, 7], dtype=kind) for kind in kinds} | {"name": pd.Categorical(["a", "b", "a"])})
for codec in ("snappy", "gzip", "brotli", "zstd", "lz4", "none"):
    theirs.set_axis([5, 3, 9]).to_parquet(f"pandas-{codec}.parquet", compression=codec)
pl.from_pandas(theirs.drop(columns="float16")).write_parquet("polars.parquet")
decimals = ", ".join(f"x::DECIMAL({digits}, 1) AS d{digits}" for digits in (4, 9, 18, 38))
for version in ("V1", "V2"):
    duckdb.sql(f"COPY (SELECT {decimals}, x::HUGEINT AS h, x::FLOAT AS f, x::UTINYINT AS u FROM (VALUES (0), (100), (7)) t(x)) "
               f"TO 'duckdb-{version}.parquet' (PARQUET_VERSION {version})")
for path in Path().glob("*.parquet"):
    run(f"datasets: {{rows: {{use: table, path: {path}}}}}")
    for name, values in read_with_pandas("out/rows.parquet").items():
        assert values.tolist() == (["a", "b", "a"] if name == "name" else [0, 100, 7]), (path, name, values)
