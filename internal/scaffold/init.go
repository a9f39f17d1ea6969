package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/policies"
)

// A Use is something that a project can be for.
type Use struct {
	Name   string
	Agents []string  // whose grants it needs
	Next   [2]string // the commands to run first

	folder string                            // of its own, which must not be there yet
	setUp  func(p project, dir string) error // makes what it needs besides the starter's files
}

// Uses are all that a project can be for. One that has rules of its own has them in base, in a folder of its name.
var Uses = []Use{
	{Name: "coding", Agents: []string{"default", "claude-code", "codex", "gemini", "openclaw"}, Next: [2]string{
		"writ exec --config writ.yaml -- claude   # in a sandbox; or codex, gemini, any command",
		"writ hook install claude-code --config writ.yaml   # without one; or codex, gemini, openclaw"}},
	{Name: "tools", Agents: []string{"default", "scout"}, Next: [2]string{
		"writ mcp tools   # once your servers are under mcp in writ.yaml; then `writ mcp` is your MCP host's server",
		"writ run scout   # a small agent of your own, on Ollama"}},
	{Name: "mail", Agents: []string{"mail", "mail-drafter"}, Next: [2]string{"writ doctor", "writ run mail"},
		setUp: makeMailFolders},
	{Name: "moltbook", Agents: []string{"moltbook"}, folder: "moltbook", setUp: copyVoice,
		Next: [2]string{"writ moltbook register --name NAME", "writ run moltbook"}},
}

func copyVoice(_ project, dir string) (err error) {
	for _, name := range []string{"persona.txt", "topics.txt"} {
		text, _ := fs.ReadFile(moltbook.Files, "voice/"+name) // both are built in
		err = cmp.Or(err, writeFile(filepath.Join(dir, "moltbook", name), string(text)))
	}
	return err
}

// UseNames lists the uses for a person to choose from.
func UseNames() string {
	var names []string
	for _, use := range Uses {
		names = append(names, use.Name)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// A project is what the starter's templates are filled in with.
type project struct {
	For    map[string]bool // by the name of each use
	Chosen bool            // else it is for everything

	Address, Owner, Receiver, Inbox, Outbox, SignIn string

	Credentials []credential

	uses    []Use
	agents  []string
	origins map[string][]string // by agent
}

// Init writes a new project for the named uses, or for all, into dir, and makes its ledger. It overwrites nothing, and
// adds to a .gitignore that is there.
func Init(dir string, m Mailbox, uses ...string) error {
	p, err := projectFor(uses)
	if err == nil {
		err = p.setMailbox(m)
	}
	if err != nil {
		return err
	}
	bundle, fresh := filepath.Join(dir, "policies"), []string{"writ.yaml", "policies"}
	for _, use := range p.uses {
		fresh = append(fresh, use.folder)
	}
	for _, name := range fresh {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil && name != "" {
			return fmt.Errorf("%s is there already, and nothing was written: name another folder", path)
		}
	}
	files, err := read(policies.FS())
	files[sums], files[load.SettingsFile] = sumsOf(files), p.grants(files[load.SettingsFile])
	for name, text := range files {
		err = cmp.Or(err, writeFile(filepath.Join(bundle, name), text))
	}
	for _, use := range p.uses {
		if err == nil && use.setUp != nil {
			err = use.setUp(p, dir)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(ignorePrivate(dir), p.writeStarter(dir), createLedger(dir))
}

func projectFor(names []string) (project, error) {
	p := project{
		For: map[string]bool{}, Chosen: len(names) > 0, agents: []string{"operator"}, origins: map[string][]string{},
	}
	for _, use := range Uses {
		if !p.Chosen || slices.Contains(names, use.Name) {
			p.For[use.Name], p.uses, p.agents = true, append(p.uses, use), append(p.agents, use.Agents...)
		}
	}
	if p.Chosen && p.For["coding"] {
		p.Credentials = credentialsSet()
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !p.For[name] }); i >= 0 {
		return p, fmt.Errorf("--for is %q: write %s", names[i], UseNames())
	}
	return p, nil
}

// An agent's line in the settings, with the comment that heads its group.
var grantLine = lazyregexp.New(`(?m)(?:^\n  #.*\n)?^  ([\w-]+): \{kinds: .*\n`)

const scoutGrant = "  scout: {kinds: [model.*, http.request, tool.call], routes: [github_read], unlisted: hold}\n"

// grants returns the settings with only the agents that the project needs.
func (p project) grants(settings string) string {
	return grantLine.ReplaceAllStringFunc(settings, func(line string) string {
		agent := grantLine.FindStringSubmatch(line)[1]
		if p.Chosen && p.For["coding"] {
			line = grantRoutes(agent, line)
		}
		switch {
		case p.Chosen && !slices.Contains(p.agents, agent):
			return ""
		case p.Chosen && agent == "default" && p.For["tools"]:
			return strings.Replace(line, "origins: []", "origins: [], unlisted: hold", 1) + scoutGrant
		case p.Chosen && agent == "default":
			return strings.Replace(line, "origins: []", "origins: [], unlisted: hold", 1)
		case p.origins[agent] != nil:
			return strings.Replace(line, "origins: []", `origins: ["`+strings.Join(p.origins[agent], `", "`)+`"]`, 1)
		}
		return line
	})
}

func createLedger(dir string) error {
	l, err := ledger.Open(context.Background(), ledger.Config{Source: filepath.Join(dir, "state", "writ.db")})
	if err != nil {
		return err
	}
	return l.Close()
}

func ignorePrivate(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	ignored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, private := range []string{"state/", "/mail/", "secrets/", "/*.db"} { // a backup is as private as state
		if slices.Contains(strings.Fields(string(ignored)), private) {
			continue
		}
		if len(ignored) > 0 && ignored[len(ignored)-1] != '\n' {
			ignored = append(ignored, '\n')
		}
		ignored = append(ignored, private+"\n"...)
	}
	return writeFile(path, string(ignored))
}
