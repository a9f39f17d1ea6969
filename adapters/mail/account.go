package mail

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/mail/internal/maildir"
	"github.com/writ-engine/writ/adapters/mail/internal/remote"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// An account is the assistant's address and mailboxes.
type account struct {
	self     action.MailAddress
	owner    string          // the first of the owner's addresses
	owners   map[string]bool // all of them, as parties
	receiver receiver
	inbox    inbox
	outbox   outbox

	copies *remote.Inbox // where a copy of each reply is filed; nil files none
	sent   string        // the folder for that; empty asks the server
}

// An inbox is a Maildir or an IMAP account. Read's error wraps [engine.ErrRefused] only if the message is gone.
type inbox interface {
	Origins() []string
	List(ctx context.Context, p engine.Permit, params action.MailListParams, limit int) (action.MailListResult, error)
	Read(ctx context.Context, p engine.Permit, id string, limit int64) (remote.Message, error)
}

// An outbox is a Maildir or a submission server. Submit's errors follow [engine.Adapter].
type outbox interface {
	Origins() []string
	Submit(ctx context.Context, p engine.Permit, e remote.Envelope, data []byte) (warnings []string, err error)
	Check(ctx context.Context, p engine.Permit, e remote.Envelope) error
}

func newAccount(c Config, client *egress.Client) (a *account, err error) {
	client.Keyring.Hold("mail.password", c.Password)
	client.Keyring.Hold("mail.outbox_password", c.OutboxPassword)

	a = &account{self: action.MailAddress{Address: c.Address}}
	if c.Address == "" {
		return nil, errors.New("mail.address is not set: give the assistant's own address")
	}
	if a.self.Party, err = Party(c.Address); err != nil {
		return nil, fmt.Errorf("mail.address: %w", err)
	}
	if len(c.Owner) == 0 {
		return nil, errors.New("mail.owner is not set: give the owner's address, or a list of them")
	}
	a.owner = c.Owner[0]
	if a.owners, err = ownerParties(c.Owner); err != nil {
		return nil, err
	}
	if a.owners[a.self.Party] {
		return nil, fmt.Errorf("mail.owner and mail.address are both %q: give the assistant its own address", a.self.Party)
	}
	if a.receiver, err = newReceiver(c.Receiver, c.ReceiverName); err != nil {
		return nil, err
	}
	return a, a.connect(c, client)
}

func (a *account) connect(c Config, client *egress.Client) error {
	if c.Password != "" && c.Tokens != nil {
		return errors.New("mail has both a password and oauth: keep one")
	}
	access := remote.Access{Client: client, TLSName: c.TLSName, User: c.Address, Password: c.Password, Tokens: c.Tokens}
	in, imap, err := mailbox(c.Inbox, access, "imaps")
	if err != nil {
		return fmt.Errorf("mail.inbox: %w", err)
	}
	if c.OutboxPassword != "" {
		access.Password, access.Tokens = c.OutboxPassword, nil
	}
	out, smtp, err := mailbox(c.Outbox, access, "smtps", "smtp")
	if err != nil {
		return fmt.Errorf("mail.outbox: %w", err)
	}
	if imap == nil && in == out {
		return fmt.Errorf("mail.inbox and mail.outbox are both %q: give replies a folder of their own", c.Inbox)
	}
	a.inbox, a.outbox = in, out
	if smtp != nil {
		a.outbox = smtp
	}
	if imap == nil {
		return nil
	}
	remoteInbox := remote.NewInbox(imap, c.Recheck)
	a.inbox = remoteInbox
	if strings.EqualFold(c.Sent, "INBOX") {
		return errors.New("mail.sent is INBOX: name another folder, or none")
	}
	if smtp != nil && !strings.EqualFold(c.Sent, "none") && (c.Sent != "" || !smtp.FilesCopies()) {
		a.copies, a.sent = remoteInbox, c.Sent
	}
	return nil
}

// mailbox returns a folder or a server.
func mailbox(place string, access remote.Access, schemes ...string) (folder, *remote.Server, error) {
	if place == "" {
		return folder{}, nil, fmt.Errorf("it is not set: write %s://USER@HOST, or the path of a Maildir", schemes[0])
	}
	if strings.Contains(place, "://") {
		server, err := remote.NewServer(place, access, schemes...)
		return folder{}, server, err
	}
	path, err := filepath.Abs(place)
	return folder{maildir.Dir(path)}, nil, err
}
