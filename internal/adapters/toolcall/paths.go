package toolcall

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/adapters/toolcall/shell"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxPath    = 4096
	maxLinks   = 40
	maxMatches = 20 // of a wildcard that are listed although nothing marks them out
)

// A path is a file or folder that the arguments name.
type path struct {
	Named    string `json:"named"` // made absolute
	Resolved string `json:"resolved"`
	Outside  bool   `json:"outside"` // it is there, and not in the project
	Own      string `json:"own"`     // which of Writ's own it is, or is in
	Above    bool   `json:"above"`   // it is a folder that has one of those in it
	Loose    bool   `json:"loose"`   // it is only a piece of a command's word, or a string in a script

	Short string    `json:"short"` // resolved, and written ./NAME in the project and ~/NAME in the home folder
	Where string    `json:"where"` // project, temporary, elsewhere or unknown
	Use   shell.Use `json:"use"`
	Many  bool      `json:"many,omitempty"` // it has a wildcard, or is taken with all in it and may be a folder
	Part  *int      `json:"part,omitempty"` // of the command

	Replaces bool `json:"replaces,omitempty"` // it is a file with something in it, which the write puts an end to
}

func (p path) governs() bool { return p.Own != "" || p.Above }

type observer struct {
	ctx           context.Context
	project, home string
	realHome      string // with each link followed
	roots, temps  []string
	own           map[string]string // by resolved path
	seen          map[path]bool
	paths         []path
	globsHidden   bool // the line may have wildcards match hidden files
}

func newObserver(ctx context.Context, own map[string]string, at Place) *observer {
	o := &observer{
		ctx: ctx, project: resolve(cmp.Or(at.Project, at.Dir), 0), roots: at.Roots,
		temps: []string{resolve(os.TempDir(), 0), resolve("/tmp", 0), resolve("/var/tmp", 0)},
		own:   map[string]string{}, seen: map[path]bool{}, paths: []path{},
	}
	o.home, _ = os.UserHomeDir() // without one, ~ stands for nothing
	o.realHome = resolve(o.home, 0)
	for _, name := range at.HostFiles {
		o.own[resolve(name, 0)] = "host"
	}
	for name, what := range own {
		o.own[resolve(name, 0)] = what
	}
	return o
}

var streams = lazyregexp.New(`^/dev/(null|zero|tty|u?random|std(in|out|err)|fd/\d+)$`)

// addFile notes a file of a command, and what its wildcards match.
func (o *observer) addFile(file shell.File, p path) {
	if !file.Known {
		p.Named, p.Resolved, p.Short, p.Where, p.Many = file.Name, file.Name, file.Name, "unknown", true
		if !p.Loose {
			o.append(p)
		}
		return
	}
	p.Many = strings.ContainsAny(file.Name, "*?$")
	o.add(file.Name, p, file.Recursive)
	if !strings.ContainsAny(file.Name, "*?[") || p.Loose && strings.Count(file.Name, "*") > 1 || o.ctx.Err() != nil {
		return
	}
	for i, match := range shell.Glob(file.Name, func() bool { return o.ctx.Err() == nil }) {
		p.Many = false
		meant := o.globsHidden || !shell.Skips(file.Name, match)
		o.addIf(func(found path) bool {
			return found.governs() || meant && (i < maxMatches || isPrivate(match))
		}, match, p, false)
	}
}

// isPrivate reports whether a file is hidden, or closed to other users, as files with keys are.
func isPrivate(name string) bool {
	info, err := os.Stat(name)
	return strings.HasPrefix(filepath.Base(name), ".") || err == nil && info.Mode().Perm()&0o044 == 0
}

// add notes an absolute name. One that may be no path at all is left out if nothing is known of it.
func (o *observer) add(name string, p path, recursive bool) {
	o.addIf(func(found path) bool {
		hidden := strings.Contains(found.Short, "/.") || strings.Contains(found.Named, "/.") && found.Where != "project"
		guess := p.Loose || p.Use == shell.List || p.Use == shell.Mention && filepath.Ext(name) == ""
		return !guess || found.governs() || found.Outside || hidden || strings.HasSuffix(name, ".json") ||
			p.Use == shell.Mention && !p.Loose && isPrivate(name)
	}, name, p, recursive)
}

