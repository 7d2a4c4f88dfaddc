"""Writes opencv.json: random images in ROS's encodings, and the RGB that OpenCV makes of them."""

import base64
import json

import cv2
import numpy as np

WIDTH, HEIGHT = 8, 6
# ROS names a Bayer pattern by its top left pixels, OpenCV by those at (1, 1).
ENCODINGS = {
    "bgr8": (cv2.COLOR_BGR2RGB, (HEIGHT, WIDTH, 3)),
    "rgba8": (cv2.COLOR_RGBA2RGB, (HEIGHT, WIDTH, 4)),
    "bgra8": (cv2.COLOR_BGRA2RGB, (HEIGHT, WIDTH, 4)),
    "bayer_rggb8": (cv2.COLOR_BayerBG2RGB, (HEIGHT, WIDTH)),
    "bayer_bggr8": (cv2.COLOR_BayerRG2RGB, (HEIGHT, WIDTH)),
    "bayer_gbrg8": (cv2.COLOR_BayerGR2RGB, (HEIGHT, WIDTH)),
    "bayer_grbg8": (cv2.COLOR_BayerGB2RGB, (HEIGHT, WIDTH)),
    "yuv422": (cv2.COLOR_YUV2RGB_UYVY, (HEIGHT, WIDTH, 2)),
    "yuv422_yuy2": (cv2.COLOR_YUV2RGB_YUY2, (HEIGHT, WIDTH, 2)),
    "nv12": (cv2.COLOR_YUV2RGB_NV12, (HEIGHT * 3 // 2, WIDTH)),
    "nv21": (cv2.COLOR_YUV2RGB_NV21, (HEIGHT * 3 // 2, WIDTH)),
}

random = np.random.default_rng(1)
cases = []
for encoding, (conversion, shape) in ENCODINGS.items():
    image = random.integers(0, 256, shape, np.uint8)
    padded = np.pad(image.reshape(len(image), -1), ((0, 0), (0, 3)), constant_values=77)
    cases.append({"Encoding": encoding, "Step": padded.shape[1], "Data": base64.b64encode(padded.tobytes()).decode(),
                  "RGB": base64.b64encode(cv2.cvtColor(image, conversion).tobytes()).decode()})
with open("opencv.json", "w") as file:
    json.dump(cases, file, indent=1)
