//go:build unix && !aix && !solaris

package oauth

import (
	"errors"
	"os"
	"syscall"
)

// lockFolder keeps other processes from saving a token between this one's look at the file and its own write. Where the
// file system has no locks, that short gap stays open.
func lockFolder(path string) (unlock func()) {
	folder, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for {
		if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return func() { _ = folder.Close() }
		}
	}
}
