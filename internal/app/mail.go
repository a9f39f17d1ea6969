package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/kinds"
)

func (w *Wiring) mail() ([]engine.Kind, error) {
	m := w.project.Mail
	c := mail.Config{
		Address: m.Address, Owner: m.Owner, Receiver: m.Receiver, ReceiverName: m.ReceiverName,
		Inbox: m.Inbox, Outbox: m.Outbox, TLSName: m.TLSName, Sent: m.Sent,
	}
	var err error
	if c.Password, err = w.secret("mail.password", m.PasswordEnv, m.PasswordFile); err != nil {
		return nil, err
	}
	if c.OutboxPassword, err = w.secret("mail.outbox_password", m.OutboxPasswordEnv, m.OutboxPasswordFile); err != nil {
		return nil, err
	}
	if c.Recheck, err = config.Span("mail.recheck", m.Recheck); err != nil {
		return nil, err
	}
	client, err := w.client(Mail, m.CAFile)
	if err != nil {
		return nil, err
	}
	if c.Tokens, err = w.tokens(Mail, m.OAuth, m.Address, client); err != nil {
		return nil, err
	}
	return mail.Kinds(c, client)
}

// addressBook leaves out each file that is faulty, and lets the mail kinds tell policy why.
func (w *Wiring) addressBook() ([]engine.Kind, error) {
	m := w.project.Mail
	book, err := mail.LoadAddressBook(m.Owner, m.Contacts)
	if err != nil {
		readable := slices.DeleteFunc(slices.Clone(m.Contacts), func(file string) bool {
			_, err := mail.LoadAddressBook(nil, []string{file})
			return err != nil
		})
		var ownerErr error
		if book, ownerErr = mail.LoadAddressBook(m.Owner, readable); ownerErr != nil { // the mail section has that fault
			return nil, nil
		}
	}
	w.AddressBook, w.Contacts = book, book.Len()
	for i, k := range w.Kinds {
		if err != nil && kinds.Find(k.Name).Section == Mail {
			w.Kinds[i].Adapter = withoutAddressBook{k.Adapter, w}
		}
	}
	return nil, err
}

func (w *Wiring) addressBookError() string {
	if err := w.Faults[Contacts]; err != nil {
		return err.Error()
	}
	return ""
}

// withoutAddressBook adds to an effect why an address book could not be read.
type withoutAddressBook struct {
	engine.Adapter
	wiring *Wiring
}

func (a withoutAddressBook) Describe(ctx context.Context, act action.Action) (engine.Effect, error) {
	effect, err := a.Adapter.Describe(ctx, act)
	effect.Local = map[string]string{"address_book_error": a.wiring.addressBookError()}
	return effect, err
}

// ReceiverDoubt says what speaks against mail.receiver, if anything does.
func (p *Project) ReceiverDoubt() string {
	name, host := strings.ToLower(p.Mail.Receiver), p.InboxHost()
	if name == "" || name == "none" {
		for name, known := range providers {
			if slices.Contains(known, host) {
				return "mail.receiver is not set, so nobody is authenticated or answered: write receiver: " + name
			}
		}
		return "mail.receiver is not set, so nobody is authenticated or answered: see docs/mail-providers.md"
	}
	if known, hosted := providers[name]; hosted && host != "" && !slices.Contains(known, host) {
		return fmt.Sprintf("mail.receiver is %s, but the inbox is on %s: if that server takes mail from anywhere else, "+
			"anyone can pose as the owner. See docs/mail-providers.md", name, host)
	}
	return ""
}

// providers has the IMAP hosts of each hosted mail service. Its name is also its receiver profile.
var providers = map[string][]string{
	"gmail":     {"imap.gmail.com", "imap.googlemail.com"},
	"fastmail":  {"imap.fastmail.com", "mail.messagingengine.com"},
	"microsoft": {"outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com"},
}
