"""Steers a simulated camera to a goal image through `diffeolab serve`. Needs NumPy and OpenCV.

The camera first wanders about, and diffeolab learns its commands from that log. To steer your own robot, replace Camera.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 80, 60
STEP = 4  # pixels
MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class Camera:
    """A window that slides over a random landscape, with 5% of noise in each step."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.scene = cv2.resize(self.random.integers(0, 256, (100, 100), np.uint8), (600, 600))
        self.position = np.array([300.0, 300.0])

    def see(self) -> np.ndarray:
        return cv2.getRectSubPix(self.scene, (WIDTH, HEIGHT), tuple(self.position))

    def do(self, command: str) -> None:
        self.position += STEP * self.random.normal(1, 0.05) * np.array(MOVES[command])


def record(camera: Camera, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    rows = ["image,command"]
    for k, command in enumerate(camera.random.choice(list(MOVES), 120)):
        cv2.imwrite(str(folder / f"{k}.png"), camera.see())
        rows.append(f"{k}.png,{command}")
        camera.do(command)
    (folder / "log.csv").write_text("\n".join(rows))


def inline(image: np.ndarray) -> dict[str, int | str]:
    return {"width": WIDTH, "height": HEIGHT, "pixels": base64.b64encode(image.tobytes()).decode()}


def ask(server: subprocess.Popen[str], **request: object) -> dict:
    assert server.stdin and server.stdout
    print(json.dumps(request), file=server.stdin, flush=True)
    reply = json.loads(server.stdout.readline())
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


def steer(server: subprocess.Popen[str], camera: Camera, goal: np.ndarray) -> None:
    ask(server, op="observe", image=inline(camera.see()))
    for _ in range(100):
        plan = ask(server, op="plan", goal=inline(goal))
        if not plan["reachable"]:
            sys.exit(plan["reason"])
        if not plan["commands"]:
            return
        command = plan["commands"][0]
        camera.do(command)
        seen = ask(server, op="observe", image=inline(camera.see()), command=command)
        print(command, "(alarm)" if seen["alarm"] else "")


def main() -> None:
    record(Camera(seed=1), Path("wander"))
    subprocess.run(["diffeolab", "learn", "wander"], check=True)

    camera = Camera(seed=2)  # in a landscape that the model has not seen
    goal, wanted = camera.see(), camera.position.copy()
    camera.position += (37, -22)
    command = ["diffeolab", "serve", "results/learn-wander"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        steer(server, camera, goal)
    print(f"Stopped {np.abs(camera.position - wanted).max() / STEP:.1f} steps from the goal.")


if __name__ == "__main__":
    main()
