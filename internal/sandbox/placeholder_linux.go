package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A placeholder stands where a protected path is absent, since only what is there can be mounted.
type placeholder struct {
	folder bool
	text   string
}

var emptyFolder = placeholder{folder: true} // which Git does not list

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

func (kind placeholder) create(path string) (err error) {
	if kind.folder {
		err = os.Mkdir(path, 0o750)
	} else {
		err = createFile(path, kind.text)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, placeholderTime)
}

func stillThere(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && isPlaceholder(info) && isAtItsPath(f)
}

// release removes those that no other sandbox holds. One that stays does no harm, and the next run takes it up.
func (p *placeholders) release() {
	for _, f := range p.held {
		if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && stillThere(f) {
			_ = os.Remove(f.Name())
		}
		_ = f.Close()
	}
	p.held = nil
}
