"""Writes the typed tables of typed_test.go with pyarrow and NumPy. Run it in this folder."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

price = [Decimal("12.75"), Decimal("-0.01")]
columns = {
    "time": pa.array([timedelta(0), timedelta(milliseconds=100)], pa.duration("us")),
    "short": pa.array(price, pa.decimal128(9, 2)),
    "long": pa.array(price, pa.decimal128(30, 2)),
    "half": pa.array(np.array([-1.5, 2**-24], "f2")),
    "big": pa.array([2**63 + 5, None], pa.uint64()),
    "day": pa.array([date(1970, 1, 1), date(1970, 1, 3)]),
    "ragged": pa.array([[[], [1, 2]], [[3], [None, 4]]]),
    "points": pa.array([[{"x": 1}, {"x": 2}], None]),
    "none": pa.array([[], []], pa.list_(pa.float64())),
    "id": pa.array([b"\x01", b"\x02"]),
    "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
}
pq.write_table(pa.table(columns), "types.parquet", store_decimal_as_integer=True, write_statistics=False)

frames = np.arange(3 * 5 * 6 * 3).astype("u1").reshape(3, 5, 6, 3)
np.savez_compressed(
    "types.npz",
    frames=frames,
    planar=frames.transpose(0, 3, 1, 2).astype(">f4", order="C"),
    actions=np.array(["left", "à droite"]),
    state=np.asfortranarray([[1, -2], [3, 4], [5, 6]], "i2"),
    timestamps=np.array([0, 100, 250], "m8[ms]"),
    dones=np.array([False, True, False]),
    rate=30,
    objects=np.array([{}, {}, {}]),
)
