"""Writes the small binary files of this folder, as NumPy, pandas and Arrow write them, and DuckDB's reading of one."""

import datetime
import decimal
import uuid
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent
images = np.arange(18.0).reshape(3, 2, 3)
kinds = ["elm", "ash", "élm"]
hashes = np.array([2**63 + 1, 2**63 + 2, 3], "u8")

np.savez(
    here / "rows.npz",
    image=images, a=np.array([1, -2, 3], ">i2"), kind=np.array(kinds),
)
np.savez_compressed(
    here / "types.npz",
    fortran=np.asfortranarray(images.astype("f4")), half=np.array([0.5, 1, -2], "f2"), byte=np.array([255, 0, 1], "u1"),
    flag=np.array([True, False, True]), column=np.array([[7], [8], [9]]), name=np.array([b"x", b"yy", b""]),
    hash=hashes, short=np.zeros(2), scalar=np.float64(1), objects=np.array([{}, {}, {}]),
)

frame = pd.DataFrame({"image": images.tolist(), "a": [1, -2, 3], "kind": kinds}, pd.Index([30, 10, 20], name="run"))
frame.to_parquet(here / "rows.parquet", row_group_size=2)

moments = [datetime.datetime(2024, 2, 29, 23, 59, 1, 250000), datetime.datetime(1969, 12, 31, 1, 2, 3), None]
flat = {
    "a": pa.array([1, 2, 3], pa.uint8()),
    "kind": pa.array(kinds),
    "nothing": pa.array([None] * 3, pa.float32()),
    "moment": pa.array(moments, pa.timestamp("us")),
    "instant": pa.array(moments, pa.timestamp("ms", "UTC")),
    "day": pa.array([m and m.date() for m in moments]),
    "clock": pa.array([m and m.time() for m in moments]),
    "uuid": pa.array([uuid.UUID(int=7**i).bytes for i in (1, 20, 45)], pa.uuid()),
    "money": pa.array([decimal.Decimal("-1.25"), decimal.Decimal("20.75"), None], pa.decimal128(20, 2)),
    "hash": pa.array(hashes),
    "bytes": pa.array([b"\xff\x00a", b"plain", None]),
}
nested = {
    "gappy": pa.array([None, [1.0, None], [3.0, 4.0]]),
    "ragged": pa.array([[1, 2], [3, 4], [5]]),
    "tags": pa.array([["x"], [], ["y", "z"]]),
    "pair": pa.array([{"u": 1, "v": 2}] * 3),
}
pq.write_table(pa.table(flat | nested), here / "types.parquet", data_page_version="2.0", store_schema=False)
duckdb.sql("SET TimeZone = 'UTC'")
duckdb.read_parquet(str(here / "types.parquet")).select(", ".join(flat)).write_csv(str(here / "types.csv"))
