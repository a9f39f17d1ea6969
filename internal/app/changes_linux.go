package app

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A changeQueue hears of a change to a file before the call that makes it returns. A nil one watches nothing.
type changeQueue struct{ fd int }

func newChangeQueue() *changeQueue {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &changeQueue{fd}
}

// On others, such as NFS or a folder that is shared with a virtual machine, the kernel does not see every change.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
}

// watch reports whether each change to a file, or to a folder's entries, will be heard of from now on.
func (q *changeQueue) watch(path string) bool {
	var system unix.Statfs_t
	if q == nil || unix.Statfs(path, &system) != nil ||
		!slices.Contains(localFileSystems, uint32(system.Type)) { //nolint:gosec // these numbers have 32 bits
		return false
	}
	_, err := unix.InotifyAddWatch(q.fd, path,
		unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_DELETE_SELF|unix.IN_MOVE_SELF)
	return err == nil
}

// quiet empties the queue, and reports whether it was empty.
func (q *changeQueue) quiet() bool {
	var events [4096]byte
	for empty := true; q != nil; empty = false {
		if _, err := unix.Read(q.fd, events[:]); err != nil {
			return empty && err == unix.EAGAIN
		}
	}
	return false
}

func (q *changeQueue) close() {
	if q != nil {
		_ = unix.Close(q.fd)
	}
}
