package mail

import (
	"context"
	"fmt"
	"time"

	"github.com/writ-engine/writ/adapters/mail/internal/maildir"
	"github.com/writ-engine/writ/adapters/mail/internal/remote"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const pollEvery = 250 * time.Millisecond

// A folder is a Maildir as an inbox or an outbox.
type folder struct{ dir maildir.Dir }

func (folder) Origins() []string { return nil }

func (f folder) List(
	ctx context.Context, _ engine.Permit, p action.MailListParams, limit int,
) (action.MailListResult, error) {
	if p.Latest > 0 {
		ids, err := f.dir.Latest(p.Latest)
		return action.MailListResult{IDs: ids}, err
	}
	deadline := time.Now().Add(time.Duration(p.Wait) * time.Second)
	for {
		ids, err := f.dir.List(limit)
		left := time.Until(deadline)
		if err != nil || len(ids) > 0 || left <= 0 {
			return action.MailListResult{IDs: ids}, err
		}
		select {
		case <-ctx.Done():
			return action.MailListResult{}, fmt.Errorf("waiting for mail: %w", context.Cause(ctx))
		case <-time.After(min(left, pollEvery)):
		}
	}
}

func (f folder) Read(_ context.Context, _ engine.Permit, id string, limit int64) (remote.Message, error) {
	return f.dir.Read(id, limit)
}

func (f folder) Submit(_ context.Context, _ engine.Permit, _ remote.Envelope, data []byte) ([]string, error) {
	if err := f.dir.Deliver(data); err != nil {
		return nil, fmt.Errorf("writing to mail.outbox: %w", err)
	}
	return nil, nil
}

func (f folder) Check(context.Context, engine.Permit, remote.Envelope) error { return f.dir.Check() }
