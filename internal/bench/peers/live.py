"""What a researcher would write instead of diffeolab serve, on OpenCV. It takes the same requests, with inline pixels.

    live.py MODEL

observe measures the flow since the last frame with DIS, and compares it with the command's map. predict repeats that
flow with cv2.remap. plan matches SIFT features, and solves for the net number of each command; its reply has the
seconds spent on the features, without the solving. Each axis of MODEL must have two commands, named AXIS-SOMETHING.
"""

import base64
import json
import sys
import time

import cv2
import numpy as np
from evaluate import read_fields, remap

LEAST_INLIERS = 5  # from fewer, a plan is only a guess
LEAST_PAIRS = 3


def decode(sent: dict) -> np.ndarray:
    return np.frombuffer(base64.b64decode(sent["pixels"]), np.uint8).reshape(sent["height"], sent["width"], -1)


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2] == 3 else image


class Peer:
    def __init__(self, model: str) -> None:
        self.fields = read_fields(model)
        height, width = next(iter(self.fields.values()))[1].shape
        self.grid = np.dstack(np.meshgrid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4")))
        self.half = np.array([width, height]) / 2
        self.flow, self.frame = np.zeros_like(self.grid), np.empty(0)
        self.dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self.sift = cv2.SIFT.create(contrastThreshold=0.005)  # the default finds too little in frames this small
        # A quadratic fitted to each map carries points beyond the frame.
        self.quadratics = {
            name: np.linalg.lstsq(self.powers(self.grid[z >= 0.5]), (phi - self.grid)[z >= 0.5], rcond=None)[0]
            for name, (phi, z) in self.fields.items()
        }
        names = sorted(self.fields)
        self.axes = list(zip(names[::2], names[1::2]))

    def powers(self, points: np.ndarray) -> np.ndarray:
        x, y = np.clip(points / self.half - 1, -2, 2).T
        return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])

    def observe(self, request: dict) -> dict:
        before, self.frame = self.frame, decode(request["image"])
        if not request.get("command"):
            return {}
        self.flow = self.dis.calc(grey(self.frame), grey(before), None)
        phi, z = self.fields[request["command"]]
        squares = np.square(cv2.absdiff(remap(before, phi), self.frame), dtype="f4").reshape(z.size, -1)
        expected = ((phi - self.grid) * z[..., None]).ravel()
        size = expected @ self.flow.ravel() / (expected @ expected)
        return {"residual": float(np.sqrt((z.ravel() @ squares).mean() / z.sum())) / 255, "alarm": bool(abs(size - 1) > 0.25)}

    def predict(self, request: dict) -> dict:
        image = self.frame
        for _ in request["commands"]:
            image = remap(image, self.grid + self.flow)
        return {"image": {"width": image.shape[1], "height": image.shape[0], "pixels": base64.b64encode(image.tobytes()).decode()}}

    def match(self, goal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns points of the goal, and where the last frame shows them."""
        (there, wanted), (here, found) = (self.sift.detectAndCompute(grey(im), None) for im in (goal, self.frame))
        pairs = cv2.BFMatcher().knnMatch(wanted, found, k=2) if min(len(there), len(here)) >= 2 else []
        points = np.array([(there[a.queryIdx].pt, here[a.trainIdx].pt) for a, b in pairs if a.distance < 0.8 * b.distance])
        if len(points) < LEAST_PAIRS:
            return np.empty(0), np.empty(0)
        _, inliers = cv2.estimateAffinePartial2D(points[:, 0].copy(), points[:, 1].copy(), ransacReprojThreshold=4)
        points = points[inliers.ravel() > 0]
        return points[:, 0], points[:, 1]

    def commands(self, counts: np.ndarray) -> list[str]:
        """Shifts come first, since a roll changes their directions."""
        runs = [[axis[int(n > 0)]] * abs(int(n)) for axis, n in zip(self.axes, counts)]
        return [name for run in sorted(runs, key=lambda run: "roll" in str(run) or "zoom" in str(run)) for name in run]

    def trace(self, points: np.ndarray, counts: np.ndarray) -> np.ndarray:
        for name in reversed(self.commands(counts)):
            points = points + self.powers(points) @ self.quadratics[name]
        return points.ravel()

    def plan(self, request: dict) -> dict:
        began = time.perf_counter()
        pixels, sources = self.match(decode(request["goal"]))
        seconds = time.perf_counter() - began
        if len(pixels) < LEAST_PAIRS:
            return {"reachable": False, "seconds": seconds}
        counts = np.zeros(len(self.axes))
        for _ in range(12):  # Gauss-Newton steps, rounded, and short enough for a roll to stay nearly linear
            traced = self.trace(pixels, counts)
            slopes = np.column_stack([self.trace(pixels, counts + unit) - traced for unit in np.eye(len(counts))])
            change = np.clip(np.linalg.lstsq(slopes, sources.ravel() - traced, rcond=None)[0], -4, 4).round()
            if not change.any():
                break
            counts += change
        reachable = len(pixels) >= LEAST_INLIERS
        return {"reachable": reachable, "commands" if reachable else "guess": self.commands(counts), "seconds": seconds}


def main(model: str) -> None:
    peer = Peer(model)
    answers = {"observe": peer.observe, "predict": peer.predict, "plan": peer.plan, "reset": lambda _: {}}
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(answers[request["op"]](request)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
