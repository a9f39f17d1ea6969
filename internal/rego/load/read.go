// Package load reads a bundle's source, compiles it, and finds its mistakes. Package policy loads a bundle through
// [Read] and [CompileChecked]. The rest is for the policy author, and has no part in a decision:
// [Check], [Test] and [Explain].
package load

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing/fstest"
	"unicode/utf8"
)

const maxSize = 16 << 20

// Read returns the files that decide. It refuses whatever it would otherwise have to pass over in silence, since a
// file left out denies nothing.
func Read(fsys fs.FS) (map[string]string, error) {
	files, size := map[string]string{}, int64(0)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || name == "schemas" || name == Base+"/schemas" {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := fs.Stat(fsys, name)
		if err != nil || entry.IsDir() {
			return err
		}
		if info.IsDir() {
			return fmt.Errorf("%s: links to folders are not followed: copy the folder into the bundle", name)
		}
		switch ext := strings.ToLower(path.Ext(name)); {
		case path.Ext(name) == ".rego" || isData(name):
		case name == "patch.json":
			return errors.New("patch.json: this is a delta bundle, and those are not supported: serve a whole snapshot bundle")
		case ext == ".rego" || ext == ".yaml" || ext == ".yml" || ext == ".json" || strings.HasSuffix(name, ".rego.txt"):
			return fmt.Errorf("%s: this file would not be loaded: name rules *.rego, and data data.yaml or data.json", name)
		default:
			return nil
		}
		if size += info.Size(); size > maxSize {
			return fmt.Errorf("%s: the bundle is larger than 16 MiB", name)
		}
		content, err := fs.ReadFile(fsys, name)
		if err == nil && !utf8.Valid(content) {
			err = fmt.Errorf("%s: this is not UTF-8 text: save it as UTF-8", name)
		}
		if strings.HasSuffix(name, "_test.rego") {
			if verdictRule.Match(content) {
				return fmt.Errorf("%s: tests are not loaded, so a deny or hold rule needs a file with another name", name)
			}
			return err
		}
		files[name] = strings.ReplaceAll(string(bytes.TrimPrefix(content, []byte("\uFEFF"))), "\r\n", "\n")
		return err
	})
	if err == nil {
		err = strayInside(fsys, files)
	}
	if err == nil && len(files) == 0 {
		err = errors.New("the bundle is empty: it has no .rego file; `writ init` writes the default one")
	}
	return files, err
}

var verdictRule = regexp.MustCompile(`(?m)^[ \t]*(deny|hold)[ \t]+contains\b`)

// FS returns a folder that holds the files.
func FS(files map[string]string) fstest.MapFS {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder
}

// IsBundle reports whether a folder has an entry point.
func IsBundle(folder fs.FS) bool { return has(folder, "main.rego") || has(folder, Base+"/main.rego") }
