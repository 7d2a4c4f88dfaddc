#!/usr/bin/env bash
# Brings the public recordings that the experiments real-data and fresh-data read into recordings/.
# It needs git, ffmpeg, and a Python with NumPy, SciPy, pandas and pyarrow in $DIFFEOLAB_PYTHON or on the PATH.
# What is already there is kept. docs/real-data.md credits each source.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p recordings/series
cd recordings
work=$(mktemp -d .fetch-XXXXXX)
trap 'rm -rf "$work"' EXIT

# checkout REPOSITORY COMMIT PATTERN... puts the matching files of that commit in $work/source.
checkout() {
	echo "fetching $1"
	rm -rf "$work/source"
	git init --quiet "$work/source"
	git -C "$work/source" remote add origin "https://github.com/$1.git"
	git -C "$work/source" sparse-checkout set --no-cone "${@:3}"
	git -C "$work/source" fetch --quiet --depth 1 --filter=blob:none origin "$2"
	git -C "$work/source" checkout --quiet FETCH_HEAD
	rm -rf "$work/source/.git"
}

# folder NAME FOLDER REPOSITORY COMMIT PATTERN... keeps one folder of a source as it is published.
folder() {
	[[ ! -e $1 ]] || return 0
	checkout "${@:3}"
	mv "$work/source${2:+/$2}" "$1"
}

# series NAME REPOSITORY COMMIT PATTERN... converts a source with series.py.
series() {
	[[ ! -e series/$1 ]] || return 0
	checkout "${@:2}"
	mkdir "$work/$1"
	"${DIFFEOLAB_PYTHON:-python3}" "$here/series.py" "$1" "$work/source" "$work/$1/data.parquet"
	mv "$work/$1" series/
}

if [[ ! -e donkey-warehouse ]]; then
	checkout autorope/donkeycar cde8bbe9e82d81819eab9bfb3c034b201be57268 /donkeycar/tests/tub/tub.tar.gz
	tar -xzf "$work/source/donkeycar/tests/tub/tub.tar.gz" -C "$work/source"
	mv "$(dirname "$(find "$work/source" -name manifest.json)")" donkey-warehouse
fi

if [[ ! -e udacity-simulator ]]; then
	checkout 7Spartan/Track e4bdc49481ebf0f2a1af347f36ca19b6b2cc1472 /driving_log.csv '/IMG/center_*'
	head -n 2000 "$work/source/driving_log.csv" >"$work/rows"
	mv "$work/rows" "$work/source/driving_log.csv"
	mv "$work/source" udacity-simulator
fi

folder lerobot-wrist dataset WangzyNicole/Bimanual-Cloth-Manipulation 4c2af680cb06082c97586d8dbfec5168fb9e7945 \
	/dataset/meta /dataset/data '/dataset/videos/*/*cam0'
folder rover-simulator '' udacity/RoboND-Rover-Project 80b89d4cf435a29d866ed7247bf0f101b00b0f7e /test_dataset
folder kitti-odometry VisualOdometry/KITTI_sequence_2 niconielsen32/ComputerVision 37b279fa44e28fe3ea859bc8f14f5353a6b93e54 \
	/VisualOdometry/KITTI_sequence_2/{image_l,poses.txt,calib.txt}
folder rc-car data JustinWit/csc3520-autonomous-rc-car 3e7fc5dff137dbe2ac5f1f53f987711386900401 /data
folder laser data/carmen acschaefer/ple cfcb5a7f12a793b616357381a688cfcc26eed347 /data/carmen/freiburg-079-corrected.log.gz

series ble-tracks philotuxo/Position-Annotated-BLE-RSSI-Dataset 77474b69dc7d73fc5b07b74d7b4b65f3235a663e '/trk/*_all_sensors.mbd'
series ble-flat marckolak/ble-rss-fingerprints-calib2021 0a69aaa7006909d3f8f9f3a14fcba9405d404fa5 /calibration/calibration_df.csv
series uwb-trolley LIAS-CUHKSZ/Efficient-Pose-Estimation-via-UWB-measurements cabd39232cb855d3c1160ed16692034f4d41a092 \
	/Planar_Dataset/Dynamic/'*'_{mid,fast}.csv
series plaza-mower gtrll/gpslam 2c56dbac000a41cbadc6e1ff01246b080eef47bc /matlab/data/Plaza1.mat
series rti-basement npatwari/rti 5eeb28b51bf24a338df9de0997fb4ed058ffedf2 /basement
series rat-linear nelpy/example-data 099548c0608ffaa92933c66346c0d96f05a18622 /linear-track
series rat-wmaze nelpy/example-data 099548c0608ffaa92933c66346c0d96f05a18622 /w-maze
series visp-target lagadic/visp-images ca09c52fe0ff9bb0ddd0e5e24c6a635ce0fa8b43 /mire-2
series lerobot-arms YifanTian07/G1-policy-train d1d3bb45f16a99eb3220c88b4f84f6c92d306f88 'episode_00000[12].*' 'episode_000020.*'
series mouse-heading PeyracheLab/Class-Decoding 0d621093f5c7a50285de72aa4e470ce28634a472 /dataHD.mat
series uwb-labyrinth TUC-ProAut/libRSF c86e11af903829bf75fa1752a7959b05459b4c7b '/datasets/Indoor UWB'
series uwb-outdoor cucudasluv/UWB-dataset c12599812e556324eadc763e409ea8f51098dda6 '/Dynamic_measurements/LOS/Trajectory_A/Case_1/'{'A*',trajectory}.csv
series laser-woods Vincentive1232/State-Estimation-for-Robotics c8fb060d4fabfc98b21ebd05e72029d3403af270 /SER_A3_Final/dataset2.mat
