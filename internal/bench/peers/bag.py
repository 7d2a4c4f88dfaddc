"""Converts a ROS 1 bag of rgb8 frames and Twist commands to Parquet with pyarrow.

    bag.py rosbag|struct BAG WIDTHxHEIGHT OUT.parquet

rosbag reads with ROS's own library, as most people would. struct knows this
bag's two message layouts and slices them out of the file, as fast as Python can.
Both stream, and write pixels uncompressed, which is pyarrow's fastest setting.
"""

import bisect
import mmap
import struct
import sys
from collections.abc import Iterator

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

EDGES = [-0.5, 0.5]
GROUP = 64  # frames to a row group
SCHEMA = pa.schema([("time", pa.float64()), ("turn", pa.float64()), ("command", pa.int32()), ("pixels", pa.binary())])

Messages = Iterator[tuple[float, float | np.ndarray]]  # a time, with a turn rate or a frame


def by_rosbag(path: str) -> Messages:
    with rosbag.Bag(path) as bag:
        for topic, message, stamp in bag.read_messages():
            if topic == "/cmd_vel":
                yield stamp.to_sec(), message.angular.z
            else:
                yield stamp.to_sec(), np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)


def records(view: memoryview) -> Iterator[tuple[dict[bytes, bytes], memoryview]]:
    at = 0
    while at < len(view):
        end = at + 4 + struct.unpack_from("<I", view, at)[0]
        header, at = {}, at + 4
        while at < end:
            length = struct.unpack_from("<I", view, at)[0]
            name, _, value = bytes(view[at + 4:at + 4 + length]).partition(b"=")
            header[name], at = value, at + 4 + length
        at = end + 4 + struct.unpack_from("<I", view, end)[0]
        yield header, view[end + 4:at]


def by_struct(path: str) -> Messages:
    with open(path, "rb") as file:
        view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    topics = {}
    for header, chunk in records(view[13:]):
        if header[b"op"] != b"\x05":
            continue
        if header[b"compression"] == b"lz4":
            chunk = memoryview(pa.decompress(chunk, struct.unpack("<I", header[b"size"])[0], "lz4"))
        for header, data in records(chunk):
            if header[b"op"] == b"\x07":
                topics[header[b"conn"]] = header[b"topic"]
                continue
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            stamp = seconds + nanoseconds / 1e9
            if topics[header[b"conn"]] == b"/cmd_vel":
                yield stamp, struct.unpack_from("<d", data, 40)[0]
            else:
                height, width = struct.unpack_from("<II", data, 16 + struct.unpack_from("<I", data, 12)[0])
                yield stamp, np.frombuffer(data[-3 * height * width:], np.uint8).reshape(height, width, 3)


def convert(messages: Messages, size: tuple[int, ...], out: str) -> None:
    """Writes a row per frame, with the mean of the commands between it and the next."""
    rows: list[tuple[float, list[float], bytes]] = []

    def flush() -> None:
        times, rates, frames = zip(*rows)
        turns = [sum(values) / max(len(values), 1) for values in rates]
        commands = [bisect.bisect(EDGES, turn) for turn in turns]
        writer.write_table(pa.table([times, turns, commands, frames], schema=SCHEMA))
        rows.clear()

    with pq.ParquetWriter(out, SCHEMA, compression="none", use_dictionary=False, write_statistics=False) as writer:
        for stamp, value in messages:
            if isinstance(value, float):
                if rows:
                    rows[-1][1].append(value)
                continue
            if len(rows) == GROUP:
                flush()
            frame = value if value.shape[1::-1] == size else cv2.resize(value, size, interpolation=cv2.INTER_AREA)
            rows.append((stamp, [], frame.tobytes()))
        flush()


reader, path, size, out = sys.argv[1:]
if reader == "rosbag":
    sys.path.append("/usr/lib/python3/dist-packages")  # Debian's python3-rosbag, if this Python has none
    import rosbag
convert({"rosbag": by_rosbag, "struct": by_struct}[reader](path), tuple(map(int, size.split("x"))), out)
