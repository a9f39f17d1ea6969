// Package load reads a bundle's source, compiles it, and finds its mistakes. Package policy loads a bundle through
// [Read] and [CompileChecked]. The rest is for the policy author, and has no part in a decision:
// [Check] and [ReadWithTests].
package load

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const maxSize = 16 << 20

// Read returns the files that decide. It refuses whatever it would otherwise have to pass over in silence, since a
// file left out denies nothing.
func Read(fsys fs.FS) (map[string]string, error) {
	return read(fsys, false, func(f Finding) error { return errors.New(f.String()) })
}

// read calls refuse for each file that cannot be part of the bundle, and goes on without it unless that fails.
func read(fsys fs.FS, withTests bool, refuse func(Finding) error) (map[string]string, error) {
	files, refused, room := map[string]string{}, map[string]bool{}, int64(maxSize)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		forEditors := strings.HasPrefix(strings.TrimPrefix(name, Base+"/")+"/", "schemas/")
		if err == nil && entry.IsDir() && (hidden || forEditors && !withTests) {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() || hidden || forEditors && !isTest(name) {
			return err
		}
		text, loads, problem, err := readFile(fsys, name, &room)
		if problem != "" {
			refused[name] = true
			return refuse(Finding{File: name, Message: problem})
		} else if loads && (withTests || !isTest(name)) {
			files[name] = text
		}
		return err
	})
	if err == nil {
		err = straysInside(fsys, files, refused, refuse)
	}
	if err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(n string) bool { return !isTest(n) }) {
		err = errors.New("the bundle is empty: it has no .rego file; `writ init` writes the default one")
	}
	return files, err
}

// readFile returns a rule, a test or a data file, and takes its size off the room that is left.
func readFile(fsys fs.FS, name string, room *int64) (text string, loads bool, problem string, err error) {
	info, err := fs.Stat(fsys, name)
	switch ext := strings.ToLower(path.Ext(name)); {
	case err != nil:
	case info.IsDir():
		problem = "links to folders are not followed: copy the folder into the bundle"
	case path.Ext(name) == ".rego" || isData(name):
		loads = true
	case name == "patch.json":
		problem = "this is a delta bundle, and those are not supported: serve a whole snapshot bundle"
	case ext == ".rego" || ext == ".yaml" || ext == ".yml" || ext == ".json" || strings.HasSuffix(name, ".rego.txt"):
		problem = "this file would not be loaded: name rules *.rego, and data data.yaml or data.json"
	}
	if !loads {
		return "", false, problem, err
	} else if info.Size() > *room {
		return "", false, "the bundle is larger than 16 MiB", nil
	}
	*room -= info.Size()
	content, err := fs.ReadFile(fsys, name)
	if isTest(name) && findLine(content, "contains", verdictRule) != nil {
		problem = "tests are not loaded, so a deny or hold rule needs a file with another name"
	} else if err == nil && !utf8.Valid(content) {
		problem = "this is not UTF-8 text: save it as UTF-8"
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n"), true, problem, err
}

var verdictRule = lazyregexp.New(`^[ \t]*(deny|hold)[ \t]+contains\b`)

// findLine returns the submatches in the first line that has the word and matches. Each hook reads the whole bundle,
// and this is many times faster than a pattern alone.
func findLine(content []byte, word string, pattern *lazyregexp.Regexp) []string {
	for {
		at := bytes.Index(content, []byte(word))
		if at < 0 {
			return nil
		}
		var line []byte
		line, content, _ = bytes.Cut(content[bytes.LastIndexByte(content[:at], '\n')+1:], []byte("\n"))
		if match := pattern.FindStringSubmatch(string(line)); match != nil {
			return match
		}
	}
}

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
