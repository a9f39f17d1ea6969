package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	mailbox "github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
)

// MailAssistant wires the mail assistant. In a dry run its mailbox is left as it is: mail.file and mail.send are
// decided, and then not carried out. The caller brings a scratch ledger for that.
func (p *Project) MailAssistant(ctx context.Context, l *ledger.Ledger, dry bool) (*mail.Assistant, error) {
	style, styleErr := p.Style()
	zone, zoneErr := p.Zone()
	env, err := p.agentEnv(ctx, l, mail.Name, dry, func(w *Wiring) error {
		// Without a sign-in every proposal could only fail, so none is made.
		return errors.Join(w.Faults[Model], cmp.Or(w.Faults[Mail], w.SignIn(Mail)), w.Faults[Contacts],
			cmp.Or(w.Faults[Calendar], zoneErr), w.Faults[Search], styleErr)
	})
	if err != nil {
		return nil, err
	}
	a := &mail.Assistant{Env: env, Style: style, Zone: zone, Calendar: p.HasCalendar(), Search: p.HasSearch()}
	for _, address := range p.Mail.Owner {
		party, err := mailbox.Party(address)
		if err != nil {
			return nil, err
		}
		a.Owners = append(a.Owners, party)
	}
	return a, nil
}

// Style reads how the assistant writes.
func (p *Project) Style() (mail.Style, error) {
	m := p.Mail
	prompt, err := readPrompt("drafter", p.Prompts.Drafter)
	if err != nil {
		return mail.Style{}, fmt.Errorf("%s: %w", p.Source, err)
	}
	return mail.Style{
		OwnerName: m.OwnerName, Language: m.Language, Tone: m.Tone, Signature: m.Signature, Prompt: prompt,
		DraftTokens: p.Model.DraftTokens,
	}, nil
}
