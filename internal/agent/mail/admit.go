package mail

import (
	"context"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

func (r *round) read(ctx context.Context, j *job) error {
	var m action.MailMessage
	d, ok := agent.Do(ctx, r.Agent.InRun(j.ID), action.New(action.MailRead, action.MailReadParams{ID: j.ID}, ""), &m)
	if !ok {
		return r.setBack(ctx, j, d)
	}
	j.Data.Message, j.Data.Digest = &m, m.Digest
	_, err := j.Advance(ctx, "read")
	return err
}

// A claim is where the assistant finds that a message belongs. It is stored before it is proposed, since mail that
// comes in after a crash could make the same message seem to belong elsewhere.
type claim struct {
	Parent  string `json:"parent"`
	Place   place  `json:"place"`
	Allowed bool   `json:"allowed,omitempty"`
}

// admit proposes every message, whoever it is from: the gate is policy's. The text exists here only once it passed.
func (r *round) admit(ctx context.Context, j *job) (err error) {
	m, c := j.Data.Message, j.Data.Claim
	if c == nil {
		c = &claim{}
		if c.Parent, c.Place, err = r.locate(ctx, m); err != nil {
			return err
		}
		j.Data.Claim = c
		_, err = j.Save(ctx)
		return err
	}
	// Each admission that reaches the server counts toward the sender's limit, which closes the message once it is spent.
	// So after one has failed, a read, which has no limit, first shows that the server gives the message again.
	if c.Allowed {
		read := action.New(action.MailRead, action.MailReadParams{ID: j.ID}, "")
		if d, ok := agent.Do(ctx, r.Agent.InRun(j.ID), read, nil); !ok {
			return r.setBack(ctx, j, d)
		}
	}
	params := action.MailAdmitParams{ID: j.ID, Digest: m.Digest, Ref: m.Ref, Parent: c.Parent, Thread: c.Place.Thread}
	var admitted action.MailAdmitResult
	kind, result := action.MailAdmit, any(&admitted)
	if r.isCommand(m) {
		kind, result = action.MailMute, nil
	}
	d, ok := agent.Do(ctx, r.Agent.InRun(j.ID), action.New(kind, params, key(kind, j, c.Parent)), result)
	c.Allowed = c.Allowed || d.Verdict == action.Allow
	if !c.Allowed {
		j.Data.Claim = nil // nothing rests on it, and the next try may know more of the thread
	}
	if !ok {
		return r.setBack(ctx, j, d)
	}
	if kind == action.MailMute {
		return r.obeyed(ctx, j, c.Place, d)
	}
	if err := r.remember(ctx, m, c.Place, admitted.Text); err != nil {
		return err
	}
	j.Data.Claim, j.Data.Place = nil, &c.Place
	_, err = j.Advance(ctx, "admitted")
	return err
}

func (r *round) isCommand(m *action.MailMessage) bool {
	return m.Command != "" && r.isOwner(sender(m).Party)
}

// obeyed ends the work on a command. Only its place is kept, so that an answer to it finds the thread.
func (r *round) obeyed(ctx context.Context, j *job, at place, d action.Decision) error {
	if err := r.State.Put(ctx, messageKey(at.Ref), at); err != nil {
		return err
	}
	if at.Thread == at.Ref {
		j.Data.Notes = append(j.Data.Notes, "the command answers no message that the assistant knows, so it changes no "+
			"other thread: send it as a reply to one of the assistant's messages")
	}
	if j.Data.Message.Command == "mute" {
		return r.finish(ctx, j, Muted, d)
	}
	return r.finish(ctx, j, Unmuted, d)
}
