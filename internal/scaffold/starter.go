package scaffold

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// These files are the user's from the start, so they are no part of the default bundle.
//
//go:embed all:starter
var starter embed.FS

// schemaLine tells an editor which schema a YAML file has.
func schemaLine(path string) string { return "# yaml-language-server: $schema=" + path + "\n" }

// writeStarter writes the example rule, the scenarios and the workflow, and leaves any such file that is there.
func writeStarter(dir string) error {
	return fs.WalkDir(starter, "starter", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name[len("starter/"):])
		if _, err := os.Lstat(path); err == nil {
			return nil
		}
		data, err := starter.ReadFile(name)
		//nolint:gosec // they are meant to be committed
		return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
	})
}
