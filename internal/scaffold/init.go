package scaffold

import (
	"cmp"
	"context"
	_ "embed" // for the template
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/policies"
)

//go:embed writ.yaml
var template string

// The addresses in the template.
const sampleAddress, sampleOwner = "assistant@example.com", "owner@example.com"

// A Mailbox is what a new project's mail section starts from. Without a Provider, the addresses are optional too.
type Mailbox struct{ Provider, Address, Owner string }

// Init writes a new project into dir, and makes its ledger. It overwrites nothing, and adds to a .gitignore that is
// there.
func Init(dir string, m Mailbox) error {
	config, bundle := filepath.Join(dir, "writ.yaml"), filepath.Join(dir, "policies")
	voice := filepath.Join(dir, "moltbook")
	for _, path := range []string{config, bundle, voice} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is there already, and nothing was written: name another folder", path)
		}
	}
	text, settings, err := m.fillIn()
	if err != nil {
		return err
	}
	voiceFiles, _ := fs.Sub(moltbook.Files, "voice") // the name is valid
	if err := errors.Join(os.CopyFS(bundle, policies.FS()), os.CopyFS(voice, voiceFiles)); err != nil {
		return err
	}
	if m.Provider != "" {
		if err := os.MkdirAll(filepath.Join(dir, "secrets"), 0o700); err != nil {
			return err
		}
	}
	text = schemaLine("policies/schemas/config/schema.json") + text
	settings = schemaLine("../schemas/settings/schema.json") + settings
	//nolint:gosec // both files are meant to be committed, and hold no secret
	return errors.Join(ignorePrivate(dir), os.WriteFile(filepath.Join(bundle, load.SettingsFile), []byte(settings), 0o644),
		os.WriteFile(config, []byte(text), 0o644), writeStarter(dir), createLedger(dir), Stamp(bundle, policies.FS()))
}

func createLedger(dir string) error {
	l, err := ledger.Open(context.Background(), ledger.Config{Source: filepath.Join(dir, "state", "writ.db")})
	if err != nil {
		return err
	}
	return l.Close()
}

// fillIn returns writ.yaml and the settings for the mailbox.
func (m Mailbox) fillIn() (config, settings string, err error) {
	name := strings.ToLower(m.Provider)
	p, hosted := providers[name]
	switch {
	case name != "" && !hosted:
		return "", "", fmt.Errorf("--provider is %q: write gmail, microsoft or fastmail, or leave it out and see "+
			"docs/providers.md", m.Provider)
	case hosted && (m.Address == "" || m.Owner == ""): // a sample address must not reach a real server
		return "", "", errors.New("--provider needs --address, the assistant's own, and --owner, yours")
	}
	address, owner := cmp.Or(m.Address, sampleAddress), cmp.Or(m.Owner, sampleOwner)
	if err := checkAddresses(address, owner); err != nil {
		return "", "", err
	}
	data, err := fs.ReadFile(policies.FS(), load.SettingsFile)
	settings = string(data)
	inConfig := []string{sampleAddress, inYAML(address), sampleOwner, inYAML(owner)}
	if hosted {
		inbox := p.inbox
		inConfig = append(inConfig, "receiver: gmail", "receiver: "+name, "inbox: mail/inbox", "inbox: "+inbox,
			"outbox: mail/outbox", "outbox: "+p.outbox, "# "+appPassword, p.signIn)
		origins := `"` + strings.Join(append([]string{inbox, p.outbox}, p.origins...), `", "`) + `"`
		settings = strings.Replace(settings, "model.*], origins: []", "model.*], origins: ["+origins+"]", 1)
	}
	return strings.NewReplacer(inConfig...).Replace(template), settings, err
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
	return os.WriteFile(path, ignored, 0o644) //nolint:gosec // it is meant to be committed
}
