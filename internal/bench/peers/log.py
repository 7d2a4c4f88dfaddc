"""Converts a folder with log.csv or poses, a video with its table, arrays or a converted log to Parquet.

    log.py PATH WIDTHxHEIGHT OUT.parquet

With OpenCV and pyarrow, it streams, decodes and resizes on all cores, and writes pixels uncompressed,
which is pyarrow's fastest setting.
"""

import csv
import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

GROUP = 64  # frames to a row group
SCHEMA = pa.schema([("command", pa.string()), ("pixels", pa.binary())])

Decoder = Callable[[], np.ndarray]  # the part of reading a frame that any core can do
Frames = Iterator[tuple[str, Decoder]]


def rows(path: str) -> Iterator[dict[str, str]]:
    with open(path, newline="") as file:
        yield from csv.DictReader(file)


def read_image(*parts: str) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(os.path.join(*parts)), cv2.COLOR_BGR2RGB)


def from_folder(path: str) -> Frames:
    for row in rows(os.path.join(path, "log.csv")):
        yield row["command"], partial(read_image, path, row["image"])


def from_trajectory(path: str) -> Frames:
    """Each frame's command is the step to the next frame's pose, in the body's frame."""
    names = sorted(os.listdir(os.path.join(path, "rgb")))
    poses = np.loadtxt(os.path.join(path, "groundtruth.txt"))
    poses = poses[np.searchsorted(poses[:, 0], [float(os.path.splitext(name)[0]) for name in names])]
    axes, scalars = poses[:, 4:7], poses[:, 7:]
    moves = np.diff(poses[:, 1:4], axis=0, append=poses[-1:, 1:4])
    moves += 2 * np.cross(axes, np.cross(axes, moves) - scalars * moves)
    next_axes, next_scalars = np.roll(axes, -1, axis=0), np.roll(scalars, -1, axis=0)
    turns = 2 * (scalars * next_axes - next_scalars * axes - np.cross(axes, next_axes))
    for name, step in zip(names, np.hstack([moves, turns]).tolist()):
        yield str(step), partial(read_image, path, "rgb", name)


def from_video(path: str) -> Frames:
    video = cv2.VideoCapture(path)
    for row in rows(os.path.splitext(path)[0] + ".csv"):
        yield row["command"], partial(cv2.cvtColor, video.read()[1], cv2.COLOR_BGR2RGB)


def from_arrays(path: str) -> Frames:
    names = ("actions", "images")
    if path.endswith(".npz"):  # NumPy cannot stream from an archive
        archive = np.load(path)
        actions, images = (archive[name] for name in names)
    else:
        actions, images = (np.load(os.path.join(path, name + ".npy"), mmap_mode="r") for name in names)
    for action, image in zip(actions, images):
        yield str(action), partial(np.asarray, image)


def from_parquet(path: str) -> Frames:
    file = pq.ParquetFile(path)
    width, height = map(int, json.loads(file.metadata.metadata[b"diffeolab.header"])["size"].split("x"))
    for batch in file.iter_batches(GROUP, columns=["command", "pixels"]):
        for command, pixels in zip(batch[0].to_pylist(), batch[1]):
            yield command, partial(np.ndarray, (height, width, 3), np.uint8, pixels.as_buffer())


def shaped(decode: Decoder) -> memoryview:
    image = decode()
    if image.shape[1::-1] != size:
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return image.reshape(-1).data


path, size_text, out = sys.argv[1:]
size = tuple(map(int, size_text.split("x")))
readers = {".mp4": from_video, ".parquet": from_parquet, ".npz": from_arrays, ".arrays": from_arrays}
has_poses = os.path.exists(os.path.join(path, "groundtruth.txt"))
frames = readers.get(os.path.splitext(path)[1], from_trajectory if has_poses else from_folder)(path)
writer = pq.ParquetWriter(out, SCHEMA, compression="none", use_dictionary=False, write_statistics=False)
with writer, ThreadPoolExecutor(os.cpu_count()) as pool:
    while group := list(itertools.islice(frames, GROUP)):
        commands, decoders = zip(*group)
        writer.write_table(pa.table([commands, list(pool.map(shaped, decoders))], schema=SCHEMA))
