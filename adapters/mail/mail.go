package mail

import (
	_ "embed"
	"fmt"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

//go:embed params.yaml
var paramsFile []byte

// Config is the mail section of writ.yaml, with its secrets read.
type Config struct {
	Address string   // the assistant's address
	Owner   []string // the owner's addresses

	Receiver     string // whose Authentication-Results to believe: gmail, microsoft, fastmail, own, or nobody's
	ReceiverName string // the name that an own server puts in them

	Inbox  string // the path of a Maildir, or imaps://user@host
	Outbox string // the path of another, which is made when it is first needed, or smtps:// or smtp:// (STARTTLS)

	// The rest is for servers.
	Password       string
	OutboxPassword string             // if it is another
	Tokens         egress.TokenSource // in place of Password
	TLSName        string             // the name in their certificates, if it is not the host's
	Sent           string             // the IMAP folder for copies of replies, or "none"; empty finds out
	Recheck        time.Duration      // how often a waiting connection is tested; zero means 5 minutes
}

// Format keeps the passwords out of whatever prints a Config.
func (c Config) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "mail.Config for %s", c.Address) }

// Kinds returns the kinds of the family mail. It touches no file or server, and makes the passwords known to the
// client's keyring.
func Kinds(c Config, client *egress.Client) ([]engine.Kind, error) {
	a, err := newAccount(c, client)
	if err != nil {
		return nil, err
	}
	schemas := typed.Schemas(paramsFile)
	return []engine.Kind{
		typed.Kind(action.MailList, schemas["list"], a.describeList, a.list),
		typed.Kind(action.MailFile, schemas["file"], describeFile, a.file),
		typed.Kind(action.MailRead, schemas["read"], a.describeRead, a.read),
		typed.Kind(action.MailAdmit, schemas["admit"], a.describeAdmit, a.admit),
		typed.Kind(action.MailMute, schemas["admit"], describePlace, mute),
		typed.Kind(action.MailSend, schemas["send"], a.describeSend, a.send),
		typed.Kind(action.MailCheck, schemas["check"], a.describeCheck, a.check),
	}, nil
}
