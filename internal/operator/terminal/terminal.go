// Package terminal asks a person about holds, one at a time. It guarantees that an answer goes to the hold that was
// shown before it was typed, and that others' text cannot act on the screen. Start with [Reviewer.Walk].
package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
)

// A Reviewer has the process's terminal.
type Reviewer struct {
	*app.Live
	Act    ledger.Act
	Agent  string                 // only its holds, unless it is empty
	Silent func() (resume func()) // keeps other output back during a question; optional

	screen Screen
	keys   keyboard
	left   map[string]bool   // the holds that were left for later
	drafts map[string]string // edits that were not accepted, by hold and path
	closed bool              // the input has ended
}

// Attached reports whether a person can be asked.
func Attached() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) && inForeground()
}

var errQuit = errors.New("the rest is left for later")

// attach readies the keyboard and the screen for a question.
func (r *Reviewer) attach() {
	if r.left == nil {
		r.left, r.drafts = map[string]bool{}, map[string]string{}
		r.keys.from, r.screen.To = bufio.NewReader(os.Stdin), os.Stdout
	}
	r.screen.Width, _, _ = term.GetSize(int(os.Stdout.Fd())) // without it, nothing is wrapped
}

// Walk asks about each hold that waits and was not left before, and returns how many got an answer.
func (r *Reviewer) Walk(ctx context.Context) (answered int, err error) {
	for !r.closed && Attached() {
		r.attach()
		s, err := r.Ledger.Summary(ctx)
		queue := slices.DeleteFunc(s.Waiting, func(w ledger.Waiting) bool {
			return r.left[w.ID] || r.Agent != "" && w.Agent != r.Agent && !strings.HasPrefix(w.Agent, r.Agent+"-")
		})
		if err != nil || len(queue) == 0 {
			return answered, err
		}
		r.left[queue[0].ID] = true
		card, err := review.Load(ctx, r.Ledger, queue[0].ID)
		if err != nil {
			return answered, err
		}
		done, err := r.ask(ctx, card, len(queue))
		r.closed = errors.Is(err, io.EOF)
		if done {
			answered++
		}
		if errors.Is(err, errQuit) || r.closed {
			for _, w := range queue {
				r.left[w.ID] = true
			}
			return answered, nil
		} else if err != nil {
			return answered, err
		}
	}
	return answered, nil
}

// ask reports whether the person answered the hold.
func (r *Reviewer) ask(ctx context.Context, c review.Card, waiting int) (done bool, err error) {
	if err := r.keys.discard(ctx); err != nil {
		return false, err
	}
	if r.Silent != nil {
		defer r.Silent()()
	}
	r.screen.line("")
	r.screen.line("==== %d waiting", waiting)
	r.screen.Card(c, false)
	choices := "[r]eject, [e]dit, [l]ater, [m]ore or [q]uit? "
	if len(c.Offer()) > 0 {
		choices = "approve [f]or " + review.Span(review.RememberFor.Seconds()) + ", " + choices
	}
	if c.Needs() == "" {
		choices = "[a]pprove, " + choices
	}
	for !done && err == nil {
		var line string
		if line, err = r.prompt(ctx, c.ID, choices); err != nil {
			break
		}
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); strings.ToLower(word) {
		case "":
		case "a", "approve", "y", "yes":
			if rest != "" { // such as "a bit rude"
				err = r.ignore(ctx)
			} else {
				done, err = r.approve(ctx, c)
			}
		case "f", "for":
			done, err = r.remember(ctx, c, rest)
		case "r", "reject", "n", "no":
			if rest != "" && strings.EqualFold(word, "no") { // as in "no links, please", where the word is part of the reason
				rest = line
			}
			done, err = true, r.reject(ctx, c.ID, rest)
		case "e", "edit":
			if done, err = r.edit(ctx, &c); err == nil && !done {
				err = r.keys.discard(ctx) // what was typed as the edit must not answer the question
			}
		case "m", "more":
			r.screen.Card(c, true)
		case "l", "later", "leave", "s", "skip":
			r.screen.line("Left for later: `writ approvals review` comes back to it.")
			return false, nil
		case "q", "quit":
			return false, errQuit
		default:
			err = r.ignore(ctx)
		}
	}
	if errors.Is(err, ledger.ErrSettled) {
		r.screen.line("Too late: %v.", err)
		return false, nil
	}
	return done && err == nil, err
}

