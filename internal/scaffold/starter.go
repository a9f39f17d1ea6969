package scaffold

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

// These files are the user's from the start, so they are no part of the default bundle. Each is a template for a
// [project], and one that comes out empty is left out.
//
//go:embed all:starter
var starter embed.FS

// writeStarter leaves any file that is there.
func (p project) writeStarter(dir string) error {
	return fs.WalkDir(starter, "starter", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, strings.TrimPrefix(name, "starter"))
		if _, absent := os.Lstat(path); err != nil || entry.IsDir() || absent == nil {
			return err
		}
		var text strings.Builder
		if err := template.Must(template.ParseFS(starter, name)).Execute(&text, p); err != nil || text.Len() == 0 {
			return err
		}
		return writeFile(path, text.String())
	})
}

//nolint:gosec // a project's files are meant to be committed, and hold no secret
func writeFile(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}
