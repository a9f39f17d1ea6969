package review

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// Summary says in one line what the hold covers: a person's version, if there is one.
func (c Card) Summary() string {
	if c.Review != nil && c.Review.Action != nil {
		return Summary(c.Review.Action)
	}
	return Summary(&c.Action)
}

// Answer says who answered the hold and how, as in "approved by ana". It is empty if nobody has.
func (c Card) Answer() string {
	switch {
	case c.Review == nil:
		return ""
	case c.TakenBack:
		return "taken back by " + c.Review.By
	}
	return c.Review.Answer + " by " + c.Answerers()
}

// Answerers names whoever gave the hold its answer: all who approved it, or the one who rejected or edited it.
func (c Card) Answerers() string {
	if c.Review.Answer == "approved" && len(c.ApprovedBy) > 1 {
		return strings.Join(c.ApprovedBy, ", ")
	}
	return c.Review.By
}

// InConsole says where a hold that asks for certain approvers is approved.
const InConsole = "They approve in the console, signed in through the identity provider."

// Final reports whether nothing more will happen to the hold by itself.
func (c Card) Final() bool {
	return c.State != "pending" && c.State != "approved" && (c.Attempt == nil || c.Attempt.Outcome != action.Started)
}

// Outcome says, in whole sentences, what has become of a hold that no longer waits.
func (c Card) Outcome(when func(time.Time) string) string {
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if c.Attempt != nil {
		say("%s", attempt(*c.Attempt, when))
	}
	switch {
	case c.HeldAgain != "":
		say("That version waits for its own approvals, as hold %s.", c.HeldAgain)
	case c.State == "approved" && c.Attempt != nil && !c.WorkEnded && !c.Stopped:
		say("The approval stands until %s, in case %s tries again.", when(c.ExpiresAt), c.Agent)
	case c.State == "approved" && c.WorkEnded:
		say("The agent has given it up (%s). `writ retry %s` reopens it.", c.WorkNote, c.ID)
	case c.State == "approved" && c.Kind == action.NoticeSend:
		say("A notice that was held is never sent.")
	case c.State == "approved":
		say("It is carried out %s.", c.When())
	case c.State == "spent" && c.Attempt == nil:
		say("Policy then allowed it.")
	case c.State == "expired":
		say("It expired, and nothing was done.")
	case c.State == ledger.Asked:
		say("Its host asked its user, so it is in no queue.")
	case c.State == "withdrawn" && c.Remembered != nil && c.Remembered.Revoked != nil:
		say("Nothing was done under this hold.")
	case c.State == "withdrawn":
		say("It was withdrawn, since policy decided the action anew, and nothing was done under this hold.")
	case c.State == "rejected":
		say("Nothing was done.")
	}
	if r := c.Remembered; c.InForce {
		say("It covers like calls in its run until %s.", when(r.Until))
	} else if r != nil {
		say("It no longer covers like calls: it was %s.", Term(*r, when))
	}
	return strings.Join(sentences, " ")
}

func attempt(e ledger.Entry, when func(time.Time) string) string {
	at := when(e.At)
	switch {
	case e.Verdict == action.Deny:
		var reasons []string
		for _, r := range e.Reasons {
			reasons = append(reasons, r.Rule+": "+r.Message)
		}
		denial := fmt.Sprintf("Policy denied it at %s (%s).", at, strings.Join(reasons, "; "))
		if !e.RetryAt.IsZero() {
			denial += " It has to wait until " + when(e.RetryAt) + "."
		}
		return denial
	case e.Outcome == action.Started:
		return "It is being carried out now."
	case e.Outcome == action.Done:
		return "It was carried out at " + at + "."
	case e.Outcome == action.Delegated:
		return "Its host was allowed to carry it out at " + at + "."
	case e.Outcome == action.Failed:
		return fmt.Sprintf("It was tried at %s and failed (%s).", at, e.Error)
	case e.Settled != nil:
		return fmt.Sprintf("It was tried at %s with an unknown outcome, and %s.", at, Finding(e, when))
	}
	return fmt.Sprintf("It was tried at %s, and may or may not have happened (%s).", at, e.Error)
}

// When says when an approval takes effect. Work has a run of its own, and the endless runs begin with a slash.
func (c Card) When() string {
	endless := strings.HasPrefix(c.Run, "/")
	when := "when `writ run " + c.Owner + "` next runs"
	if endless {
		when = "when " + c.Agent + " submits the same action again (at once, if it is waiting for you)"
	} else if c.Running {
		when = "in a few seconds"
	}
	switch {
	case c.Stopped && c.Running && !endless:
		return "only after agents are resumed, since they are stopped now, and if policy still allows it"
	case c.Stopped:
		return "only after agents are resumed, since they are stopped now: " + when + ", if policy still allows it"
	}
	return when + ", if policy still allows it"
}

// Finding says who settled a write with an unknown outcome, how, when and with what note. It is empty if nobody has.
func Finding(e ledger.Entry, when func(time.Time) string) string {
	s := e.Settled
	if s == nil {
		return ""
	}
	text := fmt.Sprintf("marked as %s by %s at %s", strings.ReplaceAll(string(e.Finding), "_", " "), s.By, when(s.At))
	if s.Note != "" {
		text += fmt.Sprintf(": %q", s.Note)
	}
	return text
}

// Failing says that an agent's actions of one kind do not get through. It calls no unknown outcome a failure.
func Failing(f ledger.Failing, when func(time.Time) string) string {
	format := "Each %s of %s has failed since %s, last at %s."
	if f.Uncertain {
		format = "No %s of %s is known to have succeeded since %s, and some may have. The last try was at %s."
	}
	return fmt.Sprintf(format, f.Kind, f.Agent, when(f.Since), when(f.Last))
}

// Stop says who stopped the agents, when and why.
func Stop(s ledger.Stop, when func(time.Time) string) string {
	text := fmt.Sprintf("By %s at %s", cmp.Or(s.By, "an operator"), when(s.At))
	if s.Restored {
		text += ", since the ledger went back to an older copy"
	}
	if s.Note == "" {
		return text + "."
	}
	return fmt.Sprintf("%s: %q.", text, s.Note)
}
