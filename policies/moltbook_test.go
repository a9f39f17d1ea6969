package policies_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const right, wrong = "8.00", "9.00" // answers to every challenge

// An account is two days old, on the scripted platform, under the shipped rules and limits.
type account struct {
	*enginetest.Rig
	t        *testing.T
	platform *moltbooktest.Server
	agent    *engine.Agent
	drafts   int
}

func newAccount(t *testing.T) *account {
	a := &account{t: t, Rig: new(enginetest.Rig)}
	now := func() time.Time { return a.Now() }
	a.platform = moltbooktest.New(moltbooktest.Config{
		Now: now, Name: "Writ", Age: 48 * time.Hour,
		Challenge: func(int) (string, string) { return "six plus two", right },
	})
	server := httptest.NewServer(a.platform)
	t.Cleanup(server.Close)
	keyring := new(egress.Keyring)
	kinds, err := moltbook.Kinds(moltbook.Config{
		URL: server.URL + "/api/v1", Key: moltbooktest.Key, KeyFile: filepath.Join(t.TempDir(), "none"), Now: now,
	}, &egress.Client{Keyring: keyring})
	must(t, err)
	a.Rig = enginetest.New(t, enginetest.Options{
		Kinds: kinds, Keyring: keyring,
		Settings: fmt.Sprintf("agents: {moltbook: {origins: [%q], must_earn: false}}", server.URL),
	})
	a.agent = a.Engine.Agent("moltbook", engine.Auto)
	a.do(action.New(action.MoltbookStatus, struct{}{}, ""), action.Done)
	a.do(action.New(action.MoltbookMe, struct{}{}, ""), action.Done)
	return a
}

func (a *account) do(proposal action.Action, want action.Outcome) action.Decision {
	a.t.Helper()
	d := a.agent.Submit(a.t.Context(), proposal)
	if d.Outcome != want {
		a.t.Fatalf("%s: got %s %q %s %+v, want %s", proposal.Kind, d.Verdict, d.Outcome, d.Error, d.Reasons, want)
	}
	return d
}

// draft waits out the gap between comments, reads a new post by a new author, and returns a comment on it.
func (a *account) draft() action.Action {
	a.t.Helper()
	a.Advance(21 * time.Second)
	a.drafts++
	author := fmt.Sprint("crab", a.drafts)
	id := a.platform.AddPost(author, "general", "Tides", "What do you keep?")
	a.do(action.New(action.MoltbookRead, action.MoltbookTarget{PostID: id}, ""), action.Done)
	params := action.MoltbookCommentParams{PostID: id, To: author, Content: "Little, " + author}
	return action.New(action.MoltbookComment, params, "comment:"+id+":")
}

func (a *account) publish(comment action.Action) *action.MoltbookChallenge {
	a.t.Helper()
	var receipt action.MoltbookReceipt
	must(a.t, json.Unmarshal(a.do(comment, action.Done).Result, &receipt))
	return receipt.Challenge
}

func (a *account) answer(c *action.MoltbookChallenge, answer string) {
	a.t.Helper()
	params := action.MoltbookVerifyParams{Write: c.Write, Code: c.Code, Answer: answer}
	a.do(action.New(action.MoltbookVerify, params, "verify:"+c.Write), action.Done)
}

func (a *account) wantFailures(n int) {
	a.t.Helper()
	var want []string
	if n > 0 {
		want = []string{fmt.Sprintf("verifications that failed or expired in a row: %d; the brake is at 7", n)}
	}
	s, err := a.agent.Status(a.t.Context())
	if must(a.t, err); !slices.Equal(s.Notes, want) {
		a.t.Fatalf("the notes are %q, want %q", s.Notes, want)
	}
}

func (a *account) wantBraked() {
	a.t.Helper()
	comment, before := a.draft(), len(a.platform.Requests())
	wantAnswer(a.t, a.agent.Submit(a.t.Context(), comment),
		answer{Verdict: action.Deny, Rules: []string{"brakes.verification"}})
	if len(a.platform.Requests()) != before {
		a.t.Error("the platform got a request")
	}
}

