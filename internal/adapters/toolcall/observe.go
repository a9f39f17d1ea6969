package toolcall

import (
	"context"
	"iter"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/adapters/toolcall/shell"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// local is what this machine says of a call. It is input.effect.local.
type local struct {
	Paths   []path         `json:"paths"`
	Command *shell.Command `json:"command,omitempty"`
	BuiltIn bool           `json:"built_in,omitempty"`

	Sandboxed bool `json:"sandboxed,omitempty"`
	MCPRead   bool `json:"mcp_read,omitempty"`

	Mentions         []string `json:"mentions,omitempty"` // the addresses in a send, other than its recipients
	RequiresUser     bool     `json:"requires_user,omitempty"`
	Destructive      bool     `json:"destructive,omitempty"`
	Undeclared       []string `json:"undeclared,omitempty"` // the arguments that the tool's schema does not list
	AddressBookError string   `json:"address_book_error,omitempty"`

	listed bool // the settings give the tool's traits
}

// A tool's argument that is named for a path has this use. Its traits say whether it reads or writes.
const open shell.Use = "open"

var (
	pathName = lazyregexp.New(
		`(?i)(path|file|filename|dir|directory|folder|source|destination|cwd)s?(/\d+)?$|/include/\d+$`)
	mediaName   = lazyregexp.New(`(?i)(image|pdf|media|attachment)s?(/\d+)?$`) // a file, or a URL or data
	patchStart  = lazyregexp.New(`^\s*(<<['"]?EOF['"]?\s*)?\*\*\* Begin Patch`)
	strayTag    = lazyregexp.New(`</arg_value>>+$`)
	patchedFile = lazyregexp.New(`(?m)^\s*\*\*\* ((?:Add|Update|Delete) File|Move to): (.+?)\s*$`)
	globOption  = lazyregexp.New(`(?i)dot_?glob|glob_?dots|globignore`)
	linePieces  = lazyregexp.New("[^ ;&|<>(){}`,=@:]+")

	folderArguments = []string{"workdir", "cwd", "dir_path", "directory"} // of a tool that runs a command
)

func (d Describer) observe(ctx context.Context, texts []engine.Text, arguments map[string]any, at Place) local {
	o := newObserver(ctx, d.Own, at)
	seen := local{BuiltIn: at.BuiltIn, RequiresUser: at.RequiresUser, Destructive: at.Destructive}
	seen.Sandboxed, seen.MCPRead = at.Sandboxed, at.Read
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if len(at.Arguments) > 0 && !slices.Contains(at.Arguments, name) {
			seen.Undeclared = append(seen.Undeclared, name)
		}
	}
	// A host may ignore the argument, so a command can run in either folder.
	dirs := []string{at.Dir}
	for _, name := range folderArguments {
		if dir, ok := arguments[name].(string); ok && (name == "workdir" || arguments["command"] != nil) {
			dirs = slices.Compact(append([]string{o.absolute(at.Dir, dir)}, dirs...))
		}
	}
	var words []string
	for _, t := range texts {
		switch {
		case patchStart.MatchString(t.Text):
			o.addPatch(t.Text, dirs, nil)
		case t.Path == "/arguments/command" || strings.HasPrefix(t.Path, "/arguments/command/"):
			words = append(words, t.Text)
		case pathName.MatchString(t.Path), at.Read && isRooted(t.Text):
			o.addArgument(t.Text, dirs, path{Use: open})
		case len(t.Text) <= maxPath && mediaName.MatchString(t.Path) && !strings.Contains(t.Text, ":"):
			o.addArgument(t.Text, dirs, path{Use: shell.ReadFrom})
		case isRooted(t.Text) && !strings.Contains(strings.TrimSpace(t.Text), "\n"):
			o.addArgument(t.Text, dirs, path{Use: shell.List})
		}
	}
	if len(words) == 1 {
		seen.Command = o.addCommand(words[0], dirs)
	} else if len(words) > 1 {
		seen.Command = o.addCommand(shell.Join(words), dirs)
	}
	seen.Paths = o.paths
	return seen
}

func (o *observer) addPatch(patch string, dirs []string, part *int) {
	for _, match := range patchedFile.FindAllStringSubmatch(patch, -1) {
		use := shell.Write
		if match[1] == "Delete File" {
			use = shell.Remove
		}
		o.addArgument(match[2], dirs, path{Use: use, Part: part})
	}
}

// addArgument notes a name both as it is written and as a host may correct it.
func (o *observer) addArgument(name string, dirs []string, p path) {
	for _, dir := range dirs {
		o.add(o.absolute(dir, strings.TrimPrefix(name, "file://")), p, false)
		o.add(o.absolute(dir, corrected(name)), p, false)
	}
	for _, root := range o.roots { // each is only a guess, so it counts only where it leads to Writ's own files
		if !isRooted(name) {
			o.addIf(path.governs, o.absolute(root, corrected(name)), p, false)
		}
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

func (o *observer) addCommand(line string, dirs []string) *shell.Command {
	c := shell.Read(line, shell.Place{Dirs: dirs, Home: o.home, Temp: o.temps[0]})
	o.globsHidden = globOption.MatchString(c.Flat)
	for i, part := range c.Parts {
		for file := range distinct(part.Files) {
			o.addFile(file, path{Use: file.Use, Loose: file.Loose, Replaces: file.Replaces, Part: &i})
		}
		if part.Patch != "" {
			o.addPatch(part.Patch, []string{part.Dir}, &i)
		}
	}
	if c.Unreadable != "" { // any piece of it may be a file
		for piece := range distinct(linePieces.FindAllString(strings.ReplaceAll(c.Flat, "$HOME", "~"), -1)) {
			o.addArgument(piece, dirs, path{Use: shell.Mention, Loose: true})
		}
	}
	return c
}

// distinct passes over repeats, of which a script has many, since each name costs several system calls.
func distinct[T comparable](all []T) iter.Seq[T] {
	return func(yield func(T) bool) {
		seen := map[T]bool{}
		for _, one := range all {
			if !seen[one] && !yield(one) {
				return
			}
			seen[one] = true
		}
	}
}
