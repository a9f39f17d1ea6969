package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/writ-engine/writ/internal/disk"
)

// replaceFile writes a file whole or not at all. It replaces only one of its own sort, which begins with start.
func replaceFile(path, start string, mode fs.FileMode, write func(*os.File) error) error {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !beginsWith(path, start)) {
		return fmt.Errorf("%s is there already, and is not what this command writes: name another file", path)
	}
	return disk.Replace(path, mode, write)
}

func beginsWith(path, start string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	found := make([]byte, len(start))
	n, _ := file.Read(found) // what cannot be read does not begin so
	return string(found[:n]) == start
}