func (a *account) lift() {
	a.t.Helper()
	_, err := a.Ledger.Lift(a.t.Context(), "verification", ledger.Act{})
	must(a.t, err)
}

func TestLiftingAllowsOneAttemptAndOnlyASuccessResetsTheCount(t *testing.T) {
	a := newAccount(t)
	for range 7 {
		a.answer(a.publish(a.draft()), wrong)
	}
	a.wantBraked()
	a.lift()
	a.wantFailures(7)
	a.answer(a.publish(a.draft()), wrong)
	a.wantBraked()
	a.wantFailures(8)
	a.lift()
	a.answer(a.publish(a.draft()), right)
	a.wantFailures(0)
	a.publish(a.draft())
}

// Six challenges that expire after a success, and seven more, would pass the platform's ten.
func TestASuccessHidesNoChallengeThatIsStillRunning(t *testing.T) {
	a := newAccount(t)
	for range 6 {
		a.publish(a.draft())
	}
	a.answer(a.publish(a.draft()), right)
	a.Advance(time.Hour)
	a.wantFailures(6)
	last := a.publish(a.draft())
	a.wantBraked()
	a.answer(last, right)
	a.wantFailures(0)
}

func TestTwoWritesInFlightMayBeVerifiedInEitherOrder(t *testing.T) {
	a := newAccount(t)
	for first := range 2 {
		challenges := []*action.MoltbookChallenge{a.publish(a.draft()), a.publish(a.draft())}
		a.wantFailures(2)
		a.answer(challenges[first], right)
		a.wantFailures(1)
		a.answer(challenges[1-first], right)
		a.wantFailures(0)
	}
}

func TestOnlyAWriteThatMayHaveHappenedCounts(t *testing.T) {
	a := newAccount(t)
	unknown := a.draft()
	a.platform.Fault(moltbooktest.Fault{Method: http.MethodPost, After: true, HangUp: true})
	a.do(unknown, action.Unknown)
	a.do(unknown, action.Unknown) // a repeat, which sends nothing
	a.wantFailures(1)

	refused := a.draft()
	for range 2 {
		a.platform.Fault(moltbooktest.Fault{Method: http.MethodPost, Status: http.StatusBadRequest, Body: `{"error":"no"}`})
		a.do(refused, action.Failed)
		a.wantFailures(1)
		a.Advance(21 * time.Second) // each try is charged
	}
	a.publish(refused)
	a.wantFailures(2)

	duplicate := a.draft()
	a.platform.Fault(moltbooktest.Fault{
		Method: http.MethodPost, Status: http.StatusOK, Body: `{"success":true,"already_existed":true}`,
	})
	a.publish(duplicate)
	a.wantFailures(2)
}

func TestTheMoltbookAgentHasThePlatformsLimits(t *testing.T) {
	const minute, hour, day = 60, 3600, 24 * 3600
	established := map[string][2]float64{
		"posts_apart": {1, 30 * minute}, "comments_apart": {1, 20}, "comments_per_day": {50, day},
	}
	young := map[string][2]float64{
		"new_posts_apart": {1, 2 * hour}, "new_comments_apart": {1, minute}, "new_comments_per_day": {20, day},
	}
	for agent, isNew := range map[*engine.Agent]bool{
		newAccount(t).agent: false, newEngine(t, nil).Agent("moltbook", engine.Auto): true,
	} {
		s, err := agent.Status(t.Context())
		must(t, err)
		got := map[string][2]float64{}
		for _, q := range s.Limits {
			got[q.Name] = [2]float64{q.Max, q.Window}
		}
		for name, want := range established {
			if got[name] != want {
				t.Errorf("%s is %v, want %v", name, got[name], want)
			}
		}
		for name, want := range young {
			if (got[name] == want) != isNew {
				t.Errorf("%s is %v for an account that is new: %v", name, got[name], isNew)
			}
		}
	}
}
