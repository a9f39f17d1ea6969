package sandbox

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Git saves its configuration by a lock file and a rename, both beside the file that a link leads to. So while a
// sandbox runs, a repository's config is a link into this folder, which is read-only inside. A person's `git config`
// then touches nothing that the command can write, and drops no mount.
const (
	shelterFolder = "writ-protected"
	shelterLink   = shelterFolder + "/config"
)

// shelters are those that one sandbox relies on. It has a shared lock on each, and the last to leave undoes it.
type shelters []*os.File

// enter leaves the file where it is if it cannot be moved, as on a file system without an atomic exchange. It is then
// protected as any other. The repository works after each step, also if the next is never taken.
func (s *shelters) enter(gitDir string) {
	config, folder := filepath.Join(gitDir, "config"), filepath.Join(gitDir, shelterFolder)
	inTurn(gitDir, func() {
		_ = os.Mkdir(folder, 0o755) //nolint:gosec // as Git's own; it may be there, and else cannot be opened
		held, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			return
		}
		*s = append(*s, held)
		_ = unix.Flock(int(held.Fd()), unix.LOCK_SH|unix.LOCK_NB) // without it, another's end would end this sandbox
		if info, err := os.Lstat(config); err != nil || !info.Mode().IsRegular() || isPlaceholder(info) {
			return
		}
		inner := filepath.Join(gitDir, shelterLink)
		_ = os.Remove(inner) // nothing leads to it
		if os.Symlink(shelterLink, inner) == nil &&
			unix.Renameat2(unix.AT_FDCWD, inner, unix.AT_FDCWD, config, unix.RENAME_EXCHANGE) != nil {
			_ = os.Remove(inner)
		}
	})
}

// leave puts back each file that no other sandbox relies on. One that stays works, and the next run takes it up.
func (s *shelters) leave() {
	for _, held := range *s {
		inTurn(filepath.Dir(held.Name()), func() {
			if isAtItsPath(held) && resolve(held.Name()) == held.Name() &&
				unix.Flock(int(held.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = dissolve(held.Name())
			}
			_ = unix.Flock(int(held.Fd()), unix.LOCK_UN)
		})
		_ = held.Close()
	}
	*s = nil
}

func dissolve(folder string) error {
	inner, config := filepath.Join(folder, "config"), filepath.Join(filepath.Dir(folder), "config")
	if text, _ := os.Readlink(config); text != shelterLink {
		return os.Remove(folder) // if it is empty
	}
	lock, err := os.OpenFile(inner+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // as Git would
	if err != nil {
		return err
	}
	if err := errors.Join(lock.Close(), os.Rename(inner, config)); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	gone := folder + "-" + rand.Text() // with the lock, so that a Git which has read the link fails, and loses nothing
	return errors.Join(os.Rename(folder, gone), os.Remove(filepath.Join(gone, "config.lock")), os.Remove(gone))
}

// inTurn calls do while no other Writ does so for that folder, or else not at all.
func inTurn(dir string, do func()) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer f.Close()
	for range 100 {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			do()
			return
		} else if !errors.Is(err, unix.EWOULDBLOCK) {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
