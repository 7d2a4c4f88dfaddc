"""Converts a public recording to a table of episode, time, readings r* and true state truth_*.

Usage: series.py NAME SOURCE OUT.parquet, where SOURCE is the folder that fetch.sh checked out.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.io import loadmat


def table(episode: int | np.ndarray, time: np.ndarray, readings: np.ndarray, **truth: np.ndarray) -> pd.DataFrame:
    columns = {"episode": np.broadcast_to(episode, len(time)).astype("int32"), "time": np.round(time, 4)}
    columns |= {f"r{j}": column.astype("float32") for j, column in enumerate(readings.T)}
    return pd.DataFrame(columns | {f"truth_{name}": column.astype("float32") for name, column in truth.items()})


def episodes(time: np.ndarray, gap: float) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.diff(time) > gap)])


def mean_ranges(ranges: pd.DataFrame, path: np.ndarray, step: float) -> pd.DataFrame:
    """The mean of the metres to each beacon in each step of t that has any. The path's columns are t, x and y."""
    start = ranges.t.min()
    binned = ranges.assign(bin=(ranges.t - start) // step).pivot_table("metres", "bin", "beacon")
    time = binned.index.to_numpy() * step
    x, y = (np.interp(start + time + step / 2, path[:, 0], path[:, axis]) for axis in (1, 2))
    return table(episodes(time, 10), time, binned.to_numpy(), x=x, y=y)


def ble_flat(source: Path) -> pd.DataFrame:
    rows = pd.read_csv(source / "calibration/calibration_df.csv")
    time = (rows.ts - rows.ts[0]).to_numpy() / 1e9
    return table(episodes(time, 3.3), time, rows.filter(like="rssi").to_numpy(), x=rows.x.to_numpy(), y=rows.y.to_numpy())


def ble_tracks(source: Path) -> pd.DataFrame:
    """The mean signal at each receiver in each half second."""
    tracks = []
    for episode, path in enumerate(sorted(source.glob("trk/*_all_sensors.mbd"))):
        packets = pd.read_csv(path, header=None, usecols=[0, 1, 3, 4, 5], names=["t", "receiver", "rssi", "x", "y"], dtype={"receiver": str})
        packets["bin"] = (packets.t - packets.t.min()) // 0.5
        signal = packets.pivot_table("rssi", "bin", "receiver")
        place = packets.groupby("bin")[["x", "y"]].mean()
        tracks.append(table(episode, signal.index.to_numpy() * 0.5, signal.to_numpy(), x=place.x.to_numpy(), y=place.y.to_numpy()))
    return pd.concat(tracks)


def uwb_trolley(source: Path) -> pd.DataFrame:
    """The ranges ten times a second, with the motion capture interpolated to their times."""
    runs = []
    for episode, speed in enumerate(["mid", "fast"]):
        ranges = pd.read_csv(source / f"Planar_Dataset/Dynamic/UWB_dynamic_exp_{speed}.csv", header=None)
        poses = pd.read_csv(source / f"Planar_Dataset/Dynamic/motion_capture_dynamic_exp_{speed}.csv")
        midnight = pd.to_datetime(ranges[0][0]).normalize()
        ranged, posed = ((pd.to_datetime(stamps) - midnight).dt.total_seconds().to_numpy() for stamps in (ranges[0], poses.time))
        time = np.arange(max(ranged[0], posed[0]), min(ranged[-1], posed[-1]), 0.1)
        rows = np.searchsorted(ranged, time)
        x, y = (np.interp(ranged[rows], posed, axis) for axis in (poses.x, poses.y))
        runs.append(table(episode, time - time[0], ranges.iloc[rows, 1:25].to_numpy(), x=x, y=y))
    return pd.concat(runs)


def plaza_mower(source: Path) -> pd.DataFrame:
    recording = loadmat(source / "matlab/data/Plaza1.mat")
    return mean_ranges(pd.DataFrame(recording["TD"], columns=["t", "sender", "beacon", "metres"]), recording["GT"], 1)


def rti_basement(source: Path) -> pd.DataFrame:
    """The walker passes one marked spot every 8 s, from 56 s on. A reading of 127 is a lost packet."""
    walks = []
    spots = np.loadtxt(source / "basement/pivot_coords_basement_m.txt")
    for walk in (1, 2):
        rows = np.loadtxt(source / f"basement/basement_listenx_out_{walk}.txt")
        route = spots[np.loadtxt(source / f"basement/path_basement_{walk}_f.txt", dtype=int)]
        passed, time = 56 + 8 * np.arange(len(route)), rows[:, -1] / 1000
        walking = (time >= passed[0]) & (time <= passed[-1])
        time, signal = time[walking], rows[walking, :-1]
        x, y = (np.interp(time, passed, axis) for axis in route.T)
        walks.append(table(walk - 1, time, np.where(signal == 127, np.nan, signal), x=x, y=y))
    return pd.concat(walks)


def rat(folder: Path, start: float, end: float, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the times of bins, the counts of each neuron with at least 20 spikes, and the light's pixel."""
    edges = np.arange(start, end, step)
    tetrodes = loadmat(folder / "spikes.mat", squeeze_me=True, struct_as_record=False)["spikes"]
    neurons = [neuron for tetrode in tetrodes for neuron in np.ravel(tetrode) if hasattr(neuron, "time")]
    counts = np.array([np.histogram(neuron.time, edges)[0] for neuron in neurons]).T
    body = (folder / "trajectory.videoPositionTracking").read_bytes().partition(b"<End settings>\n")[2]
    seen = np.frombuffer(body, [("ticks", "<u4"), ("pixel", "<u2", 4)])
    middles = edges[:-1] + step / 2
    place = np.array([np.interp(middles, seen["ticks"] / 30000, seen["pixel"][:, axis]) for axis in (0, 1)])
    return edges[:-1] - start, counts[:, counts.sum(0) >= 20], place.T


def rat_linear(source: Path) -> pd.DataFrame:
    time, counts, place = rat(source / "linear-track", 4440, 5350, 0.25)
    place -= place.mean(0)
    return table(0, time, counts, s=place @ np.linalg.svd(place, full_matrices=False)[2][0])


def rat_wmaze(source: Path) -> pd.DataFrame:
    time, counts, place = rat(source / "w-maze", 125, 1150, 0.3)
    return table(0, time, counts, x=place[:, 0], y=place[:, 1])


def grey_frames(video: Path, width: int, height: int) -> np.ndarray:
    """Decodes a video, or the images that a printf pattern names."""
    command = ["ffmpeg", "-v", "error", "-i", str(video), "-vf", f"scale={width}:{height}:flags=area", "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    return np.frombuffer(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout, np.uint8).reshape(-1, height, width)


def visp_target(source: Path) -> pd.DataFrame:
    """The truth is the centroid of the target's big white dot, followed from frame to frame at full size."""
    images = source / "mire-2/image.%04d.png"
    centres = [(213.0, 160.0)]  # a row and a column within the dot at the start
    for frame in grey_frames(images, 384, 288):
        blobs, _ = ndimage.label(frame > 128)
        row, column = centres[-1]
        centres.append(ndimage.center_of_mass(blobs == blobs[round(row), round(column)]))
    y, x = np.transpose(centres[1:])
    return table(0, np.arange(len(x)) / 25, grey_frames(images, 40, 30).reshape(len(x), -1), x=x, y=y)


def lerobot_arms(source: Path) -> pd.DataFrame:
    takes = []
    for episode, path in enumerate(sorted(source.glob("data/*/*.parquet"))):
        rows = pd.read_parquet(path)
        frames = grey_frames(source / f"videos/chunk-000/observation.images.cam_high/{path.stem}.mp4", 40, 30)
        joints = {f"j{j}": angles for j, angles in enumerate(np.transpose(rows["observation.state"].tolist()))}
        takes.append(table(episode, rows.timestamp.to_numpy(float), frames.reshape(len(rows), -1), **joints))
    return pd.concat(takes)


def mouse_heading(source: Path) -> pd.DataFrame:
    """Each neuron's spikes in 30 of the published bins of 10 ms, and the cosine and sine of the mean heading."""
    recording = loadmat(source / "dataHD.mat")
    whole = len(recording["Qrun"]) // 30
    spikes, heading = (recording[name][: 30 * whole].reshape(whole, 30, -1) for name in ("Qrun", "angRun"))
    time = heading[:, 0, 0] - heading[0, 0, 0]
    angle = np.angle(np.exp(1j * heading[:, :, 1]).sum(1))
    return table(episodes(time, 3), time, spikes.sum(1), x=np.cos(angle), y=np.sin(angle))


def uwb_labyrinth(source: Path) -> pd.DataFrame:
    """A step is one round of the four beacons."""
    lines = [line.split() for line in (source / "datasets/Indoor UWB/Data_Indoor_UWB.txt").read_text().splitlines()]
    ranges, path = (np.array([line[1:] for line in lines if line[0] == kind], float) for kind in ("range2", "gt2"))
    return mean_ranges(pd.DataFrame({"t": ranges[:, 0], "metres": ranges[:, 1], "beacon": ranges[:, 5]}), path, 0.512)


def uwb_outdoor(source: Path) -> pd.DataFrame:
    folder = source / "Dynamic_measurements/LOS/Trajectory_A/Case_1"
    rows = pd.concat(pd.read_csv(path) for path in sorted(folder.glob("A*.csv")))
    ranges = pd.DataFrame({"t": rows["field.stamp"] / 1e9, "metres": rows["field.distanceFromTag"], "beacon": rows["field.id"]})
    path = pd.read_csv(folder / "trajectory.csv")
    return mean_ranges(ranges, np.column_stack([path.timestamp / 1e9, path.x, path.y]), 0.2)


def laser_woods(source: Path) -> pd.DataFrame:
    """Every fifth scan's range to each tube. A range of 0 is a tube that was not seen."""
    recording = loadmat(source / "SER_A3_Final/dataset2.mat", squeeze_me=True)
    time, ranges, x, y, tracked = (recording[name][::5] for name in ("t", "r", "x_true", "y_true", "true_valid"))
    x, y = (np.where(tracked, axis, np.nan) for axis in (x, y))
    return table(0, time, np.where(ranges == 0, np.nan, ranges), x=x, y=y)


CONVERTERS: list[Callable[[Path], pd.DataFrame]] = [
    ble_flat, ble_tracks, uwb_trolley, plaza_mower, rti_basement, rat_linear, rat_wmaze, visp_target, lerobot_arms,
    mouse_heading, uwb_labyrinth, uwb_outdoor, laser_woods,
]

if __name__ == "__main__":
    name, folder, out = sys.argv[1:]
    convert = {converter.__name__: converter for converter in CONVERTERS}[name.replace("-", "_")]
    convert(Path(folder)).to_parquet(out, index=False)
