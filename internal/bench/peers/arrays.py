"""Copies a folder with log.csv as a compressed .npz file, or as a folder of .npy files.

    arrays.py FOLDER OUT
"""

import csv
import os
import sys

import cv2
import numpy as np

folder, out = sys.argv[1:]
with open(os.path.join(folder, "log.csv"), newline="") as file:
    rows = list(csv.DictReader(file))
images = np.stack([cv2.cvtColor(cv2.imread(os.path.join(folder, row["image"])), cv2.COLOR_BGR2RGB) for row in rows])
actions = np.array([row["command"] for row in rows])
if out.endswith(".npz"):
    np.savez_compressed(out, images=images, actions=actions)
else:
    os.mkdir(out)
    np.save(os.path.join(out, "images.npy"), images)
    np.save(os.path.join(out, "actions.npy"), actions)
