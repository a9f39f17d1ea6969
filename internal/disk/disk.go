// Package disk makes changes to files durable.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Replace writes a file whole or not at all, also across a crash.
func Replace(path string, mode fs.FileMode, write func(*os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(draft.Name())
	_ = draft.Chmod(mode) // not every file system has modes
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	} else if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	_ = SyncFolder(filepath.Dir(path)) // not every file system can, and the file is in place
	return nil
}

// SyncFolder makes it durable which files a folder has. On Windows, which has no such call, it does nothing.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
