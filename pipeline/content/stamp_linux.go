package content

import (
	"io/fs"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func stampOf(info fs.FileInfo) Stamp {
	s := info.Sys().(*syscall.Stat_t)
	return Stamp{Size: s.Size, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), Device: s.Dev, Inode: s.Ino, Links: uint64(s.Nlink)}
}

// keepsChangeTimes reports whether path is on a local file system that is known
// to record every change. FAT, FUSE and network disks may not.
func keepsChangeTimes(path string) bool {
	const zfs = 0x2fc12fc1
	var s unix.Statfs_t
	known := []uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}
	return unix.Statfs(path, &s) == nil && slices.Contains(known, uint32(s.Type))
}
