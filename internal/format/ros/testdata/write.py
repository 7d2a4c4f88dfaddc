"""Writes the bags in this folder with ROS's own library (Debian's python3-rosbag)."""

import shutil
import struct

import rosbag
from genpy import Time
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float32MultiArray


def image(k):
    """A 3x2 bgr8 image with padded rows, whose pixel i is (red, green, blue) = (k, i, 200)."""
    rows = [b"".join(struct.pack("3B", 200, 3 * y + x, k) for x in range(3)) + b"pad" for y in range(2)]
    return Image(height=2, width=3, encoding="bgr8", step=12, data=b"".join(rows))


def drive(bag, steps):
    for k in steps:
        twist = Twist()
        twist.angular.z = k / 4
        bag.write("/camera", image(k), Time(100 + k))
        bag.write("/cmd_vel", twist, Time(100 + k, 500))
        bag.write("/joint_states", JointState(name=["hip", "knee"], position=[k, -k]), Time(100 + k))


with rosbag.Bag("unsorted-bz2.bag", "w", compression="bz2", chunk_threshold=5000) as bag:
    drive(bag, [2, 3, 0, 1])

# A copy taken while the bag is open is what a crash leaves.
with rosbag.Bag("triples.bag", "w") as bag:
    drive(bag, range(4))
    bag._file.flush()
    shutil.copy("triples.bag", "crashed.bag.active")

with rosbag.Bag("triples.bag", "w", compression="lz4") as bag:
    for k, (before, after) in enumerate([(0, 1), (1, 2), (7, 8)]):
        for topic, message in [("Y0", image(before)), ("U0", Float32MultiArray(data=[k, 5])),
                               ("Y1", image(after)), ("X0", Float32MultiArray(data=[10 * k]))]:
            bag.write(topic, message, Time(100 + k))
    bag.write("Y0", image(9), Time(200))
