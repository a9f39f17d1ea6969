package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Glob returns the files that a pattern matches, and none for a faulty one. It reads another folder only while more
// says so, since links can make a tree endless.
func Glob(pattern string, more func() bool) []string {
	matches, _ := fs.Glob(folders(more), filepath.ToSlash(pattern))
	return matches
}

type folders func() bool

func (folders) Open(string) (fs.File, error) { return nil, fs.ErrInvalid }

func (folders) Stat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

func (more folders) ReadDir(name string) ([]fs.DirEntry, error) {
	if !more() {
		return nil, fs.ErrClosed
	} else if !isDir(name) { // to open a named pipe would block
		return nil, fs.ErrInvalid
	}
	return os.ReadDir(name)
}

// Skips reports whether a match is a hidden file that a shell's wildcard passes over. The patterns that stand for what
// find finds have ** in them, and pass over nothing.
func Skips(pattern, match string) bool {
	return strings.HasPrefix(filepath.Base(match), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") &&
		!strings.Contains(pattern, "**")
}
