package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// `git init` must write a configuration, and Git outside must never find one that the command wrote. So an absent .git
// becomes a link that cannot be replaced. Outside it leads nowhere, and programs take it for absent. Inside it leads to
// where `git init` can make a repository, which is stored in pendingFolder. The last sandbox to end disarms that
// repository, and moves it to .git.
//
// The first process does all this, since it reaches no more files than the command, and can finish if Writ is killed.
const (
	pendingFolder = ".git.writ"
	pendingMounts = ownFolder + "/git"
	pendingNote   = "# `writ exec` keeps a new repository here. The next run in this folder to end moves it to .git.\n*\n"
)

// A newRepository is named by the writable folder that has no .git.
type newRepository string

func (r newRepository) link() string   { return filepath.Join(string(r), ".git") }
func (r newRepository) folder() string { return filepath.Join(string(r), pendingFolder) }

// target is where the link leads. Its folder is [newRepository.folder], mounted.
func (r newRepository) target() string {
	sum := sha256.Sum256([]byte(r))
	return fmt.Sprintf("%s/%x/repository", pendingMounts, sum[:8])
}

func isPendingLink(path string) bool {
	text, _ := os.Readlink(path)
	return strings.HasPrefix(text, pendingMounts+"/")
}

// protectAbsentRepository falls back on a read-only folder, in which `git init` fails, where no link can be made.
func (l *layout) protectAbsentRepository(root string) error {
	link := newRepository(root).link()
	if !isDir(root) || isGitDir(root) || exists(link) && !isPendingLink(link) {
		return nil
	}
	if probe := asideName(link); os.Symlink(pendingMounts, probe) != nil || os.Remove(probe) != nil {
		return l.protect(link, emptyFolder)
	}
	l.pins, l.absent = append(l.pins, link), append(l.absent, newRepository(root))
	return nil
}

// newRepositories leaves out those whose folder has turned out to be read-only.
func (l *layout) newRepositories() []newRepository {
	pins := l.pinMounts()
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(l.absent))), func(r newRepository) bool {
		return !slices.ContainsFunc(pins, func(m mount) bool { return m.target == r.link() })
	})
}

// enter makes the link and the mounts, on the thread that has the command's mount namespace. The caller pins the link
// in each of the places where it is shown, and passes the lock to [newRepository.leave] even after an error.
func (r newRepository) enter(pins []string) (lock *os.File, err error) {
	if lock, err = r.lock(); err != nil {
		return nil, fmt.Errorf("%s cannot be used (%w): move it away, or run `git init` there first", r.folder(), err)
	}
	leadsHere := func(link string) bool {
		text, _ := os.Readlink(link)
		return text == r.target()
	}
	if isPendingLink(r.link()) && !leadsHere(r.link()) { // the folder was moved after a crash
		_ = os.Remove(r.link())
	}
	if err := os.Symlink(r.target(), r.link()); !leadsHere(r.link()) {
		return lock, fmt.Errorf("%s was made while the sandbox was built (%w): try again", r.link(), errors.Unwrap(err))
	}
	_ = createFile(filepath.Join(r.folder(), ".gitignore"), pendingNote) // for a repository above; it may be there
	err = unix.Mount(r.folder(), filepath.Dir(r.target()), "", unix.MS_BIND, "")
	for _, link := range pins {
		if err == nil && leadsHere(link) {
			err = hide(newRepository(filepath.Dir(link)).folder())
		}
	}
	return lock, os.NewSyscallError("mount "+r.folder(), err)
}

// hide keeps what is in a folder from `git add` and `git clean`.
func hide(folder string) error {
	if err := unix.Mount("tmpfs", folder, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	return errors.Join(createFile(filepath.Join(folder, ".gitignore"), ignoredFolder.text),
		unix.Mount("", folder, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
}

// lock makes the folder, and takes the shared lock that each sandbox has on it.
func (r newRepository) lock() (*os.File, error) {
	for range 1000 {
		if err := os.Mkdir(r.folder(), 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, errors.Unwrap(err)
		}
		f, err := os.OpenFile(r.folder(), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Unwrap(err)
		} else if err == nil && unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil && isAtItsPath(f) {
			return f, nil
		}
		closeAll(f)
		time.Sleep(5 * time.Millisecond) // another sandbox is leaving
	}
	return nil, errors.New("another program keeps it locked")
}

// leave is called on the same thread once nothing else runs. It returns what it has moved aside.
func (r newRepository) leave(lock *os.File) (changes []Change) {
	defer lock.Close()
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return nil
	}
	changes, unsafe := disarm(r.target(), r.link())
	var other sync.WaitGroup
	other.Go(func() { // only on another thread are the link and the folder no mount points
		if exists(r.folder()) && !isAtItsPath(lock) { // it was removed from outside, and is now another sandbox's
			changes = nil
			return
		} else if isPendingLink(r.link()) {
			_ = os.Remove(r.link()) // if it stays, the repository goes beside it
		}
		changes = r.publish(changes, unsafe)
		_ = os.Remove(filepath.Join(r.folder(), ".gitignore"))
		_ = os.Remove(r.folder()) // unless the command has left more in it
	})
	other.Wait()
	return changes
}

// publish moves the repository to .git, or beside that if it is not safe or the name is taken.
func (r newRepository) publish(changes []Change, unsafe error) []Change {
	pending := filepath.Join(r.folder(), filepath.Base(r.target()))
	if !exists(pending) {
		return nil
	} else if unsafe == nil {
		if unsafe = os.Rename(pending, r.link()); unsafe == nil { // it replaces no file, and no folder
			return changes
		}
	}
	if aside := asideName(r.link()); os.Rename(pending, aside) == nil {
		pending = aside
	}
	return []Change{{pending, "it is the new repository, which could not safely become .git: " + unsafe.Error()}}
}
