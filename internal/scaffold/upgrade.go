// Package scaffold makes a project, and upgrades its bundle to this binary's defaults. An upgrade loses no edit, and
// writes nothing unless the result loads. Start with [Init] or [Compare].
package scaffold

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/rego/load"
)

const (
	base    = load.Base + "/"
	sums    = base + ".sum" // the SHA-256 of each file as Writ wrote it, which shows an edit
	journal = ".upgrade"    // all that an upgrade is about to write

	// A file in base with this ending stays off. If the user has a version of it, it is that version's ancestor.
	off = ".off"
)

// What becomes of a file.
const (
	Add      = "add"
	Update   = "update"
	Remove   = "remove"
	Merge    = "merge"    // the user's version gets the default's changes
	Keep     = "keep"     // the user changed or removed it, and that stands
	Conflict = "conflict" // both have changed the same lines
	Replace  = "replace"  // the user's version is set aside
)

// A Step is what happens to one file.
type Step struct {
	File   string `json:"file"`
	Change string `json:"change"`
	Diff   string `json:"diff,omitempty"`   // of the default
	Backup string `json:"backup,omitempty"` // where the user's version goes
	Why    string `json:"why,omitempty"`    // only if it concerns a file or an edit of the user's
}

// A Plan is all that an upgrade would do.
type Plan struct {
	Converts bool // the bundle is a full copy, and becomes a layered one
	Steps    []Step
	Fixes    []string // that the bundle lacks
	Settings []string // the defaults that change

	dir                     string
	before, after, defaults map[string]string
}

// Compare plans an upgrade. Where a merge fails, it plans onConflict: [Conflict], [Keep] or [Replace].
func Compare(dir string, defaults fs.FS, onConflict string) (p *Plan, err error) {
	p = &Plan{dir: dir}
	if p.before, err = read(os.DirFS(dir)); err != nil {
		return nil, err
	} else if p.defaults, err = read(defaults); err != nil {
		return nil, err
	}
	p.after = maps.Clone(p.before)
	if unfinished := p.before[journal]; unfinished != "" {
		return p, p.resume(unfinished)
	}
	// A folder named base may be the user's own, so the first edition is known by its entry point.
	p.Converts = p.before["main.rego"] != "" && p.before[base+"main.rego"]+p.before[base+"main.rego"+off] == ""
	if settingsFile(p.before) == "" && p.before[sums] == "" {
		return nil, fmt.Errorf("%s has no %s, so it is no copy of the default bundle: name the folder that is", dir,
			load.SettingsFile)
	}
	if p.Fixes = lackedFixes(p.before); p.Converts {
		if slices.ContainsFunc(slices.Collect(maps.Keys(p.before)), inBase) {
			return nil, fmt.Errorf("%s is for Writ's own files: give your folder another name", filepath.Join(dir, base))
		} else if err := p.convert(); err != nil {
			return nil, err
		}
	}
	var was, is map[string]any
	if yaml.Unmarshal([]byte(p.after[load.DefaultsFile]), &was) == nil && was != nil {
		err = yaml.Unmarshal([]byte(p.defaults[load.DefaultsFile]), &is)
		p.Settings = changedSettings(was, is, "")
	}
	p.replaceBase(onConflict)
	return p, err
}

// LeavesOff reports whether a default file will be off.
func (p *Plan) LeavesOff() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.defaults)), p.isOff)
}

func inBase(name string) bool { return strings.HasPrefix(name, base) }

// override returns where the user's version of a file in base is.
func override(name string) string { return strings.TrimPrefix(name, base) }

func (p *Plan) isOff(name string) bool {
	_, isOff := p.after[name+off]
	return isOff && p.after[name] == ""
}

func (p *Plan) note(s Step) { p.Steps = append(p.Steps, s) }

func (p *Plan) replaceBase(onConflict string) {
	names := slices.Concat(slices.Collect(maps.Keys(p.defaults)), slices.Collect(maps.Keys(p.after)))
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, off)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !inBase(name) || name == sums {
			continue
		}
		file, theirs := name, p.defaults[name]
		if p.isOff(name) && p.mergeOverride(name, onConflict) {
			file += off
		} else {
			p.replace(name)
		}
		delete(p.after, name)
		delete(p.after, name+off)
		if theirs != "" {
			p.after[file] = theirs
		}
	}
	p.after[sums] = sumsOf(p.defaults)
}

func (p *Plan) replace(name string) {
	mine, theirs := p.after[name], p.defaults[name]
	step := Step{File: name, Change: Update, Diff: difference(name, mine, theirs)}
	switch {
	case mine == theirs:
		return
	case mine == "":
		step.Change = Add
	case !p.Converts && !strings.Contains(p.before[sums], sumLine(name, mine)):
		step.Change, step.Backup = Replace, p.backUp(name, "replaced/"+override(name))
		step.Why = "you changed it, but base is Writ's"
	case theirs == "":
		step.Change = Remove
	}
	p.note(step)
}

var hasCode = lazyregexp.New(`(?m)^package .*\n(?:.*\n)*?\s*[^#\s]`)

// mergeOverride brings the default's changes into the user's version, and reports whether the default stays off.
func (p *Plan) mergeOverride(name, onConflict string) bool {
	file, ancestor, theirs := override(name), p.after[name+off], p.defaults[name]
	mine := p.after[file]
	if !hasCode.MatchString(mine) || theirs == "" || ancestor == theirs && !p.Converts {
		return true
	}
	step := Step{File: file, Change: onConflict, Diff: difference(name, ancestor, theirs)}
	switch merged, ok := merge(ancestor, mine, theirs); {
	case ok:
		p.after[file], step.Change, step.Why = merged, Merge, "your version stands in for "+name+", and gets its changes"
	case onConflict == Replace:
		step.Backup, step.Why = p.backUp(file, file), "the default takes its place"
		delete(p.after, file)
	case onConflict == Keep:
		step.Why = "your version stands in for " + name + ", without its changes"
		if p.Converts {
			defer p.keepWhole(file)
		}
	default:
		step.Why = "you and the default have changed the same lines"
	}
	p.note(step)
	return step.Change != Replace
}

// backUp plans a copy of a file under a name that is free and is not loaded.
func (p *Plan) backUp(name, as string) string {
	for as += ".orig"; p.after[as] != ""; {
		as += "~"
	}
	p.after[as] = p.after[name]
	if text, there := p.before[name]; there {
		p.after[as] = text
	}
	return as
}

func difference(name, from, to string) string {
	return string(diff.Diff("old/"+name, []byte(from), "new/"+name, []byte(to)))
}

func sumLine(name, text string) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), override(name))
}

func sumsOf(defaults map[string]string) (list string) {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if inBase(name) {
			list += sumLine(name, defaults[name])
		}
	}
	return list
}
