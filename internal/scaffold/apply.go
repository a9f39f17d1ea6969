package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/rego/load"
)

// Writes reports whether the plan changes anything.
func (p *Plan) Writes() bool { return !maps.Equal(p.before, p.after) }

// Check returns the reason why the bundle would not load after the upgrade, or a link would be lost.
func (p *Plan) Check(ctx context.Context) error {
	for name, text := range p.after {
		if target, err := os.Readlink(filepath.Join(p.dir, name)); err == nil && text != p.before[name] {
			return fmt.Errorf("%s must change, but is a link: put a copy of %s in its place, and link it again afterwards",
				name, target)
		}
	}
	if _, err := policy.Load(ctx, load.FS(p.after)); err != nil {
		return fmt.Errorf("the upgraded bundle would not load: %w", err)
	}
	return nil
}

// Apply carries the plan out. It writes the journal first, so after a crash a second upgrade finishes the first.
func (p *Plan) Apply() error {
	changes := map[string]*string{} // nil removes a file
	for name := range p.before {
		changes[name] = nil
	}
	for name, text := range p.after {
		if changes[name] = &text; p.before[name] == text {
			delete(changes, name)
		}
	}
	delete(changes, journal)
	all, err := json.Marshal(changes)
	if err == nil {
		err = p.write(journal, string(all))
	}
	// While a full copy and base both have an entry point, nothing loads. So the new comes first, and the old goes last.
	rank := map[string]int{base + "main.rego": -1, "main.rego": 1}
	for _, name := range slices.SortedFunc(maps.Keys(changes), func(a, b string) int { return rank[a] - rank[b] }) {
		if err == nil && changes[name] != nil {
			err = p.write(name, *changes[name])
		} else if err == nil {
			err = p.remove(name)
		}
	}
	if err != nil {
		return err
	}
	return p.remove(journal)
}

func (p *Plan) resume(unfinished string) error {
	var changes map[string]*string
	if err := json.Unmarshal([]byte(unfinished), &changes); err != nil {
		return fmt.Errorf("%s is no record of an upgrade: delete it: %w", filepath.Join(p.dir, journal), err)
	}
	for name, text := range changes {
		if delete(p.after, name); text != nil && filepath.IsLocal(name) {
			p.after[name] = *text
		}
	}
	delete(p.after, journal)
	p.note(Step{File: journal, Change: Remove, Why: "an upgrade was cut short, and this one finishes it"})
	return nil
}

func (p *Plan) write(name, text string) error {
	path := filepath.Join(p.dir, name)
	draft := filepath.Join(filepath.Dir(path), journal+".tmp")
	if err := writeFile(draft, text); err != nil {
		return err
	}
	if old, err := os.Stat(strings.TrimSuffix(path, ".orig")); err == nil && old.Mode().IsRegular() {
		_ = os.Chmod(draft, old.Mode()) // not every file system has modes
	}
	return os.Rename(draft, path)
}

// remove also removes the folders that it leaves empty.
func (p *Plan) remove(name string) error {
	err := os.Remove(filepath.Join(p.dir, name))
	for folder := filepath.Dir(name); folder != "." && os.Remove(filepath.Join(p.dir, folder)) == nil; {
		folder = filepath.Dir(folder)
	}
	return err
}

// read returns each file's text as a checkout on any system has it.
func read(folder fs.FS) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() || entry.Name() == journal+".tmp" {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
		return err
	})
}
