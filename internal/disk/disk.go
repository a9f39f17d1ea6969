// Package disk makes changes to files durable.
package disk

import (
	"errors"
	"os"
	"runtime"
)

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
