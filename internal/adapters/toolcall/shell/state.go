package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxDirs  = 4 // that a shell may be in; past that, its folder is not known
	maxValue = 4096
)

// A state is what is known of a shell between two commands. It is never changed in place.
type state struct {
	dirs     []string // each folder that it may be in, the likeliest first; "" is one that is not known
	previous []string // the same, before the last cd
	vars     map[string]variable
	ended    bool // no command can follow from here
}

type variable struct {
	values   []word // several in an array
	exported bool
}

// merge returns what holds whichever of two ways the shell came.
func merge(a, b state) state {
	if a.ended != b.ended {
		return map[bool]state{true: b, false: a}[a.ended]
	}
	merged := a
	merged.dirs, merged.previous = unite(a.dirs, b.dirs), unite(a.previous, b.previous)
	for _, vars := range []map[string]variable{a.vars, b.vars} {
		for name := range vars {
			if !slices.Equal(a.vars[name].values, b.vars[name].values) {
				merged = merged.forget(name)
			}
		}
	}
	return merged
}

func unite(a, b []string) []string {
	all := slices.Clone(a)
	for _, dir := range b {
		if !slices.Contains(all, dir) {
			all = append(all, dir)
		}
	}
	if len(all) > maxDirs {
		return []string{""}
	}
	return all
}

func (s state) equal(other state) bool {
	return slices.Equal(s.dirs, other.dirs) &&
		maps.EqualFunc(s.vars, other.vars, func(a, b variable) bool { return slices.Equal(a.values, b.values) })
}

func (s state) set(name string, export bool, values ...word) state {
	if len(strings.Join(texts(values), "")) > maxValue {
		values = []word{unknown("$" + name)}
	}
	vars := map[string]variable{}
	maps.Copy(vars, s.vars)
	vars[name] = variable{values, export || s.vars[name].exported}
	s.vars = vars
	return s
}

func (s state) forget(name string) state { return s.set(name, false, unknown("$"+name)) }

// child returns the state of a new shell that this one starts.
func (s state) child() state {
	vars := maps.Clone(s.vars)
	maps.DeleteFunc(vars, func(_ string, v variable) bool { return !v.exported })
	return state{dirs: s.dirs, vars: vars}
}

func (s state) exported() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(s.vars)) {
		if v := s.vars[name]; v.exported {
			all = append(all, name+"="+strings.Join(texts(v.values), " "))
		}
	}
	return all
}

// in returns the state in another folder.
func (s state) in(dir word) state {
	s.previous, s.dirs = s.dirs, nil
	for _, from := range s.previous {
		s.dirs = unite(s.dirs, []string{absolute(from, dir)})
	}
	return s
}

// cd can fail, unless its folder is there, and the next command then runs where the shell was.
func (s state) cd(dir word) result {
	r := result{ok: s.in(dir), failed: s}
	r.failed.ended = !slices.ContainsFunc(r.ok.dirs, func(dir string) bool { return !isDir(dir) })
	return r
}

func (s state) back() result {
	r := both(s)
	r.ok.dirs, r.ok.previous, r.failed.ended = s.previous, nil, true
	if len(s.previous) == 0 {
		r.ok.dirs = []string{""}
	}
	return r
}

// absolute returns "" for a name whose beginning is not known, or that is relative to a folder that is not.
func absolute(dir string, name word) string {
	switch {
	case strings.HasPrefix(name.text, "$") || name.unknown && !strings.Contains(name.text, "$"):
		return ""
	case filepath.IsAbs(name.text):
		return name.text
	case dir == "":
		return ""
	}
	return dir + string(filepath.Separator) + name.text
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
