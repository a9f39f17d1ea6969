package mail

import (
	"context"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/mail/internal/remote"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// traceRewrittenParent finds the thread of an answer to a reply whose Message-ID Microsoft has replaced with its own.
// Most answers also name the thread's earlier messages in References. For one that names only the reply, the copy in
// the sent folder tells which message that reply answered.
func (a *account) traceRewrittenParent(ctx context.Context, permit engine.Permit, m *action.MailMessage) error {
	inbox, isIMAP := a.inbox.(*remote.Inbox)
	if !isIMAP || len(m.Parents) != 1 || len(m.Reply.References) == 0 {
		return nil
	}
	parent := m.Reply.References[0]
	if refOf(parent) != m.Parents[0] || !strings.HasSuffix(lower(parent), ".outlook.com>") {
		return nil
	}
	data, err := inbox.SentHeader(ctx, permit, parent)
	if err != nil {
		return err
	}
	sent, _, _ := readHeader(data) // no copy, or an unreadable one, names nothing
	for _, id := range messageIDs(sent.Get("X-Microsoft-Original-Message-ID") + " " + sent.Get("In-Reply-To")) {
		if ref := parentRef(id, a.self); ref != m.Ref && !slices.Contains(m.Parents, ref) && len(m.Parents) < maxThread {
			m.Parents = append(m.Parents, ref)
		}
	}
	return nil
}
