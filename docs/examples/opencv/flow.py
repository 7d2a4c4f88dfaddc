"""Learns one map per command with OpenCV's DIS optical flow.

    flow.py LOG.parquet MODEL.parquet PRESET

Needs Python 3.10, numpy, opencv-python and pyarrow. docs/formats.md describes both files.
"""

import json
import sys
from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

PRESETS = {"fast": cv2.DISOPTICAL_FLOW_PRESET_FAST, "medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM}


def training_pairs(path: str) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    """Returns each command's grey frames, before and after it."""
    header = json.loads(pq.read_metadata(path).metadata[b"diffeolab.header"])
    width, height = map(int, header["size"].split("x"))
    rows = pq.read_table(path, columns=["episode", "command", "split", "pixels"]).to_pylist()
    frames = [np.frombuffer(row["pixels"], np.uint8).reshape(height, width, -1) for row in rows]
    grey = [frame.mean(axis=2).round().astype(np.uint8) for frame in frames]
    pairs = defaultdict(list)
    for k, (row, following) in enumerate(pairwise(rows)):
        if row["command"] and row["episode"] == following["episode"] and row["split"] == following["split"] == "train":
            pairs[row["command"]].append((grey[k], grey[k + 1]))
    return pairs


def learn(command: str, pairs: list[tuple[np.ndarray, np.ndarray]], preset: str) -> pa.Table:
    """Returns the rows of the forward map: where each pixel of the next frame comes from."""
    dis = cv2.DISOpticalFlow_create(PRESETS[preset])
    dis.setFinestScale(0)
    flow = np.median([dis.calc(after, before, None) for before, after in pairs], axis=0)
    height, width, _ = flow.shape
    y, x = np.indices((height, width), np.int32)
    phi_x, phi_y = x + flow[..., 0], y + flow[..., 1]
    in_view = (phi_x >= 0) & (phi_x <= width - 1) & (phi_y >= 0) & (phi_y <= height - 1)
    return pa.table(
        {
            "command": [command] * x.size,
            "direction": ["forward"] * x.size,
            "x": x.ravel(),
            "y": y.ravel(),
            "phi_x": phi_x.ravel().astype(np.float32),
            "phi_y": phi_y.ravel().astype(np.float32),
            "certainty": in_view.ravel().astype(np.float32),
        }
    )


def main(log: str, model: str, preset: str) -> None:
    cv2.setNumThreads(1)  # diffeolab runs a job on each core
    maps = [learn(command, pairs, preset) for command, pairs in training_pairs(log).items()]
    pq.write_table(pa.concat_tables(maps), model)


if __name__ == "__main__":
    main(*sys.argv[1:])
