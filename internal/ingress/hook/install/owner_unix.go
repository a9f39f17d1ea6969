//go:build unix

package install

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner lets root edit a user's file without taking it from them.
func keepOwner(f *os.File, was fs.FileInfo) error {
	if owner, ok := was.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		return f.Chown(int(owner.Uid), int(owner.Gid))
	}
	return nil
}
