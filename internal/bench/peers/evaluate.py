"""What a researcher would write instead of diffeolab's evaluate stage, on cv2.remap.

    evaluate.py LOG MODEL HORIZON...

LOG is a folder with a log.csv and MODEL a model.parquet. Every window of the log is scored. Like the stage, it
composes the maps once per start for all horizons, carries certainty along, and uses every core. For each horizon it
prints the horizon and the mean RMSE, weighted RMSE and RMSE of copying. The last line printed is the seconds spent
scoring; reading the files is not counted.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

cv2.setNumThreads(1)


def read_fields(path: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Returns each command's forward map, and its certainty with zeros where the source is out of view."""
    fields = {}
    for command, rows in pd.read_parquet(path).query("direction == 'forward'").groupby("command", observed=True):
        rows = rows.sort_values(["y", "x"])
        height, width = rows.y.max() + 1, rows.x.max() + 1
        in_view = rows.phi_x.between(-0.5, width - 0.5) & rows.phi_y.between(-0.5, height - 0.5)
        phi = np.ascontiguousarray(rows[["phi_x", "phi_y"]].to_numpy("f4")).reshape(height, width, 2)
        fields[command] = phi, (rows.certainty * in_view).to_numpy("f4").reshape(height, width)
    return fields


def remap(image: np.ndarray, phi: np.ndarray) -> np.ndarray:
    return cv2.remap(image, phi, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def main(folder: str, model: str, *lengths: str) -> None:
    horizons = sorted(map(int, lengths))
    log = pd.read_csv(Path(folder) / "log.csv")
    frames = [cv2.imread(str(Path(folder) / name)) for name in log.image]
    commands = list(log.command.where(log.episode == log.episode.shift(-1)))
    fields = read_fields(model)

    def follow(start: int) -> list[tuple[int, float, float, float]]:
        scores = []
        for step, command in enumerate(commands[start:start + horizons[-1]], 1):
            if command not in fields:
                break
            phi, gamma = fields[command]
            if step == 1:
                composed, z = phi, gamma
            else:
                composed, z = remap(composed, phi), remap(z, phi) * gamma
            if step in horizons:
                observed = frames[start + step]
                d = cv2.absdiff(remap(frames[start], composed), observed).reshape(-1, 3).astype("f4")
                d *= d
                weighted = (z.ravel() @ d).sum() / (3 * cv2.sumElems(z)[0])
                copied = cv2.norm(frames[start], observed, cv2.NORM_L2SQR) / d.size
                scores.append((step, cv2.mean(d)[0], weighted, copied))
        return scores

    began = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        scores = np.array([score for scores in pool.map(follow, range(len(frames))) for score in scores])
    seconds = time.perf_counter() - began
    for horizon in horizons:
        print(horizon, *np.nanmean(np.sqrt(scores[scores[:, 0] == horizon, 1:]), axis=0) / 255)
    print(f"{seconds:.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
