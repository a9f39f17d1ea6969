package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	watchEvery = 20 * time.Millisecond
	clockGrain = 10 * time.Millisecond // files get their times from a coarser clock
)

// Covers are the paths inside that are watched. Those of the first group are protected by being mount points.
type covers struct {
	ReadOnly, Hidden []string
	Links            []string // which bubblewrap cannot mount
	Pending          []string // each .git over which the first process has mounted a new repository

	GitDirs []string // in which nothing may be planted

	// Git also takes a folder for a repository if it has a HEAD. That name can have no placeholder, which would make
	// `git log HEAD` ambiguous. So the sandbox ends if one of these becomes a bare repository.
	NotBare []string
}

// A watch is kept by the first process, which the command cannot stop and which reaches no file that the command does
// not. The kernel drops a mount when its file is replaced or removed from outside. Nothing tells who wrote what is
// there next, or who has it open. So the sandbox ends, and that file is taken out of force.
type watch struct {
	covers
	began time.Time
	paths []string
	good  map[string]*os.File // what was at each that is not hidden
}

// newWatch needs a thread with a mount namespace that it may change. The watch must be used on that thread.
func newWatch(c covers) (*watch, error) {
	var root unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, "/", 0, 0, &root) != nil || root.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return nil, &UnavailableError{"this kernel cannot tell whether a file is still protected", "use Linux 5.9 or later"}
	}
	for _, link := range c.Links {
		if err := pin(link); err != nil {
			return nil, fmt.Errorf("protect the link %s: %w", link, err)
		}
	}
	w := &watch{covers: c, began: time.Now().Add(-clockGrain), paths: c.Hidden, good: map[string]*os.File{}}
	for _, path := range slices.Concat(c.ReadOnly, c.Links, c.Pending) {
		f, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
		if err != nil {
			return nil, err
		}
		w.paths, w.good[path] = append(w.paths, path), f
	}
	if open := w.uncovered(); len(open) > 0 {
		return nil, fmt.Errorf("%s was replaced while the sandbox was built: try again", open[0])
	}
	return w, nil
}

// pin mounts a link on itself, so that it cannot be replaced.
func pin(link string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, link, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return unix.MoveMount(tree, "", unix.AT_FDCWD, link, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// uncovered returns the paths at which there is something other than their mount. One that is gone does no harm.
func (w *watch) uncovered() (paths []string) {
	for _, path := range w.paths {
		var stat unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat)
		if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

func (w *watch) isBreached() bool {
	return len(w.uncovered()) > 0 || len(w.planted()) > 0 || slices.ContainsFunc(w.NotBare, isGitDir)
}

// planted returns what a quick look finds in the repositories.
func (w *watch) planted() (paths []string) {
	for _, dir := range w.GitDirs {
		paths = slices.Concat(paths, newLinksAtTheTop(dir, w.began), misleadingWorktreeFiles(dir, w.GitDirs))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return w.good[path] != nil })
}

// restore is called once nothing else runs. It returns what it has taken away, and why the sandbox had to end.
func (w *watch) restore() (removed []Change, _ error) {
	var said []string
	for i, path := range w.planted() {
		if i == 0 {
			said = append(said, fmt.Sprintf("%q was made or changed so that it would mislead Git outside", path))
		}
		if isLink(path) {
			continue // it is removed below
		} else if aside, err := moveAside(path); err != nil {
			removed = append(removed, Change{path, "Git acts on it, and it could not be moved aside: " + err.Error()})
		} else if removed = append(removed, movedAside(path, aside)); filepath.Base(path) == "commondir" {
			_ = createFile(path, twoUp) // without it, that work tree only fails
		}
	}
	for _, path := range w.uncovered() {
		text := path + " was replaced from outside, which took its protection away"
		if aside, err := putBack(path, w.good[path]); err != nil {
			text += fmt.Sprintf(". The agent may have written it, and it could not be put back (%v): check it now", err)
		} else if aside != "" {
			text += ". The agent may have written the new one, so that is now " + aside +
				": read it, and move it back if it is yours"
		}
		said = append(said, text)
	}
	for _, dir := range w.GitDirs {
		if !slices.ContainsFunc(w.GitDirs, func(outer string) bool { return isBelow(dir, outer) }) {
			changes, err := removeLinks(dir, w.began)
			if removed = append(removed, changes...); err != nil {
				said = append(said, fmt.Sprintf("%s has a new link that could not be removed (%v): check it now", dir, err))
			}
		}
	}
	for _, dir := range w.NotBare {
		if !isGitDir(dir) {
			continue
		}
		text := dir + " was made a bare repository, whose hooks and configuration Git would use outside"
		if aside, err := moveAside(filepath.Join(dir, "HEAD")); err != nil {
			text += fmt.Sprintf(", and that could not be undone (%v): check it now", err)
		} else {
			text += ". Its HEAD is now " + aside + ": make such a repository in a folder below, or before you start"
		}
		said = append(said, text)
	}
	if len(said) > 0 {
		return removed, errors.New("the sandbox was ended: " + strings.Join(said, "\n"))
	}
	return removed, nil
}

// putBack moves what is at a path aside, unless it is a file with the good one's text. A good file or link takes its
// place. A folder's files have gone with it.
func putBack(path string, good *os.File) (aside string, err error) {
	if good == nil {
		return "", nil
	}
	was, err := good.Stat()
	if err != nil {
		return "", err
	}
	if was.IsDir() && !isLink(path) && isDir(path) && len(children(path)) == 0 { // as Git leaves a submodule's
		return "", nil
	}
	var text []byte
	var readErr error
	if was.Mode().IsRegular() {
		text, readErr = os.ReadFile(fmt.Sprintf("/proc/self/fd/%d", good.Fd()))
		if now, err := os.Lstat(path); err == nil && readErr == nil && now.Mode() == was.Mode() && hasText(path, text) {
			return "", nil
		}
	}
	aside, err = moveAside(path)
	if err := errors.Join(err, readErr); err != nil || was.IsDir() || isPlaceholder(was) {
		return aside, err
	} else if was.Mode().IsRegular() {
		return aside, os.WriteFile(path, text, was.Mode().Perm()) //nolint:gosec // Writ has named the path
	}
	text = make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(good.Fd()), "", text)
	if err != nil {
		return aside, err
	}
	return aside, os.Symlink(string(text[:n]), path)
}

func asideName(path string) string { return path + ".unverified-" + strings.ToLower(rand.Text()[:6]) }

func moveAside(path string) (aside string, err error) {
	aside = asideName(path)
	return aside, os.Rename(path, aside)
}

// hasText reports whether a path is a plain file with that text.
func hasText(path string, text []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0) // it may be a pipe by now
	if err != nil {
		return false
	}
	defer f.Close()
	found, err := io.ReadAll(io.LimitReader(f, int64(len(text))+1))
	return err == nil && bytes.Equal(found, text)
}
