package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/adapters/mail"
)

// A provider is a hosted mail service. Its name is also its receiver profile.
type provider struct {
	inbox, outbox string   // origins
	signIn        string   // the line for writ.yaml
	origins       []string // what signing in reaches besides
}

const appPassword = "password_file: secrets/mail-password # an app password; the file must have mode 0600"

var providers = map[string]provider{
	"gmail": {
		inbox: "imaps://imap.gmail.com", outbox: "smtps://smtp.gmail.com", signIn: appPassword,
	},
	"fastmail": {
		inbox: "imaps://imap.fastmail.com", outbox: "smtps://smtp.fastmail.com",
		signIn: appPassword,
	},
	"microsoft": {
		inbox:   "imaps://outlook.office365.com",
		outbox:  "smtp://smtp.office365.com:587",
		signIn:  `oauth: {provider: microsoft, client_id: "", tenant: common} # fill it in, then run: writ login mail`,
		origins: []string{"https://login.microsoftonline.com"},
	},
}

// SignInStep says what a person must do before a new project can sign in to its provider.
func (m Mailbox) SignInStep() string {
	name := strings.ToLower(m.Provider)
	step := "Fill in mail.oauth in writ.yaml, and run `writ login mail`"
	if providers[name].signIn == appPassword {
		step = "Put an app password in secrets/mail-password, and run chmod 600 on it"
	}
	return step + " (docs/mail-providers.md#" + name + ")."
}

// A Mailbox is what a new project's mail section starts from. Without a Provider, the addresses are optional too.
type Mailbox struct{ Provider, Address, Owner string }

func (p *project) setMailbox(m Mailbox) error {
	name := strings.ToLower(m.Provider)
	host, hosted := providers[name]
	switch {
	case !p.For["mail"] && m != Mailbox{}:
		return errors.New("--provider, --address and --owner are for a mail assistant: add --for mail")
	case name != "" && !hosted:
		return fmt.Errorf("--provider is %q: write gmail, microsoft or fastmail, or leave it out and see "+
			"docs/mail-providers.md", m.Provider)
	case hosted && (m.Address == "" || m.Owner == ""): // a sample address must not reach a real server
		return errors.New("--provider needs --address, the assistant's own, and --owner, yours")
	case hosted:
		p.origins["mail"] = append([]string{host.inbox, host.outbox}, host.origins...)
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

// makeMailFolders makes the folder for a provider's password, or else the Maildir of a project that is for mail.
func makeMailFolders(p project, dir string) (err error) {
	if p.origins["mail"] != nil {
		return os.MkdirAll(filepath.Join(dir, "secrets"), 0o700)
	}
	for _, folder := range []string{"new", "cur", "tmp"} {
		if p.Chosen {
			err = cmp.Or(err, os.MkdirAll(filepath.Join(dir, p.Inbox, folder), 0o700))
		}
	}
	return err
}
