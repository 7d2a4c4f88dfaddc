"""Learns each command's map, both ways, with OpenCV or Numba on all cores.

    motion.py dis|numba LOG OUT.parquet

LOG is a folder with a log.csv. dis takes the median of OpenCV's DIS flow over a
command's pairs; numba searches exhaustively, as PDDL does, with delta = 0.35.
It prints the seconds spent learning, without reading or compiling.
"""

import os
import sys
import time
from multiprocessing.pool import ThreadPool

import cv2
import numba
import numpy as np
import pandas as pd


def by_flow(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setFinestScale(0)
    flows = np.empty((*sources.shape[:3], 2), np.float32)
    for k, (source, target) in enumerate(zip(sources, targets)):
        before, after = cv2.cvtColor(source, cv2.COLOR_BGR2GRAY), cv2.cvtColor(target, cv2.COLOR_BGR2GRAY)
        flows[k] = estimator.calc(after, before, None)
    return np.median(flows, axis=0, overwrite_input=True)


@numba.njit("i4(u1[::1], u1[::1])", nogil=True, inline="always")
def l1(a: np.ndarray, b: np.ndarray) -> np.int32:
    # Without the casts Numba widens to 64 bits, and the loop is several times slower.
    total = np.int32(0)
    for k in range(a.size):
        total = np.int32(total + np.int32(abs(np.int32(np.int32(a[k]) - np.int32(b[k])))))
    return total


@numba.njit("f4[:,:,::1](u1[:,:,::1], u1[:,:,::1], i8, i8)", nogil=True)
def search(sources: np.ndarray, targets: np.ndarray, across: int, down: int) -> np.ndarray:
    rows, columns = targets.shape[:2]
    shifts = np.empty((rows, columns, 2), np.float32)
    for y, x in np.ndindex(rows, columns):
        least = np.iinfo(np.int32).max
        for dy in range(-min(down, y), min(down, rows - 1 - y) + 1):
            for dx in range(-min(across, x), min(across, columns - 1 - x) + 1):
                cost = l1(sources[y + dy, x + dx], targets[y, x])
                if cost < least:
                    least = cost
                    shifts[y, x] = dx, dy
    return shifts


def by_search(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    rows, columns = sources.shape[1:3]
    histories = [np.moveaxis(frames, 0, 2).reshape(rows, columns, -1).copy() for frames in (sources, targets)]
    return search(*histories, round(0.175 * columns), round(0.175 * rows))


def main(method: str, folder: str, out: str) -> None:
    cv2.setNumThreads(1)
    log = pd.read_csv(os.path.join(folder, "log.csv"))
    frames = np.stack([cv2.imread(os.path.join(folder, name)) for name in log.image])
    tasks: dict[tuple[str, str], tuple[np.ndarray, np.ndarray]] = {}
    for command, steps in log[log.episode == log.episode.shift(-1)].groupby("command"):
        before, after = frames[steps.index], frames[steps.index + 1]
        tasks |= {(command, "forward"): (before, after), (command, "inverse"): (after, before)}

    started = time.perf_counter()
    with ThreadPool() as pool:
        shifts = pool.starmap({"dis": by_flow, "numba": by_search}[method], tasks.values(), chunksize=1)
    elapsed = time.perf_counter() - started

    y, x = np.mgrid[: frames.shape[1], : frames.shape[2]].reshape(2, -1)
    tables = []
    for (command, direction), shift in zip(tasks, shifts):
        dx, dy = shift.reshape(-1, 2).T
        columns = {"command": command, "direction": direction, "x": x, "y": y, "phi_x": x + dx, "phi_y": y + dy}
        tables.append(pd.DataFrame(columns).assign(certainty=1.0))
    pd.concat(tables).to_parquet(out, index=False)
    print(elapsed)


if __name__ == "__main__":
    main(*sys.argv[1:])