// ignore drops a line that is no answer, and those that came with it: one line of a pasted text could be an "a".
func (r *Reviewer) ignore(ctx context.Context) error {
	r.screen.line("That is no answer, so nothing was done. To approve, type a alone.")
	return r.keys.discard(ctx)
}

// approve asks again if the person has begun an edit, since this approves the agent's version and not theirs.
func (r *Reviewer) approve(ctx context.Context, c review.Card) (done bool, err error) {
	if c.Needs() != "" {
		r.screen.line("Nothing was approved: this hold needs %s. %s", c.Needs(), review.InConsole)
		return false, r.keys.discard(ctx)
	}
	if r.showDraft(c) {
		const question = "That edit was not sent. Drop it, and approve the agent's version? [y]es or [n]o: "
		if err := r.keys.discard(ctx); err != nil {
			return false, err
		} else if yes, err := r.confirm(ctx, c.ID, question, "y", "yes"); !yes {
			return false, err
		}
	}
	if err := r.Ledger.Approve(ctx, c.ID, r.Act); err != nil {
		return false, err
	}
	r.screen.line("Approved. %s", r.outcome(ctx, c.ID))
	return true, nil
}

// outcome reads the hold again, since agents may have been stopped while the question was open.
func (r *Reviewer) outcome(ctx context.Context, id string) string {
	c, err := review.Load(ctx, r.Ledger, id)
	if err != nil {
		return "`writ approvals show " + id + "` says what becomes of it."
	}
	return c.Outcome(When)
}

func (r *Reviewer) confirm(ctx context.Context, id, question string, yes ...string) (bool, error) {
	line, err := r.prompt(ctx, id, question)
	return err == nil && slices.Contains(yes, strings.ToLower(strings.TrimSpace(line))), err
}

func (r *Reviewer) reject(ctx context.Context, id, reason string) (err error) {
	if reason == "" {
		if reason, err = r.prompt(ctx, id, "Reason, for the record (optional): "); err != nil {
			return err
		}
	}
	act := r.Act
	act.Note = strings.TrimSpace(reason)
	if err = r.Ledger.Reject(ctx, id, act); err == nil {
		r.screen.line("Rejected.")
	}
	return err
}

// prompt waits for a line. If the hold is answered elsewhere meanwhile, it says so, and still waits: the person may be
// typing, and that line must not go to the next hold.
func (r *Reviewer) prompt(ctx context.Context, id, question string) (string, error) {
	if r.keys.dropped {
		r.keys.dropped = false
		r.screen.line("What you typed before this question was ignored.")
	}
	r.screen.print(question)
	for told := false; ; {
		line, err := r.keys.line(ctx, time.Second)
		if !errors.Is(err, errNothingTyped) {
			if err != nil {
				r.screen.line("")
			}
			return line, err
		}
		if c, err := review.Load(ctx, r.Ledger, id); err == nil && !told &&
			c.State != "pending" && c.State != ledger.Asked {
			told = true
			r.screen.line("")
			r.screen.line("Meanwhile this hold was %s. Type l to go on.", cmp.Or(c.Answer(), c.State))
			r.screen.print(question)
		}
	}
}

// AskMeanwhile asks about holds as they come, while the agent goes on. The function that it returns ends that.
func (r *Reviewer) AskMeanwhile(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var asker sync.WaitGroup
	asker.Go(func() {
		for ; ctx.Err() == nil; agent.Sleep(ctx, 500*time.Millisecond) {
			if _, err := r.Walk(ctx); err != nil && ctx.Err() == nil {
				r.Log.Warn("a hold could not be reviewed here: " + err.Error())
				agent.Sleep(ctx, time.Minute)
			}
		}
	})
	return func() { cancel(); asker.Wait() }
}

// AskAfter asks about the holds that a single round has left, and has the agent act on the answers.
func (r *Reviewer) AskAfter(ctx context.Context, a app.Runner) error {
	for {
		answered, err := r.Walk(ctx)
		if err != nil || answered == 0 {
			return err
		}
		if err := a.Finish(ctx); err != nil {
			return err
		}
	}
}
