// Package scaffold brings a project's copy of the default bundle up to this binary's. It guarantees that the settings
// and the user's own files are never written, that no edit is lost, and that nothing is written unless the result
// loads. It tells an edit from an old default by the digests in [Origin]. Start with [Compare].
package scaffold

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/policy"
)

// Origin is the file in a copy that has the SHA-256 of each default file as Writ wrote it, as sha256sum lists them.
const Origin = ".defaults.sum"

const settings = "settings/data.yaml"

// What becomes of a file.
const (
	Add      = "add"
	Update   = "update"
	Remove   = "remove"
	Keep     = "keep"     // the user changed or removed it, and that stands
	Conflict = "conflict" // both have changed
	Replace  = "replace"  // a conflict, forced
)

// A Step is one file that differs from the default.
type Step struct {
	File   string `json:"file"`
	Change string `json:"change"`
	Diff   string `json:"diff,omitempty"`   // from the copy to the default
	Backup string `json:"backup,omitempty"` // where the user's version goes
}

// A Plan is all that an upgrade would do.
type Plan struct {
	Steps    []Step
	Settings []string // that the default has and the copy lacks

	dir            string
	mine, defaults map[string]string
	origin         map[string]string // digests, as they will be
}

// Stamp notes that the copy in dir has just been made from the defaults.
func Stamp(dir string, defaults fs.FS) error {
	files, err := read(defaults)
	p := Plan{dir: dir, origin: map[string]string{}}
	for name, text := range files {
		p.origin[name] = digest(text)
	}
	return errors.Join(err, p.writeOrigin())
}

// Compare plans an upgrade. Where both have changed a file, it plans onConflict: [Conflict], [Keep] or [Replace].
func Compare(dir string, defaults fs.FS, onConflict string) (p *Plan, err error) {
	p = &Plan{dir: dir, origin: map[string]string{}}
	if p.mine, err = read(os.DirFS(dir)); err != nil {
		return nil, err
	} else if p.defaults, err = read(defaults); err != nil {
		return nil, err
	} else if _, isBundle := p.mine[settings]; !isBundle {
		return nil, fmt.Errorf("%s has no %s, so it is no copy of the default bundle: name the folder that is", dir, settings)
	}
	for line := range strings.Lines(p.mine[Origin]) {
		if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok {
			p.origin[name] = sum
		}
	}
	names := slices.Concat(slices.Collect(maps.Keys(p.defaults)), slices.Collect(maps.Keys(p.origin)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != settings {
			p.plan(name, onConflict)
		}
	}
	var mine, theirs yaml.Node
	if err := yaml.Unmarshal([]byte(p.mine[settings]), &mine); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, settings), err)
	}
	err = yaml.Unmarshal([]byte(p.defaults[settings]), &theirs)
	if len(mine.Content) > 0 && len(theirs.Content) > 0 {
		p.Settings = lacking(mine.Content[0], theirs.Content[0], "")
	}
	return p, err
}

func (p *Plan) plan(name, onConflict string) {
	mine, theirs, was := digestOf(p.mine, name), digestOf(p.defaults, name), p.origin[name]
	step := Step{File: name, Change: Update}
	switch {
	case mine == theirs:
		p.origin[name] = theirs
		return
	case theirs == was:
		p.Steps = append(p.Steps, Step{File: name, Change: Keep})
		return
	case mine != was && onConflict != Replace:
		step.Change = onConflict
	case mine != was:
		for step.Change, step.Backup = Replace, name+".orig"; p.mine[step.Backup] != ""; {
			step.Backup += "~"
		}
		if mine == "" {
			step.Backup = ""
		}
	case mine == "":
		step.Change = Add
	case theirs == "":
		step.Change = Remove
	}
	if step.Change != Conflict {
		p.origin[name] = theirs
	}
	step.Diff = string(diff.Diff("yours/"+name, []byte(p.mine[name]), "default/"+name, []byte(p.defaults[name])))
	p.Steps = append(p.Steps, step)
}

// Writes reports whether the step changes the copy.
func (s Step) Writes() bool { return s.Change != Keep && s.Change != Conflict }

// Check returns the reason why the copy would not load after the upgrade.
func (p *Plan) Check(ctx context.Context) error {
	after := fstest.MapFS{}
	for name, text := range p.mine {
		after[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for _, s := range p.Steps {
		if text, stays := p.defaults[s.File]; s.Writes() && stays {
			after[s.File] = &fstest.MapFile{Data: []byte(text)}
		} else if s.Writes() {
			delete(after, s.File)
		}
	}
	_, err := policy.Load(ctx, after)
	return err
}

// Apply carries the plan out. Each file is replaced whole, and the digests come last, so after a crash a second upgrade
// finishes the first.
func (p *Plan) Apply() error {
	for _, s := range p.Steps {
		var err error
		if s.Backup != "" {
			err = p.write(s.Backup, p.mine[s.File])
		}
		if text, stays := p.defaults[s.File]; err == nil && s.Writes() && stays {
			err = p.write(s.File, text)
		} else if err == nil && s.Writes() {
			err = os.Remove(filepath.Join(p.dir, s.File))
		}
		if err != nil {
			return err
		}
	}
	return p.writeOrigin()
}

func (p *Plan) writeOrigin() error {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.origin)) {
		if p.origin[name] != "" && name != settings {
			fmt.Fprintf(&list, "%s  %s\n", p.origin[name], name)
		}
	}
	return p.write(Origin, list.String())
}

//nolint:gosec // the files are meant to be committed, and hold no secret
func (p *Plan) write(name, text string) error {
	path, draft := filepath.Join(p.dir, name), filepath.Join(p.dir, ".upgrade")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(draft, []byte(text), 0o644)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// read returns each file's text as a checkout on any system has it.
func read(folder fs.FS) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
		return err
	})
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// digestOf is empty for a file that is not there.
func digestOf(files map[string]string, name string) string {
	if text, there := files[name]; there {
		return digest(text)
	}
	return ""
}

// lacking writes each setting that only the default has as a line of YAML, under its full name.
func lacking(mine, theirs *yaml.Node, prefix string) (lines []string) {
	if mine.Kind != yaml.MappingNode || theirs.Kind != yaml.MappingNode {
		return nil
	}
	own := map[string]*yaml.Node{}
	for pair := range slices.Chunk(mine.Content, 2) {
		own[pair[0].Value] = pair[1]
	}
	for pair := range slices.Chunk(theirs.Content, 2) {
		if key := pair[0].Value; own[key] != nil {
			lines = append(lines, lacking(own[key], pair[1], prefix+key+".")...)
		} else {
			lines = append(lines, prefix+key+": "+oneLine(pair[1]))
		}
	}
	return lines
}

func oneLine(value *yaml.Node) string {
	var plain any // without its comments
	_ = value.Decode(&plain)
	_ = value.Encode(plain) // both hold for what was parsed
	value.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(value)
	return strings.TrimSpace(string(text))
}
