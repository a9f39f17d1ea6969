package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// `git init` must write a configuration, and Git outside must never find one that the command wrote. So an absent .git
// becomes a folder with nothing but pendingFolder in it, which Git outside passes over. Inside, that folder is mounted
// in its place. The last sandbox to end disarms what is in there, and moves it to .git.
//
// The first process does all this, since it reaches no more files than the command, and can finish if Writ is killed.
const pendingFolder = "writ-pending"

// A newRepository is the .git of a writable folder that has none.
type newRepository struct {
	Path  string
	Views []string // the places where that is shown writable
}

// hasNoRepository also holds for a .git that another sandbox has made, or that a crash has left.
func hasNoRepository(dotGit string) bool {
	entries, err := os.ReadDir(dotGit)
	other := func(e fs.DirEntry) bool { return e.Name() != pendingFolder || !e.IsDir() }
	return !isLink(dotGit) && (errors.Is(err, fs.ErrNotExist) || err == nil && !slices.ContainsFunc(entries, other))
}

func (l *layout) protectAbsentRepository(root string) error {
	switch dotGit := filepath.Join(root, ".git"); {
	case isGitDir(root): // Git would prefer a .git in it
		return l.protect(dotGit, emptyFolder)
	case isDir(root) && hasNoRepository(dotGit) && !slices.Contains(l.absent, dotGit):
		l.absent = append(l.absent, dotGit)
	}
	return nil
}

func (l *layout) newRepositories() (all []newRepository) {
	for _, dotGit := range l.absent {
		r := newRepository{Path: dotGit}
		for _, m := range l.writableViews(dotGit) {
			r.Views = append(r.Views, m.target)
		}
		if slices.Contains(r.Views, dotGit) {
			all = append(all, r)
		}
	}
	return all
}

func (r newRepository) pending() string { return filepath.Join(r.Path, pendingFolder) }

// enter makes the mounts, on the thread that has the command's mount namespace. If it returns a lock, the caller passes
// that to [newRepository.leave], even after an error. It returns neither if the command could make no .git either.
func (r newRepository) enter() (lock *os.File, err error) {
	lock, err = r.lock()
	if (errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)) && !exists(r.Path) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("protect %s: %w", r.Path, err)
	}
	if !hasNoRepository(r.Path) {
		return nil, errors.Join(fmt.Errorf("%s was made while the sandbox was built: try again", r.Path), lock.Close())
	}
	_ = os.Mkdir(r.pending(), 0o777) //nolint:gosec // as Git's own; it may be there, and else cannot be opened
	// It is mounted by its descriptor, since the first mount covers the folder that it is in.
	pending, err := os.OpenFile(r.pending(), unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return lock, err
	}
	defer pending.Close()
	for _, view := range r.Views {
		if err := unix.Mount(fmt.Sprintf("/proc/self/fd/%d", pending.Fd()), view, "", unix.MS_BIND, ""); err != nil {
			return lock, fmt.Errorf("protect %s: %w", view, err)
		}
	}
	return lock, nil
}

// lock makes .git, and takes the shared lock that each sandbox has on it.
func (r newRepository) lock() (*os.File, error) {
	for range 1000 {
		if err := os.Mkdir(r.Path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) { //nolint:gosec // as Git's own
			return nil, err
		}
		f, err := os.OpenFile(r.Path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err == nil && unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil && isAtItsPath(f) {
			return f, nil
		}
		closeAll(f)
		time.Sleep(5 * time.Millisecond) // another sandbox is leaving
	}
	return nil, errors.New("another program keeps it locked")
}

// leave is called once nothing else runs. It returns what it has moved aside.
func (r newRepository) leave(lock *os.File) (changes []Change) {
	defer lock.Close()
	var other sync.WaitGroup
	other.Go(func() { // only on another thread is .git the folder that the outside sees
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && isAtItsPath(lock) {
			changes = r.publish()
		}
	})
	other.Wait()
	return changes
}

// publish moves the repository to .git, or beside that if it is not safe or the user has made one meanwhile.
func (r newRepository) publish() []Change {
	if err := os.Remove(r.pending()); err == nil || errors.Is(err, fs.ErrNotExist) {
		if hasNoRepository(r.Path) {
			_ = os.Remove(r.Path) // the next run takes up one that stays
		}
		return nil
	}
	changes, err := disarm(r.pending(), r.Path)
	aside := asideName(r.Path)
	if err := os.Rename(r.pending(), aside); err != nil {
		return []Change{{r.pending(), "it is the new repository, which could not be moved: " + err.Error()}}
	}
	if err == nil {
		err = unix.Rename(aside, r.Path) // which replaces only an empty folder
	}
	if err != nil {
		return []Change{{aside, "it is the new repository, which could not safely become .git: " + err.Error()}}
	}
	return changes
}
