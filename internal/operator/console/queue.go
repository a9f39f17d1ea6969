package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/operator/review"
)

const queueLength = 20 // holds on a page

// A card is a hold as a page shows it.
type card struct {
	review.Card
	Key    string // of the session
	Page   int    // of the queue, to which an answer leads back
	Draft  draft
	Broken string // why there is nothing but an ID

	Answered bool   // just now, by this person, and it still waits for others
	Viewer   bool   // the person may not answer
	Cannot   string // why the person's approval would not count
}

func (v *visit) card(id string) (card, error) {
	c, err := review.Load(v.ctx, v.Ledger, id)
	return card{
		Card: c, Key: v.key, Draft: draft{Texts: c.Texts}, Viewer: v.viewer, Cannot: v.whyNotApprover(c.Approval),
	}, err
}

// Fate says who answered the hold, and what has become of it since.
func (c card) Fate() string { return strings.TrimSpace(sentence(c.Answer()) + " " + c.OutcomeText()) }

// OutcomeText is the second half of that.
func (c card) OutcomeText() string { return c.Outcome(when) }

// Edited returns a person's words for the hold, if it has any.
func (c card) Edited() (texts []review.Text) {
	if c.Review == nil || c.Review.Action == nil {
		return nil
	}
	for _, t := range c.Texts {
		texts = append(texts, t.In(c.Review.Action))
	}
	return texts
}

// SendsDraft reports whether Approve always sends the edit form along. The largest texts would not fit in a request.
func (c card) SendsDraft() bool { return len(c.Texts) > 0 && len(c.Action.Params) < 512<<10 }

type queuePage struct {
	pager
	Cards []card // oldest first; one that is not pending was answered just now

	Remembered []ledger.Remembered
	Backlog    mail.Backlog
}

func (v *visit) queue() error {
	s, err := v.Ledger.Summary(v.ctx)
	if err != nil {
		return err
	}
	// The hold that was just answered keeps its place, so that a person goes on from there.
	answered, err := v.card(v.r.URL.Query().Get("answered"))
	placed := err != nil || answered.State == "pending"
	q := queuePage{pager: v.pager(queueLength, len(s.Waiting))}
	for _, w := range s.Waiting[q.Skip() : q.Total-q.More()] {
		if !placed && w.At.After(answered.At) {
			q.Cards, placed = append(q.Cards, answered), true
		}
		c, err := v.card(w.ID)
		if err != nil { // one altered record must not hide the rest
			c.ID, c.Broken = w.ID, err.Error()
		}
		c.Page, c.Answered = q.Page, c.ID == answered.ID
		q.Cards = append(q.Cards, c)
	}
	if !placed {
		q.Cards = append(q.Cards, answered)
	}
	if q.Remembered, err = v.Ledger.Remembered(v.ctx); err != nil {
		return err
	}
	if q.Backlog, err = v.backlog(); err != nil {
		return err
	}
	v.show(http.StatusOK, page{Template: "queue", Title: "Queue", Section: "queue", Body: q})
	return nil
}

// pulse is what the script asks every few seconds.
func (v *visit) pulse() error {
	s, summaryErr := v.Ledger.Summary(v.ctx)
	b, err := v.banners()
	var html strings.Builder
	if err := errors.Join(summaryErr, err, templates().ExecuteTemplate(&html, "banners", b)); err != nil {
		return err
	}
	waiting, approvals := make([]string, len(s.Waiting)), map[string]int{}
	for i, w := range s.Waiting {
		if waiting[i] = w.ID; w.Approvals > 0 {
			approvals[w.ID] = w.Approvals
		}
	}
	v.w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(v.w).Encode(struct { // an error means only that the browser has left
		Banners string   `json:"banners"`
		Waiting []string `json:"waiting"`
		Unknown int      `json:"unknown"`

		Approvals map[string]int `json:"approvals,omitempty"` // so far, by hold
	}{review.Visible(keyLinks(html.String(), v.key)), waiting, s.UnknownCount, approvals})
	return nil
}

func (v *visit) hold() error { return v.showHold(http.StatusOK, "", nil) }

// showHold shows the hold that the path names, as it stands now, with a draft if a person has typed one.
func (v *visit) showHold(status int, problem string, d *draft) error {
	c, err := v.card(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	p := page{Template: "hold", Title: "Hold", Section: "queue", Problem: problem}
	if d != nil {
		c.Draft = *d
	} else {
		p.Unsent = unsent(v.r)
	}
	p.Body = c
	v.show(status, p)
	return nil
}
