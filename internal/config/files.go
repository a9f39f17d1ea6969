package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A configuredFile is a file or folder that writ.yaml names.
type configuredFile struct {
	key  string
	path *string // it may be empty, or a URL
	role string  // what policy is told that it is
	// live says that it is not read once, when an engine is wired, so a change in it calls for no new engine.
	live bool
}

// The roles of a configured file, besides the bundle's, which is "policy". No agent's tool may touch one, whatever
// its role.
const (
	roleConfiguration = "configuration"
	roleSecrets       = "secrets"
	roleState         = "state"
)

// files returns each key with a tag such as `file:"secrets"` or `file:"state,live"`. The list serves to resolve their
// paths, to notice a change, and to keep tools away. What is inside a list goes by the key of the list.
func (c *keys) files() (all []configuredFile) {
	var walk func(v reflect.Value, key, tag string, inList bool)
	walk = func(v reflect.Value, key, tag string, inList bool) {
		switch {
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				inner := key
				if !inList {
					inner += "." + cmp.Or(field.Tag.Get("mapstructure"), strings.ToLower(field.Name))
				}
				walk(value, inner, field.Tag.Get("file"), inList)
			}
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i), key, tag, true)
			}
		case v.Type() == reflect.TypeFor[map[string]*Agent]():
			for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
				walk(reflect.ValueOf(cmp.Or(c.Agents[name], new(Agent))).Elem(), key+"."+name, "", false)
			}
		case tag != "":
			role, live := strings.CutSuffix(tag, ",live")
			all = append(all, configuredFile{key[1:], v.Addr().Interface().(*string), role, live})
		}
	}
	walk(reflect.ValueOf(c).Elem(), "", "", false)
	return all
}

// A shell would expand these, and Writ would make a folder of that name.
var unexpanded = lazyregexp.New(`^~[\w.-]+([/\\]|$)|(^|[/\\])(\$[A-Za-z_]|%\w+%)|\$[{(]`)

// resolvePaths makes each path in the file relative to the file. One from a variable stays relative to the working
// directory. In both, ~/ is the home folder.
func (c *Config) resolvePaths(noEnv bool) (fault error) {
	c.Moltbook.KeyFile = cmp.Or(c.Moltbook.KeyFile, filepath.Join("secrets", "moltbook.json"))
	c.Mail.OAuth.TokenFile = cmp.Or(c.Mail.OAuth.TokenFile, filepath.Join("secrets", "mail-token.json"))
	c.Calendar.OAuth.TokenFile = cmp.Or(c.Calendar.OAuth.TokenFile, filepath.Join("secrets", "calendar-token.json"))
	for i, s := range c.MCP.Servers {
		if s.Command == "" {
			c.MCP.Servers[i].OAuth.TokenFile = cmp.Or(s.OAuth.TokenFile, filepath.Join("secrets", "mcp-"+s.Name+"-token.json"))
		}
	}
	for _, f := range c.files() {
		path := *f.path
		rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/")
		switch variable := "WRIT_" + strings.ToUpper(strings.ReplaceAll(f.key, ".", "_")); {
		case IsURL(path):
		case unexpanded.MatchString(path):
			fault = cmp.Or(fault, fmt.Errorf("%s: %s is %q, and no variable or user's name in a path is expanded: "+
				"write the whole path, or begin it with ~/", c.placeOf(path), f.key, path))
		case inHome:
			home, err := os.UserHomeDir()
			*f.path = filepath.Join(home, rest)
			if err != nil {
				fault = cmp.Or(fault, fmt.Errorf("%s: %s: %w: write the whole path", c.placeOf(path), f.key, err))
			}
		case noEnv || os.Getenv(variable) == "":
			*f.path = c.Beside(path)
		}
	}
	return fault
}

// Beside returns a path relative to writ.yaml.
func (c *Config) Beside(name string) string {
	if name == "" || filepath.IsAbs(name) || IsURL(name) {
		return name
	}
	return filepath.Join(filepath.Dir(c.File), name)
}

// IsURL tells a URL from a path.
func IsURL(source string) bool { return strings.Contains(source, "://") }

// StateDir returns the project's state folder, or "" if its ledger is in a folder that others may share.
func (c *Config) StateDir() string {
	if IsURL(c.Ledger) {
		return c.Beside("state")
	} else if dir := filepath.Dir(c.Ledger); filepath.Base(dir) == "state" {
		return dir
	}
	return ""
}

// OwnFiles returns the role of each file and folder that is Writ's own, by its absolute path.
func (c *Config) OwnFiles() map[string]string {
	own := map[string]string{}
	add := func(what string, paths ...string) {
		for _, path := range paths {
			if absolute, err := filepath.Abs(path); err == nil && path != "" && !IsURL(path) {
				own[absolute] = what
			}
		}
	}
	for _, f := range c.files() {
		add(f.role, *f.path)
	}
	add(roleConfiguration, c.File)
	for _, suffix := range []string{"-wal", "-shm", "-journal", "-head", "-stop"} {
		add(roleState, c.Ledger+suffix)
	}
	add(roleState, c.StateDir())
	if _, err := os.Stat(c.Beside("secrets")); err == nil {
		add(roleSecrets, c.Beside("secrets"))
	}
	if program, err := os.Executable(); err == nil {
		add("program", program)
	}
	return own
}

// WiredFiles returns the files that are read once, when an engine is wired. A change in one calls for a new engine.
func (c *Config) WiredFiles() (paths []string) {
	for _, f := range c.files() {
		if !f.live {
			paths = append(paths, *f.path)
		}
	}
	return paths
}

// SandboxPaths returns what an agent's sandbox shows besides the working directory.
func (c *Config) SandboxPaths(agent string) (read, write []string, fault error) {
	resolve := func(key string, paths []string) (resolved []string) {
		for _, path := range paths {
			home, err := os.UserHomeDir()
			rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/")
			if path == "" || unexpanded.MatchString(path) || inHome && err != nil {
				fault = cmp.Or(fault, fmt.Errorf("%s: agents.%s.%s has %q, and no variable or user's name in a path is "+
					"expanded: write the whole path, or begin it with ~/", c.placeOf(path), agent, key, path))
			} else if inHome {
				path = filepath.Join(home, rest)
			}
			resolved = append(resolved, c.Beside(path))
		}
		return resolved
	}
	section := c.Agent(agent)
	read, write = resolve("read", section.Read), resolve("write", section.Write)
	return read, write, fault
}
