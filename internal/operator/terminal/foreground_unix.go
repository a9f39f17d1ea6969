//go:build unix

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground is false for a job that a shell has put in the background, which a read of the terminal would suspend.
func inForeground() bool {
	reader, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	own, ownErr := unix.Getpgid(0)
	return err != nil || ownErr != nil || reader == own // a terminal that does not control the process suspends nothing
}
