package msg

import (
	"strings"
	"sync"
)

// builtin holds the fields of the common ROS 2 types, for SQLite bags from
// before ROS 2 Iron, which carry no definitions, and of ROS 1's time and duration.
var builtin = sync.OnceValue(func() map[string][]string {
	types := map[string][]string{"std_msgs/Empty": nil}
	for line := range strings.Lines(strings.TrimSpace(builtinTypes)) {
		name, fields, _ := strings.Cut(strings.TrimSpace(line), ": ")
		types[name] = strings.Split(fields, ", ")
	}
	for _, name := range strings.Fields("Bool Byte Char String Float32 Float64 Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64") {
		types["std_msgs/"+name] = []string{strings.ToLower(name) + " data"}
		types["std_msgs/"+name+"MultiArray"] = []string{"MultiArrayLayout layout", strings.ToLower(name) + "[] data"}
	}
	for _, name := range strings.Fields("Accel Point Pose Quaternion Twist Wrench") {
		types["geometry_msgs/"+name+"Stamped"] = []string{"Header header", name + " " + strings.ToLower(name)}
	}
	for _, name := range strings.Fields("Accel Pose Twist") {
		types["geometry_msgs/"+name+"WithCovariance"] = []string{name + " " + strings.ToLower(name), "float64[36] covariance"}
		types["geometry_msgs/"+name+"WithCovarianceStamped"] = []string{"Header header", name + "WithCovariance " + strings.ToLower(name)}
	}
	return types
})

const builtinTypes = `
time: uint32 sec, uint32 nanosec
duration: int32 sec, int32 nanosec
builtin_interfaces/Time: int32 sec, uint32 nanosec
builtin_interfaces/Duration: int32 sec, uint32 nanosec
std_msgs/Header: builtin_interfaces/Time stamp, string frame_id
std_msgs/MultiArrayDimension: string label, uint32 size, uint32 stride
std_msgs/MultiArrayLayout: MultiArrayDimension[] dim, uint32 data_offset
geometry_msgs/Vector3: float64 x, float64 y, float64 z
geometry_msgs/Vector3Stamped: Header header, Vector3 vector
geometry_msgs/Point: float64 x, float64 y, float64 z
geometry_msgs/Quaternion: float64 x, float64 y, float64 z, float64 w
geometry_msgs/Pose: Point position, Quaternion orientation
geometry_msgs/Pose2D: float64 x, float64 y, float64 theta
geometry_msgs/Twist: Vector3 linear, Vector3 angular
geometry_msgs/Accel: Vector3 linear, Vector3 angular
geometry_msgs/Wrench: Vector3 force, Vector3 torque
geometry_msgs/Transform: Vector3 translation, Quaternion rotation
geometry_msgs/TransformStamped: Header header, string child_frame_id, Transform transform
tf2_msgs/TFMessage: geometry_msgs/TransformStamped[] transforms
nav_msgs/Odometry: Header header, string child_frame_id, geometry_msgs/PoseWithCovariance pose, geometry_msgs/TwistWithCovariance twist
sensor_msgs/Image: Header header, uint32 height, uint32 width, string encoding, uint8 is_bigendian, uint32 step, uint8[] data
sensor_msgs/CompressedImage: Header header, string format, uint8[] data
sensor_msgs/LaserScan: Header header, float32 angle_min, float32 angle_max, float32 angle_increment, float32 time_increment, float32 scan_time, float32 range_min, float32 range_max, float32[] ranges, float32[] intensities
sensor_msgs/JointState: Header header, string[] name, float64[] position, float64[] velocity, float64[] effort
sensor_msgs/Joy: Header header, float32[] axes, int32[] buttons
sensor_msgs/Imu: Header header, geometry_msgs/Quaternion orientation, float64[9] orientation_covariance, geometry_msgs/Vector3 angular_velocity, float64[9] angular_velocity_covariance, geometry_msgs/Vector3 linear_acceleration, float64[9] linear_acceleration_covariance
trajectory_msgs/JointTrajectoryPoint: float64[] positions, float64[] velocities, float64[] accelerations, float64[] effort, builtin_interfaces/Duration time_from_start
trajectory_msgs/JointTrajectory: Header header, string[] joint_names, JointTrajectoryPoint[] points
control_msgs/JointJog: Header header, string[] joint_names, float64[] displacements, float64[] velocities, float64 duration
ackermann_msgs/AckermannDrive: float32 steering_angle, float32 steering_angle_velocity, float32 speed, float32 acceleration, float32 jerk
ackermann_msgs/AckermannDriveStamped: Header header, AckermannDrive drive
`
