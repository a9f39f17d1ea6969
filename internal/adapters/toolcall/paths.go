package toolcall

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
)

const (
	maxPath  = 4096
	maxLinks = 40
	maxDirs  = 8 // that a command changes to
)

// local is what this machine says of a call. It is input.effect.local.
type local struct {
	Paths   []path   `json:"paths"`
	Command *command `json:"command,omitempty"`

	Mentions         []string `json:"mentions,omitempty"` // the addresses in a send, other than its recipients
	RequiresUser     bool     `json:"requires_user,omitempty"`
	AddressBookError string   `json:"address_book_error,omitempty"`
}

// A path is a file or folder that the arguments name.
type path struct {
	Named    string `json:"named"` // made absolute
	Resolved string `json:"resolved"`
	Outside  bool   `json:"outside"` // it is there, and not in the project
	Own      string `json:"own"`     // which of Writ's own it is, or is in
	Above    bool   `json:"above"`   // it is a folder that has one of those in it
	Loose    bool   `json:"loose"`   // it is only part of a command's word, or of a compound command
}

var (
	pathName    = regexp.MustCompile(`(?i)(path|file|filename|dir|directory|folder|source|destination|cwd)s?(/\d+)?$`)
	mediaName   = regexp.MustCompile(`(?i)(image|pdf|media|attachment)s?(/\d+)?$`) // a file, or a URL or data
	patchStart  = regexp.MustCompile(`^\s*(<<['"]?EOF['"]?\s*)?\*\*\* Begin Patch`)
	strayTag    = regexp.MustCompile(`</arg_value>>+$`)
	separator   = regexp.MustCompile(`[;&|]`)
	plainFlags  = regexp.MustCompile(`^-[fisv]+$`)
	patchedFile = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$`)
)

type observer struct {
	ctx           context.Context
	project, home string
	dirs, roots   []string
	own           map[string]string // by resolved path
	seen          map[string]bool
	local
}

func (d Describer) observe(ctx context.Context, texts []engine.Text, arguments map[string]any, at Place) local {
	o := observer{
		ctx: ctx, project: resolve(cmp.Or(at.Project, at.Dir), 0), dirs: []string{at.Dir}, roots: at.Roots,
		own: map[string]string{}, seen: map[string]bool{}, local: local{Paths: []path{}, RequiresUser: at.RequiresUser},
	}
	o.home, _ = os.UserHomeDir() // without one, ~ stands for nothing
	for _, name := range at.HostFiles {
		o.own[resolve(name, 0)] = "host"
	}
	for name, what := range d.Own {
		o.own[resolve(name, 0)] = what
	}
	if dir, ok := arguments["workdir"].(string); ok {
		o.dirs = append(o.dirs, o.absolute(at.Dir, dir))
	}
	var lines []string
	for _, t := range texts {
		switch {
		case patchStart.MatchString(t.Text):
			for _, match := range patchedFile.FindAllStringSubmatch(t.Text, -1) {
				o.addArgument(match[1], true)
			}
		case t.Path == "/arguments/command" || strings.HasPrefix(t.Path, "/arguments/command/"):
			lines = append(lines, strings.TrimPrefix(t.Text, "file://"))
		case pathName.MatchString(t.Path):
			o.addArgument(t.Text, true)
		case len(t.Text) <= maxPath && mediaName.MatchString(t.Path) && !strings.Contains(t.Text, ":"),
			isRooted(t.Text) && !strings.Contains(strings.TrimSpace(t.Text), "\n"):
			o.addArgument(t.Text, false)
		}
	}
	if lines != nil {
		o.addCommand(readCommand(strings.Join(lines, "\n"))) // several are a compound one
	}
	return o.local
}

// addArgument notes a name both as it is written and as a host may correct it.
func (o *observer) addArgument(name string, surely bool) {
	o.add(strings.TrimPrefix(name, "file://"), surely, false)
	o.add(corrected(name), surely, false)
	if isRooted(name) {
		return
	}
	for _, root := range o.roots { // each is only a guess, so it counts only where it leads to Writ's own files
		known := len(o.Paths)
		o.add(root+string(filepath.Separator)+corrected(name), false, false)
		guesses := slices.DeleteFunc(o.Paths[known:], func(p path) bool { return p.Own == "" && !p.Above })
		o.Paths = o.Paths[:known+len(guesses)]
	}
}

// corrected does to a path what hosts do before they open it. They trim it and decode a file URL. OpenClaw also drops
// a leading @, and the end of a tag that some models leave behind.
func corrected(name string) string {
	name = strings.TrimPrefix(strayTag.ReplaceAllString(strings.TrimSpace(name), ""), "@")
	if len(name) < len("file:") || !strings.EqualFold(name[:len("file:")], "file:") {
		return name
	}
	// As the URL standard has it, tabs and line ends are dropped, and a backslash is a slash.
	u, err := url.Parse(strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(name))
	if err != nil {
		return name
	}
	return u.Path
}

func isRooted(text string) bool {
	name := corrected(text)
	return filepath.IsAbs(name) || strings.HasPrefix(name, "~/")
}

func (o *observer) addCommand(c *command) {
	o.Command = c
	for _, word := range o.landed(c.Words) {
		_, value, _ := strings.Cut(word, "=")
		o.addMatches(word, false)
		o.addMatches(value, false)
		if len(word) > 2 && word[0] == '-' { // as in -oFILE
			o.add(word[2:], false, false)
		}
	}
	pieces := c.pieces()
	for i, piece := range pieces {
		if i > 0 && slices.Contains([]string{"cd", "pushd", "-C"}, pieces[i-1]) && len(o.dirs) < maxDirs {
			o.dirs = append(o.dirs, o.absolute(o.dirs[len(o.dirs)-1], piece))
			clear(o.seen)
		}
		o.addMatches(piece, true)
	}
	if c.Compound {
		for _, part := range separator.Split(home.Replace(c.Flat), -1) {
			for _, word := range o.landed(strings.Fields(part)) {
				o.addMatches(word, true)
			}
		}
	}
}

// landed replaces the folder that a command copies, moves or links into by the names that it would make there.
func (o *observer) landed(words []string) []string {
	if len(words) < 3 || !slices.Contains([]string{"cp", "mv", "ln"}, words[0]) {
		return words
	}
	rest, folder := words[:len(words)-1], words[len(words)-1]
	names := slices.Clone(words)
	if info, err := os.Stat(o.absolute(o.dirs[len(o.dirs)-1], folder)); err == nil && info.IsDir() {
		names = slices.Clone(rest)
	}
	for _, word := range rest[1:] {
		if !strings.HasPrefix(word, "-") {
			sources, _ := filepath.Glob(o.absolute(o.dirs[len(o.dirs)-1], word)) // a faulty pattern is a plain name
			for _, source := range append(sources, word) {
				names = append(names, folder+"/"+filepath.Base(source))
			}
		} else if !plainFlags.MatchString(word) { // it may give the last word another part, as -t does
			names = append(names, folder)
		}
	}
	return names
}

func (o *observer) addMatches(word string, loose bool) {
	o.add(word, false, loose)
	if !strings.ContainsAny(word, "*?[") || o.ctx.Err() != nil {
		return
	}
	for _, dir := range o.dirs {
		matches, _ := filepath.Glob(o.absolute(dir, word)) // a shell passes a faulty pattern on as it is
		for _, match := range matches {
			o.add(match, false, loose)
		}
	}
}

// add notes a name. One that is not surely a path is left out if it is a plain word, and nothing is known of it.
func (o *observer) add(name string, surely, loose bool) {
	if len(name) > maxPath { // the system refuses it, but a program may shorten it first
		name = filepath.Clean(name)
	}
	if name == "" || len(name) > maxPath || o.seen[name] || o.ctx.Err() != nil {
		return
	}
	o.seen[name] = true
	for _, dir := range o.dirs {
		named := o.absolute(dir, name)
		// The system follows a link before it steps back out of it, and many programs step back first.
		for _, resolved := range slices.Compact([]string{resolve(named, 0), resolve(filepath.Clean(named), 0)}) {
			_, err := os.Lstat(resolved)
			p := path{Named: filepath.Clean(named), Resolved: resolved, Loose: loose}
			p.Outside = err == nil && !within(resolved, o.project)
			for _, own := range slices.Sorted(maps.Keys(o.own)) {
				p.Above = p.Above || within(own, resolved)
				if within(resolved, own) {
					p.Own = o.own[own]
				}
			}
			if surely || p.Outside || p.Above || p.Own != "" || strings.Contains(p.Named+resolved, "/.") ||
				strings.HasSuffix(name, ".json") {
				o.Paths = append(o.Paths, p)
			}
		}
	}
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
