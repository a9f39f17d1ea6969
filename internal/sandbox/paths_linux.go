package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// resolve follows the links in as much of an absolute path as is there.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// follow returns where each link lies that the kernel would follow for an absolute path, and where they lead. That
// need not be there, and is a link if they loop.
func follow(path string) (links []string, end string) {
	const maxLinks = 40
	dir, rest := "/", strings.Split(path, "/")
	for len(rest) > 0 {
		next := filepath.Join(dir, rest[0])
		text, err := os.Readlink(next)
		if rest = rest[1:]; err != nil {
			dir = next
			continue
		} else if len(links) == maxLinks {
			return links, next
		}
		links, rest = append(links, next), append(strings.Split(text, "/"), rest...)
		if filepath.IsAbs(text) {
			dir = "/"
		}
	}
	return links, dir
}

// within and the next three take clean, absolute paths.
func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

func isBelow(path, folder string) bool { return path != folder && within(path, folder) }

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// rebase moves a path from one folder to another.
func rebase(path, from, to string) string { return filepath.Join(to, strings.TrimPrefix(path, from)) }

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isMine(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) != nil || int(stat.Uid) == os.Geteuid()
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

const smallFile = 1 << 20

// readSmall returns the start of a file, or "" if it is none. The agent may have left a pipe or a huge file there.
func readSmall(path string) string {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(f, smallFile)) // what could be read is all that Git would see too
	return strings.TrimSpace(string(text))
}

// children returns the paths in a folder, or none if it cannot be read.
func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// createFile follows no link, since the command may have made one.
func createFile(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // as Git's own files
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// rewrite makes a new file even for the same text, since the old one may have a hard link that stays writable.
func rewrite(path, text string) error {
	fresh := asideName(path)
	if err := createFile(fresh, text); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

func hasHardLinks(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Nlink > 1
}

// isAtItsPath reports whether an open file has been neither removed nor replaced.
func isAtItsPath(f *os.File) bool {
	held, err := f.Stat()
	now, nowErr := os.Lstat(f.Name())
	return err == nil && nowErr == nil && os.SameFile(held, now)
}

// fileTimes returns when a file's inode was last changed, which no program can set, and when it was last modified.
func fileTimes(path string) (changed, modified time.Time) {
	var stat syscall.Stat_t
	_ = syscall.Lstat(path, &stat) // one that is gone counts as old
	return time.Unix(stat.Ctim.Unix()), time.Unix(stat.Mtim.Unix())
}
