package mail

import (
	"context"
	"fmt"
	"slices"

	"github.com/writ-engine/writ/adapters/mail/internal/maildir"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/text"
)

const (
	maxListed = 1000
	maxSize   = 25_000_000 // bytes of one message
	maxText   = 32_000     // characters
	maxLinks  = 20         // of one message of the owner's
	maxLink   = 1000       // bytes
)

func (a *account) describeList(action.MailListParams) (engine.Effect, error) {
	return engine.Effect{Origins: a.inbox.Origins()}, nil
}

func (a *account) list(ctx context.Context, permit engine.Permit, p action.MailListParams) (engine.Result, error) {
	list, err := a.inbox.List(ctx, permit, p, maxListed)
	return engine.Result{Value: list}, err
}

func describeFile(p action.MailFileParams) (engine.Effect, error) {
	for _, id := range p.IDs {
		if err := maildir.CheckID(id); err != nil {
			return engine.Effect{}, err
		}
	}
	return engine.Effect{}, nil
}

func (a *account) file(ctx context.Context, permit engine.Permit, p action.MailFileParams) (engine.Result, error) {
	inbox, isFolder := a.inbox.(folder)
	if !isFolder {
		return engine.Result{}, fmt.Errorf("%w: an IMAP inbox is never changed: keep the list's cursor", engine.ErrRefused)
	}
	var taken []string
	for id, digest := range p.Earlier {
		if m, _, err := a.fetch(ctx, permit, id); err == nil && m.Digest != digest { // File reports any fault
			taken = append(taken, id)
		}
	}
	return engine.Result{}, inbox.dir.File(p.IDs, taken...)
}

func (a *account) describeRead(p action.MailReadParams) (engine.Effect, error) {
	return engine.Effect{Origins: a.inbox.Origins()}, maildir.CheckID(p.ID)
}

func (a *account) read(ctx context.Context, permit engine.Permit, p action.MailReadParams) (engine.Result, error) {
	m, _, err := a.fetch(ctx, permit, p.ID)
	if err != nil {
		return engine.Result{}, err
	}
	if err := a.traceRewrittenParent(ctx, permit, &m); err != nil {
		return engine.Result{}, err
	}
	// Without a value the fact is removed, so the sender of an earlier read cannot stand for this message.
	sender := engine.Fact{Scope: engine.ScopeRun, Name: "sender"}
	if len(m.From) == 1 {
		sender.Value = m.From[0].Party
	}
	message := engine.Fact{Scope: engine.ScopeRun, Name: "message", Value: m}
	return engine.Result{Value: m, Facts: []engine.Fact{message, sender}}, nil
}

func (a *account) describeAdmit(p action.MailAdmitParams) (engine.Effect, error) {
	effect, err := describePlace(p)
	effect.Origins = a.inbox.Origins()
	return effect, err
}

func describePlace(p action.MailAdmitParams) (engine.Effect, error) {
	effect := engine.Effect{Subjects: subjects(p.Ref, p.Thread)}
	if p.Parent != "" {
		effect.Subjects["parent"] = "message:" + p.Parent
	}
	return effect, maildir.CheckID(p.ID)
}

func subjects(ref, thread string) map[string]string {
	return map[string]string{"message": "message:" + ref, "thread": "thread:" + thread}
}

func (a *account) admit(ctx context.Context, permit engine.Permit, p action.MailAdmitParams) (engine.Result, error) {
	m, text, err := a.fetch(ctx, permit, p.ID)
	switch {
	case err != nil:
		return engine.Result{}, err
	case m.Digest != p.Digest:
		return engine.Result{}, fmt.Errorf("%w: the message %q has changed since it was read", engine.ErrRefused, p.ID)
	case m.Problem != "":
		return engine.Result{}, fmt.Errorf("%w: the message %q cannot be read: %s", engine.ErrRefused, p.ID, m.Problem)
	}
	text = cut(text, maxText)
	return engine.Result{Value: action.MailAdmitResult{Text: text}, Facts: a.ownerLinks(m, text)}, nil
}

// ownerLinks tells policy, for the message's thread, which links the owner wrote in it.
func (a *account) ownerLinks(m action.MailMessage, body string) []engine.Fact {
	if len(m.From) != 1 || !a.owners[m.From[0].Party] {
		return nil
	}
	links := slices.DeleteFunc(text.OwnLinks(body), func(link string) bool { return len(link) > maxLink })
	if len(links) == 0 {
		return nil
	}
	return []engine.Fact{{Scope: "thread", Name: "owner_links:" + m.Ref, Value: links[:min(len(links), maxLinks)]}}
}

// mute has nothing to do: the mark that policy sets on the thread is the whole effect.
func mute(context.Context, engine.Permit, action.MailAdmitParams) (engine.Result, error) {
	return engine.Result{}, nil
}

// fetch returns the facts and the text of one message, both from the same bytes.
func (a *account) fetch(ctx context.Context, permit engine.Permit, id string) (action.MailMessage, string, error) {
	stored, err := a.inbox.Read(ctx, permit, id, maxSize)
	if err != nil {
		return action.MailMessage{}, "", err
	}
	var m action.MailMessage
	var text string
	if stored.Size > maxSize {
		m = blank(fmt.Appendf(nil, "unread %d %s", stored.Size, id))
		m.Problem = action.MailTooLarge
	} else {
		m, text = observe(stored.Data, a.self, a.receiver)
	}
	m.ID, m.Arrived = id, stored.Arrived
	return m, text, nil
}

// cut returns the first n characters of s.
func cut(s string, n int) string { return fmt.Sprintf("%.*s", n, s) }
