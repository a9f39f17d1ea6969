package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/policies"
)

// A Use is something that a project can be for.
type Use struct {
	Name   string
	Agents []string  // whose grants it needs
	Next   [2]string // the commands to run first
}

// Uses are all that a project can be for.
var Uses = []Use{
	{"coding", []string{"default", "claude-code", "codex", "openclaw"}, [2]string{"writ doctor",
		"writ hook claude-code --print-config   # or codex; paste it into the host's settings"}},
	{"tools", []string{"default"}, [2]string{"writ mcp tools   # once your servers are under mcp in writ.yaml",
		"writ mcp   # as the server of your MCP host"}},
	{"mail", []string{"mail", "mail-drafter"}, [2]string{"writ doctor", "writ run mail"}},
	{"moltbook", []string{"moltbook"}, [2]string{"writ moltbook register --name NAME", "writ run moltbook"}},
}

// A Mailbox is what a new project's mail section starts from. Without a Provider, the addresses are optional too.
type Mailbox struct{ Provider, Address, Owner string }

// A project is what the starter's templates are filled in with.
type project struct {
	Coding, Tools, Mail, Moltbook bool
	Chosen                        bool // else it is for everything

	Address, Owner, Receiver, Inbox, Outbox, SignIn string

	agents, mailOrigins []string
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
	bundle, voice := filepath.Join(dir, "policies"), filepath.Join(dir, "moltbook")
	for _, path := range []string{filepath.Join(dir, "writ.yaml"), bundle, voice} {
		if _, err := os.Lstat(path); err == nil && (path != voice || p.Moltbook) {
			return fmt.Errorf("%s is there already, and nothing was written: name another folder", path)
		}
	}
	files, err := read(policies.FS())
	files[sums], files[load.SettingsFile] = sumsOf(files), p.grants(files[load.SettingsFile])
	for name, text := range files {
		err = cmp.Or(err, writeFile(filepath.Join(bundle, name), text))
	}
	for _, name := range []string{"persona.txt", "topics.txt"} {
		if text, _ := fs.ReadFile(moltbook.Files, "voice/"+name); p.Moltbook { // both are built in
			err = cmp.Or(err, writeFile(filepath.Join(voice, name), string(text)))
		}
	}
	if err == nil && m.Provider != "" {
		err = os.MkdirAll(filepath.Join(dir, "secrets"), 0o700)
	}
	for _, folder := range []string{"new", "cur", "tmp"} {
		if p.Chosen && p.Mail && m.Provider == "" {
			err = cmp.Or(err, os.MkdirAll(filepath.Join(dir, p.Inbox, folder), 0o700))
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(ignorePrivate(dir), p.writeStarter(dir), createLedger(dir))
}

func projectFor(names []string) (project, error) {
	has := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	p := project{Coding: has("coding"), Tools: has("tools"), Mail: has("mail"), Moltbook: has("moltbook"),
		Chosen: len(names) > 0, agents: []string{"operator"}}
	for _, name := range names {
		i := slices.IndexFunc(Uses, func(u Use) bool { return u.Name == name })
		if i < 0 {
			return p, fmt.Errorf("--for is %q: write coding, tools, mail or moltbook", name)
		}
		p.agents = append(p.agents, Uses[i].Agents...)
	}
	return p, nil
}

// An agent's line in the settings, with the comment that heads its group.
var grantLine = regexp.MustCompile(`(?m)(?:^\n  #.*\n)?^  ([\w-]+): \{kinds: .*\n`)

// grants returns the settings with only the agents that the project needs.
func (p project) grants(settings string) string {
	return grantLine.ReplaceAllStringFunc(settings, func(line string) string {
		switch agent := grantLine.FindStringSubmatch(line)[1]; {
		case p.Chosen && !slices.Contains(p.agents, agent):
			return ""
		case p.Chosen && agent == "default":
			return strings.Replace(line, "origins: []", "origins: [], unlisted: hold", 1)
		case p.mailOrigins != nil && agent == "mail":
			return strings.Replace(line, "origins: []", `origins: ["`+strings.Join(p.mailOrigins, `", "`)+`"]`, 1)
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

func (p *project) setMailbox(m Mailbox) error {
	name := strings.ToLower(m.Provider)
	host, hosted := providers[name]
	switch {
	case !p.Mail && m != Mailbox{}:
		return errors.New("--provider, --address and --owner are for a mail assistant: add --for mail")
	case name != "" && !hosted:
		return fmt.Errorf("--provider is %q: write gmail, microsoft or fastmail, or leave it out and see "+
			"docs/providers.md", m.Provider)
	case hosted && (m.Address == "" || m.Owner == ""): // a sample address must not reach a real server
		return errors.New("--provider needs --address, the assistant's own, and --owner, yours")
	case hosted:
		p.mailOrigins = append([]string{host.inbox, host.outbox}, host.origins...)
	default:
		name, host = "gmail", provider{inbox: "mail/inbox", outbox: "mail/outbox", signIn: "# " + appPassword}
	}
	address, owner := cmp.Or(m.Address, "assistant@example.com"), cmp.Or(m.Owner, "owner@example.com")
	p.Address, p.Owner = inYAML(address), inYAML(owner)
	p.Receiver, p.Inbox, p.Outbox, p.SignIn = name, host.inbox, host.outbox, host.signIn
	return checkAddresses(address, owner)
}

func checkAddresses(address, owner string) error {
	self, err := mail.Party(address)
	if err != nil {
		return fmt.Errorf("--address: %w", err)
	}
	other, err := mail.Party(owner)
	if err != nil {
		return fmt.Errorf("--owner: %w", err)
	}
	if self == other {
		return fmt.Errorf("--address and --owner are both %q: give the assistant a mailbox of its own", self)
	}
	return nil
}

// inYAML quotes an address that begins with a character which means something there.
func inYAML(address string) string {
	if strings.ContainsAny(address[:1], "!#%&'*{|}`") {
		return strconv.Quote(address)
	}
	return address
}

func ignorePrivate(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	ignored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, private := range []string{"state/", "/mail/", "secrets/"} {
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
