package engine_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const finance = "people: {ana: {roles: [finance]}, bo: {roles: [finance]}, cy: {roles: [finance]}, di: {}}\n"

// newTeam holds each post with the word refund for two people from finance, other than the agent's owner.
func newTeam(t *testing.T, people, ledger string) rig {
	t.Helper()
	b := &board{}
	return rig{enginetest.New(t, enginetest.Options{
		Kinds: b.kinds(), Ledger: ledger,
		Settings: "agents: {bot: {kinds: [note.*], must_earn: false, owner: cy}}\n" + people,
		Files: withRule(`hold contains {"rule": "mine.refund", "message": "a refund",
			"approvers": {"count": 2, "role": "finance", "exclude_owner": true},
		} if contains(input.action.params.text, "refund")`),
	}), b, t}
}

func (r rig) approveAs(hold, name string) error {
	return r.Ledger.ApproveAs(r.t.Context(), hold, ledger.Act{By: name}, []string{"finance"})
}

func (r rig) refund(text string) action.Decision {
	r.t.Helper()
	return r.want(r.submit(engine.Auto, post(text)), action.Hold, "mine.refund")
}

func TestAHoldWaitsForItsQuorum(t *testing.T) {
	t.Parallel()
	r := newTeam(t, finance, "")
	hold := r.refund("refund 150")
	must(t, r.approveAs(hold.ID, "Ana"))
	for name, err := range map[string]error{
		"the same person": r.approveAs(hold.ID, "ana"),
		"the owner":       r.approveAs(hold.ID, "cy"),
		"another role":    r.Ledger.ApproveAs(t.Context(), hold.ID, ledger.Act{By: "di"}, nil),
		"a typed name":    r.Ledger.Approve(t.Context(), hold.ID, ledger.Act{By: "bo"}),
	} {
		if !errors.Is(err, ledger.ErrNotApprover) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := r.Ledger.ApproveFor(t.Context(), hold.ID, ledger.MaxRemembered, ledger.Act{By: "bo"}); err == nil {
		t.Error("it was approved for a time")
	}
	waiting, err := r.Ledger.Approvals(t.Context())
	if must(t, err); len(waiting) != 1 || strings.Join(waiting[0].ApprovedBy, " ") != "ana" ||
		r.refund("refund 150").ID != hold.ID {
		t.Fatalf("after one approval the queue is %+v", waiting)
	}
	r.wantEffects(0)

	must(t, r.approveAs(hold.ID, "bo"))
	r.wantOutcome(r.submit(engine.Auto, post("refund 150")), action.Done)
	if input := string(r.log()[1].Input); !strings.Contains(input, `"by":["ana","bo"]`) {
		t.Errorf("policy saw %s", input)
	}
	r.refund("refund 150")
	r.wantEffects(1)
	r.wantVerified()
}

func TestOnePersonApprovingAtOnceCountsOnce(t *testing.T) {
	t.Parallel()
	r := newTeam(t, finance, "")
	hold := r.refund("refund 150")
	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() { _ = r.approveAs(hold.ID, "ana") })
	}
	clicks.Wait()
	a, err := r.Ledger.Approval(t.Context(), hold.ID)
	if must(t, err); a.State != "pending" || len(a.ApprovedBy) != 1 {
		t.Errorf("the hold is %s, approved by %v", a.State, a.ApprovedBy)
	}
}

func TestPolicyChecksTheApproversAgain(t *testing.T) {
	t.Parallel()
	r := newTeam(t, finance, "")
	hold := r.refund("refund 150")
	must(t, errors.Join(r.approveAs(hold.ID, "ana"), r.approveAs(hold.ID, "bo")))
	later := newTeam(t, strings.Replace(finance, "bo: {roles: [finance]}", "bo: {}", 1), r.Path)
	if later.refund("refund 150").ID == hold.ID {
		t.Error("the approvals still stand, though one person has lost the role")
	}
	later.wantEffects(0)
}

func TestAnEditStartsTheCountAgain(t *testing.T) {
	t.Parallel()
	r := newTeam(t, finance, "")
	hold := r.refund("refund 150")
	for _, text := range []string{"refund 900", "refund 150", "refund 1", "refund 2", "refund 3", "refund 120"} {
		must(t, r.approveAs(hold.ID, "ana"))
		edited, accepted, err := r.edit(hold.ID, text)
		if must(t, err); !accepted || edited.Verdict != action.Hold || edited.ID == hold.ID {
			t.Fatalf("the edit to %q came to %+v", text, edited)
		} else if err := r.approveAs(hold.ID, "bo"); !errors.Is(err, ledger.ErrSettled) {
			t.Fatalf("an approval of what was there before the edit: %v", err)
		}
		hold = edited
		if waiting, _ := r.Ledger.Approvals(t.Context()); len(waiting) != 1 || waiting[0].ApprovedBy != nil {
			t.Fatalf("after the edit to %q the queue is %+v", text, waiting)
		}
	}
	must(t, r.approveAs(hold.ID, "bo"))
	if again := r.refund("refund 150"); again.ID != hold.ID {
		t.Errorf("the agent's own version leads to %s, and not to %s", again.ID, hold.ID)
	}
	r.wantEffects(0)
	must(t, r.approveAs(hold.ID, "ana"))
	r.wantOutcome(r.submit(engine.Auto, post("refund 150")), action.Done)
	r.refund("refund 150")
	r.refund("refund 120")
	r.wantPosted("refund 120")
	r.wantVerified()
}

func TestAHostsOwnQuestionIsNoQuorum(t *testing.T) {
	t.Parallel()
	r := newTeam(t, finance, "")
	if d := r.Engine.Agent("bot", engine.Auto).Authorize(t.Context(), post("refund 150"), true); !d.Queued() {
		t.Errorf("the host was told %+v", d)
	}
}
