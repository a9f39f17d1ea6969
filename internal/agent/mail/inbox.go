package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
)

const (
	listWait = 3000 // seconds that one mail.list waits; a connection ends with its token, after about an hour

	inboxRun  = "/inbox" // no message has this id, and `writ submit` cannot leave facts here
	cursorKey = "inbox/cursor"
	healthKey = "inbox/health"
)

// Health is what the assistant last knew of its inbox. It is a stored format.
type Health struct {
	Read    time.Time `json:"read,omitzero"`     // when a list last ended well
	Trouble string    `json:"trouble,omitempty"` // why none has since
	Since   time.Time `json:"since,omitzero"`    // when that began
}

// InboxHealth reads the health from the assistant's state, and reports whether the assistant has ever run.
func InboxHealth(ctx context.Context, state *ledger.State) (h Health, found bool, err error) {
	found, err = state.Get(ctx, healthKey, &h)
	return h, found, err
}

// watch takes in mail as it comes, and says so on arrived.
func (a *Assistant) watch(ctx context.Context, arrived chan<- struct{}) error {
	var last []string
	for failures := 0; ctx.Err() == nil; {
		start := time.Now()
		list, d, err := a.fetch(ctx, listWait)
		if err != nil {
			return err
		}
		select {
		case arrived <- struct{}{}:
		default:
		}
		if time.Since(start) > time.Minute { // it had a good connection, whatever ended it
			failures = 0
		}
		// A message that cannot be filed is listed again at once.
		stuck := len(list.IDs) > 0 && list.Cursor.Mailbox == "" && slices.Equal(list.IDs, last)
		last = list.IDs
		if d.Outcome == action.Done && !stuck {
			failures = 0
			continue
		}
		agent.Sleep(ctx, pause(d, failures))
		failures++
	}
	return nil
}

// pause is how long to leave the inbox alone after so many failures in a row, not counting this one.
func pause(d action.Decision, failures int) time.Duration {
	switch {
	case d.Permanent: // providers lock an account that keeps trying a wrong password
		return agent.Backoff(failures + 2)
	case d.Outcome != action.Failed:
		return agent.Backoff(min(failures, 2))
	case failures < 3: // servers restart
		return time.Second << failures
	}
	return agent.Backoff(min(failures-3, 4))
}

// fetch opens work for each new message, and only then moves past it: a crash in between lists it again.
func (a *Assistant) fetch(ctx context.Context, wait int) (list action.MailListResult, d action.Decision, err error) {
	params := action.MailListParams{Wait: wait}
	if _, err := a.State.Get(ctx, cursorKey, &params.Cursor); err != nil {
		return list, d, err
	}
	run := a.Agent.InRun(inboxRun)
	d, ok := agent.Do(ctx, run, action.New(action.MailList, params, ""), &list)
	cursor := list.Cursor
	started := cursor.Mailbox != "" && cursor.Mailbox != params.Cursor.Mailbox
	if started && a.Preview > 0 {
		d, ok = agent.Do(ctx, run, action.New(action.MailList, action.MailListParams{Latest: a.Preview}, ""), &list)
	}
	if ok && cursor.Mailbox != "" {
		if err := a.moveCursor(ctx, list.IDs, cursor); err != nil {
			return list, d, err
		}
	} else if ok && len(list.IDs) > 0 {
		if d, ok, err = a.file(ctx, list.IDs); err != nil {
			return list, d, err
		}
	}
	d.Result = nil
	switch {
	case ctx.Err() != nil:
		return list, d, nil
	case !ok:
		a.Report(Event{Status: Deferred, Decision: d})
	case started:
		a.Report(Event{Status: Started, Decision: d})
	}
	return list, d, a.noteHealth(ctx, d)
}

// moveCursor opens work on IMAP, where an id always names the same message.
func (a *Assistant) moveCursor(ctx context.Context, ids []string, to action.MailCursor) error {
	earlier, err := a.State.AddWork(ctx, ids...)
	if err != nil {
		return err
	}
	for _, w := range earlier {
		var p progress
		if err := json.Unmarshal(w.Data, &p); err != nil {
			return err
		}
		if w.State == ledger.WorkClosed && p.Missing { // someone moved it away before it was admitted, and now back
			w.State, w.Note = ledger.WorkOpen, "back in the inbox"
			if err := a.State.SaveWork(ctx, &w, p); err != nil && !errors.Is(err, ledger.ErrChanged) {
				return err
			}
		}
	}
	return a.State.Put(ctx, cursorKey, to)
}

// file opens work in a Maildir, where a new file may have an old name. The adapter tells them apart by their digests.
func (a *Assistant) file(ctx context.Context, ids []string) (action.Decision, bool, error) {
	earlier, err := a.State.AddWork(ctx, ids...)
	params := action.MailFileParams{IDs: ids, Earlier: map[string]string{}}
	for _, w := range earlier {
		var p progress
		err = errors.Join(err, json.Unmarshal(w.Data, &p))
		if p.Digest != "" || w.State != ledger.WorkOpen { // else it has yet to read whatever has the name
			params.Earlier[w.ID] = p.Digest
		}
	}
	if err != nil {
		return action.Decision{}, false, err
	}
	d, ok := agent.Do(ctx, a.Agent.InRun(inboxRun), action.New(action.MailFile, params, ""), nil)
	return d, ok, nil
}

func (a *Assistant) noteHealth(ctx context.Context, d action.Decision) error {
	if halted(d) { // that is not the inbox's doing, and the state may be out of reach too
		return nil
	}
	h, _, err := InboxHealth(ctx, a.State)
	if err != nil {
		return err
	}
	if d.Outcome == action.Done {
		h = Health{Read: a.Now()}
	} else {
		h.Trouble, h.Since = agent.Why(d), cmp.Or(h.Since, a.Now())
	}
	return a.State.Put(ctx, healthKey, h)
}
