package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A placeholder stands where a protected path is absent, since only what is there can be mounted.
type placeholder struct {
	folder bool
	text   string // of the file, or of the folder's .gitignore
}

var emptyFolder = placeholder{folder: true} // which Git does not list

// ignoresItself is a folder's .gitignore. `git stash -u` and `git clean -d` remove an empty folder, and fail if they
// cannot, but they pass over one that has an ignored file.
const ignoresItself = "# A placeholder of `writ exec`.\n/.gitignore\n"

// A placeholder is known by this time of modification, also after a crash. Once somebody edits it, it is theirs.
var placeholderTime = time.Unix(1_000_000_007, 0)

func isPlaceholder(info fs.FileInfo) bool { return info.ModTime().Equal(placeholderTime) }

// placeholders are those that one sandbox relies on. It has a shared lock on each, since to remove one would also
// take its mount from every other sandbox.
type placeholders struct{ held []*os.File }

func (p *placeholders) ensure(path string, kind placeholder) error {
	for range 100 {
		if err := kind.create(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err := os.Lstat(path)
		if err == nil && !isPlaceholder(info) || err == nil && p.hold(path) {
			return nil
		}
		time.Sleep(5 * time.Millisecond) // another sandbox is removing it
	}
	return errors.New("another program keeps it locked")
}

func (p *placeholders) hold(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	if errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) || !stillThere(f) {
		_ = f.Close() // it was only read
		return false
	}
	p.held = append(p.held, f)
	return true
}

// create makes a folder under another name first, so that no other sandbox takes it for the user's.
func (kind placeholder) create(path string) error {
	if exists(path) {
		return fs.ErrExist
	} else if !kind.folder {
		if err := createFile(path, kind.text); err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, placeholderTime)
	}
	fresh := asideName(path)
	err := os.Mkdir(fresh, 0o750)
	if err == nil && kind.text != "" {
		err = createFile(filepath.Join(fresh, ".gitignore"), kind.text)
	}
	if err == nil {
		err = cmp.Or(os.Chtimes(fresh, time.Time{}, placeholderTime), os.Rename(fresh, path))
	}
	if err != nil {
		_ = removePlaceholder(fresh) // it may not have been made
	}
	return err
}

// removePlaceholder leaves all that somebody else has put in it.
func removePlaceholder(path string) error {
	removeIgnoreFile(path)
	return os.Remove(path)
}

func removeIgnoreFile(folder string) {
	if file := filepath.Join(folder, ".gitignore"); hasText(file, []byte(ignoresItself)) {
		_ = os.Remove(file) // it ignores only itself
	}
}

func stillThere(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && isPlaceholder(info) && isAtItsPath(f)
}

// release removes those that no other sandbox holds. One that stays does no harm, and the next run takes it up.
func (p *placeholders) release() {
	for _, f := range p.held {
		switch {
		case syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil:
		case stillThere(f): // under its own name, it would seem edited to a sandbox that starts meanwhile
			if aside, err := moveAside(f.Name()); err == nil && removePlaceholder(aside) != nil {
				_ = os.Rename(aside, f.Name())
			}
		case isAtItsPath(f):
			removeIgnoreFile(f.Name())
		}
		_ = f.Close()
	}
	p.held = nil
}