func (o *observer) addIf(wanted func(path) bool, name string, p path, recursive bool) {
	if len(name) > maxPath { // the system refuses it, but a program may shorten it first
		name = filepath.Clean(name)
	}
	if p.Named = filepath.Clean(name); len(name) > maxPath || streams.MatchString(p.Named) || o.ctx.Err() != nil {
		return
	}
	// The system follows a link before it steps back out of it, and many programs step back first.
	places := []string{resolve(name, 0), resolve(p.Named, 0)}
	if dir, base := filepath.Split(name); (p.Use == shell.Remove || p.Use == shell.Move) && filepath.IsLocal(base) {
		places = []string{filepath.Join(resolve(dir, 0), base)} // a link goes, and not what it leads to
	}
	for _, resolved := range slices.Compact(places) {
		if found := o.locate(p, resolved, recursive); wanted(found) {
			o.append(found)
		}
	}
}

func (o *observer) append(p path) {
	if !o.seen[p] {
		o.seen[p], o.paths = true, append(o.paths, p)
	}
}

// locate says where a resolved name is.
func (o *observer) locate(p path, resolved string, recursive bool) path {
	info, err := os.Lstat(resolved)
	p.Resolved, p.Short, p.Where = resolved, filepath.ToSlash(resolved), "elsewhere"
	if within(resolved, o.project) {
		p.Short, p.Where = relative(".", o.project, resolved), "project"
	} else if o.isTemporary(resolved) {
		p.Where = "temporary"
	}
	if o.home != "" && within(resolved, o.realHome) && (p.Where != "project" || within(o.realHome, o.project)) {
		p.Short = relative("~", o.realHome, resolved)
	}
	p.Outside = err == nil && p.Where != "project"
	p.Replaces = p.Replaces && err == nil && info.Mode().IsRegular() && info.Size() > 0
	likeFolder := filepath.Ext(strings.TrimLeft(filepath.Base(resolved), ".")) == ""
	p.Many = p.Many || recursive && (err == nil && info.IsDir() || err != nil && likeFolder)
	for _, own := range slices.Sorted(maps.Keys(o.own)) {
		p.Above = p.Above || within(own, resolved)
		if within(resolved, own) {
			p.Own = o.own[own]
		}
	}
	return p
}

// isTemporary reports whether a name is in a folder for temporary files, apart from the project and the home folder.
func (o *observer) isTemporary(name string) bool {
	return slices.ContainsFunc(o.temps, func(temp string) bool {
		first, _, _ := strings.Cut(strings.TrimPrefix(relative(".", temp, name), "./"), "/")
		top := filepath.Join(temp, first)
		return within(name, temp) && strings.Trim(first, ".*") != "" && !within(o.project, top) && !within(o.realHome, top)
	})
}

func relative(prefix, folder, name string) string {
	rest := strings.Trim(filepath.ToSlash(name[min(len(folder), len(name)):]), "/")
	return strings.TrimSuffix(prefix+"/"+rest, "/")
}

func (o *observer) absolute(dir, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return o.home + name[1:]
	} else if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// within ignores case, as some file systems do.
func within(name, folder string) bool {
	rest, err := filepath.Rel(strings.ToLower(folder), strings.ToLower(name))
	return err == nil && filepath.IsLocal(rest)
}

// resolve follows each link in a path, also where the path or a link's target is not there yet.
func resolve(name string, links int) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	dir, base := filepath.Split(strings.TrimRight(filepath.ToSlash(name), "/"))
	if dir == "" || base == "" {
		return filepath.Clean(name)
	}
	parent := resolve(dir, links)
	target, err := os.Readlink(filepath.Join(parent, base))
	if err != nil || links == maxLinks {
		return filepath.Join(parent, base)
	} else if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return resolve(target, links+1)
}
