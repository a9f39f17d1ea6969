package mail

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/adapters/mail/internal/remote"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// Until its outcome is recorded, a crash leaves a reply unknown, so filing its copy may not take long.
const copyTimeout = 30 * time.Second

func (a *account) sendingOrigins() []string {
	if a.copies == nil {
		return a.outbox.Origins()
	}
	return slices.Concat(a.outbox.Origins(), a.copies.Origins())
}

func (a *account) send(ctx context.Context, permit engine.Permit, p action.MailSendParams) (engine.Result, error) {
	data, err := compose(p, a.self, time.Now())
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: composing the reply: %w", engine.ErrNotSent, err)
	}
	if err := ctx.Err(); err != nil {
		return engine.Result{}, fmt.Errorf("%w: %w", engine.ErrNotSent, err)
	}
	sent := action.MailSendResult{MessageID: replyID(p.Ref, a.self)}
	if sent.Warnings, err = a.outbox.Submit(ctx, permit, a.envelope(slices.Concat(p.To, p.Cc)), data); err != nil {
		return engine.Result{}, err
	}

	// The reply has left, and nothing that follows may make it look otherwise.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), copyTimeout)
	defer cancel()
	name, err := a.sentFolder(ctx, permit)
	if name != "" && err == nil {
		err = a.copies.FileCopy(ctx, permit, name, sent.MessageID, data)
	}
	if err != nil {
		sent.Warnings = append(sent.Warnings, fmt.Sprintf("no copy was filed in %q: %.300s", name, err))
	}
	return engine.Result{Value: sent}, nil
}

// envelope takes addresses that were checked before.
func (a *account) envelope(recipients []string) remote.Envelope {
	from, _ := addressHeader([]string{a.self.Address})
	e := remote.Envelope{From: from}
	for _, address := range recipients {
		to, _ := addressHeader([]string{address})
		if party, _ := Party(address); a.owners[party] {
			e.Owners = append(e.Owners, to)
		} else {
			e.Guests = append(e.Guests, to)
		}
	}
	return e
}

func (a *account) sentFolder(ctx context.Context, permit engine.Permit) (string, error) {
	if a.copies == nil || a.sent != "" {
		return a.sent, nil
	}
	return a.copies.SentFolder(ctx, permit)
}

func (a *account) describeCheck(struct{}) (engine.Effect, error) {
	return engine.Effect{Origins: a.sendingOrigins()}, nil
}

func (a *account) check(ctx context.Context, permit engine.Permit, _ struct{}) (engine.Result, error) {
	if err := a.outbox.Check(ctx, permit, a.envelope([]string{a.owner})); err != nil {
		return engine.Result{}, err
	}
	name, err := a.sentFolder(ctx, permit)
	return engine.Result{Value: action.MailCheckResult{Sent: name}}, err
}
