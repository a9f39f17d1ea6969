package moltbook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// No draft of a kind is begun while so many wait, as they do for a person at the tier approve.
var maxWaiting = map[string]int{Comment: 3, Post: 4, Reply: 5}

// A task is the stored data of one post or comment that the agent means to publish.
type task struct {
	About  string                `json:"about"`
	Target action.MoltbookTarget `json:"target,omitzero"`
	Post   action.MoltbookItem   `json:"post,omitzero"`  // under which a reply stands
	Turn   int                   `json:"turn,omitempty"` // picks a post's topic and template

	To    string `json:"to,omitempty"`
	Heard string `json:"heard,omitempty"` // what it answers
	Draft *draft `json:"draft,omitempty"`

	agent.Waiting
	Allowed bool `json:"allowed,omitempty"` // its key now belongs to this draft

	Challenge *action.MoltbookChallenge `json:"challenge,omitempty"`
	Answer    string                    `json:"answer,omitempty"`
	Guess     bool                      `json:"guess,omitempty"` // the challenge could not be solved
}

type draft struct {
	Submolt string `json:"submolt,omitempty"`
	Title   string `json:"title,omitempty"`
	Content string `json:"content"`
}

type job = agent.Job[task]

// digest makes others' text fit for a key or an id.
func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

func workID(about string, t action.MoltbookTarget) string {
	return about + "-" + digest(fmt.Sprintf("%q %q", t.PostID, t.CommentID))
}

func (r *round) openJobs(ctx context.Context) ([]*job, error) {
	ids, err := r.State.OpenWork(ctx)
	jobs := make([]*job, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		jobs[i], err = agent.LoadJob[task](ctx, r.Env, ids[i])
	}
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// finishDrafts goes on with the work that needs no read, so it may run while a round may not. It reports whether there
// was any.
func (r *round) finishDrafts(ctx context.Context) (some bool, err error) {
	jobs, err := r.openJobs(ctx)
	for _, j := range jobs {
		if j.Data.Draft != nil && err == nil {
			some, err = true, r.work(ctx, j.ID)
		}
	}
	return some, err
}

// draftOpenWork goes on with the rest: replies, and whatever a failure or a restart cut short.
func (r *round) draftOpenWork(ctx context.Context) error {
	jobs, err := r.openJobs(ctx)
	for _, j := range jobs {
		if j.Data.Draft != nil || !r.due(j) {
			continue
		}
		room, err := r.mayComment(ctx)
		if err != nil || !room {
			return err
		}
		full, err := r.enoughDrafts(ctx, j.Data.About)
		if err == nil && !full {
			err = r.work(ctx, j.ID)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (r *round) enoughDrafts(ctx context.Context, about string) (bool, error) {
	jobs, err := r.openJobs(ctx)
	waiting := 0
	for _, j := range jobs {
		if j.Data.Draft == nil {
			continue
		} else if about == Post && j.Data.About == Post {
			return true, nil
		}
		waiting++
	}
	return waiting >= maxWaiting[about], err
}

// due reports whether work that was put off has waited long enough. A single round tries it in any case.
func (r *round) due(j *job) bool {
	return r.once || j.NotBefore.IsZero() || r.Now().After(j.NotBefore.Add(margin))
}

// work takes a piece of work as far as it can go. Each step reports whether the next may follow.
func (r *round) work(ctx context.Context, id string) error {
	j, err := agent.LoadJob[task](ctx, r.Env, id)
	for next := err == nil && r.due(j); next && j.Open(); {
		switch {
		case j.Data.Challenge != nil: // its five minutes run, so nothing interrupts it
			next, err = r.verify(ctx, j)
		case j.Data.Draft != nil:
			next, err = r.publish(ctx, j)
		case j.Data.About == Post:
			next, err = r.draftPost(ctx, j)
		default:
			next, err = r.draftAnswer(ctx, j)
		}
	}
	return err
}

func event(j *job, status string, d action.Decision) Event {
	t := j.Data
	e := Event{ID: j.ID, About: t.About, Status: status, PostID: t.Target.PostID, To: t.To, Decision: d}
	if t.Guess {
		e.Guess, e.Note = true, fmt.Sprintf("its challenge could not be solved, so the answer %s is a guess", t.Answer)
	}
	if t.Draft != nil {
		e.Title, e.Text = t.Draft.Title, t.Draft.Content
	}
	return e
}

// finish ends the work, and keeps its texts in memory alone.
func (r *round) finish(ctx context.Context, j *job, status string, d action.Decision, note string) (bool, error) {
	e := event(j, status, d)
	e.Note = strings.Trim(e.Note+"; "+note, "; ")
	if err := r.memory().remember(ctx, j, status != Silent); err != nil {
		return false, err
	}
	if e.Guess {
		status += ", with a guess at its challenge"
	}
	j.Data = task{}
	saved, err := j.Finish(ctx, d, status)
	if saved {
		r.Report(e)
	}
	return false, err
}

// setBack puts the work off or closes it. A draft that never left is dropped with it, so a retry writes a new one.
func (r *round) setBack(ctx context.Context, j *job, d action.Decision) (bool, error) {
	e, before := event(j, Deferred, d), j.Note
	if !d.Deferred() {
		if err := r.memory().remember(ctx, j, false); err != nil {
			return false, err
		}
		j.Data.Hold, j.Data.Heard, j.Data.Post = "", "", action.MoltbookItem{}
		if !j.Data.Allowed {
			j.Data.Draft = nil
		}
	}
	saved, err := j.SetBack(ctx, d, "")
	if !j.Open() {
		e.Status = Closed
	}
	if saved && (e.Status == Closed || r.once || (j.Note != before && !r.brief(ctx, d))) {
		r.Report(e)
	}
	return false, err
}
