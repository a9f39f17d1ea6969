package moltbook_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const (
	day      = 24 * time.Hour
	solution = "8.00" // of every challenge
)

type (
	object  = map[string]any
	fault   = moltbooktest.Fault
	target  = action.MoltbookTarget
	item    = action.MoltbookItem
	items   = action.MoltbookItems
	receipt = action.MoltbookReceipt
	account = action.MoltbookAccount
)

var (
	must  = enginetest.Must
	none  = struct{}{}
	epoch = time.Date(2026, 9, 14, 10, 0, 0, 0, time.UTC)
)

// This bundle allows everything and masks nothing, so whatever holds here holds by the adapter and the engine alone.
var permissive = sync.OnceValues(func() (*policy.Bundle, error) {
	return policy.Load(context.Background(), fstest.MapFS{"main.rego": {Data: []byte(`package writ
needs := {}
scan := {}
status := {}
mask := {"redact": []}
decision := {"verdict": "allow", "reasons": [], "private": input.effect.origins}
`)}})
})

// A rig is the real engine with the adapter, a platform on loopback, and one clock for all three.
type rig struct {
	*moltbooktest.Server
	t       *testing.T
	config  moltbook.Config
	agent   *engine.Agent
	state   string // the ledger's folder
	post    string // by Tidewatcher
	elapsed atomic.Int64
}

// newRig has the claimed account Writ, which is two days old.
func newRig(t *testing.T, c moltbooktest.Config) *rig {
	t.Helper()
	c.Name, c.Age = "Writ", 2*day
	r := newStage(t, c)
	r.config.Key = moltbooktest.Key
	must(t, r.start())
	return r
}

// newStage has no engine until start.
func newStage(t *testing.T, c moltbooktest.Config) *rig {
	r := &rig{t: t, state: t.TempDir()}
	c.Now = r.now
	if c.Challenge == nil {
		c.Challenge = func(int) (string, string) { return "sIx] pLuS tW^o", solution }
	}
	r.Server = moltbooktest.New(c)
	r.post = r.AddPost("Tidewatcher", "memory", "On forgetting", "What do you keep?")
	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	r.config = moltbook.Config{
		URL: server.URL + "/api/v1", KeyFile: filepath.Join(t.TempDir(), "keys", "moltbook.json"), Now: r.now,
	}
	return r
}

// start does what a new process does, and returns the error of [moltbook.Kinds].
func (r *rig) start() error {
	r.t.Helper()
	keyring := new(egress.Keyring)
	kinds, kindsErr := moltbook.Kinds(r.config, &egress.Client{Keyring: keyring})
	bundle, err := permissive()
	must(r.t, err)
	book, err := ledger.Open(r.t.Context(), ledger.Config{Source: filepath.Join(r.state, "writ.db"), Now: r.now})
	must(r.t, err)
	r.t.Cleanup(func() { must(r.t, book.Close()) })
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: book, Kinds: kinds, Keyring: keyring})
	must(r.t, err)
	r.agent = e.Agent("moltbook", engine.Auto)
	return kindsErr
}

func (r *rig) now() time.Time { return epoch.Add(time.Duration(r.elapsed.Load())) }

func (r *rig) pass(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) origin() string { return strings.TrimSuffix(r.config.URL, "/api/v1") }

// submit also checks that an action is one request at most. A registration may ask for the id besides.
func (r *rig) submit(a action.Action) action.Decision {
	r.t.Helper()
	before := len(r.Requests())
	d := r.agent.Submit(r.t.Context(), a)
	if sent := r.Requests()[before:]; len(sent) > 2 ||
		len(sent) == 2 && (a.Kind != action.MoltbookRegister || !strings.HasSuffix(sent[1].URL, "/agents/me")) {
		r.t.Errorf("%s made %d requests", a.Kind, len(sent))
	}
	return d
}

func act(kind string, params any) action.Action { return action.New(kind, params, "") }

func (r *rig) do(kind string, params any) action.Decision {
	r.t.Helper()
	return r.submit(act(kind, params))
}

func (r *rig) comment(content string) action.Action {
	return act(action.MoltbookComment, action.MoltbookCommentParams{PostID: r.post, To: "Tidewatcher", Content: content})
}

func (r *rig) upvote() action.Action {
	return act(action.MoltbookUpvote, action.MoltbookCommentParams{PostID: r.post, To: "Tidewatcher"})
}

func post(content string) action.Action {
	return act(action.MoltbookPost, action.MoltbookPostParams{Submolt: "general", Title: "Tides", Content: content})
}

func verify(c *action.MoltbookChallenge, answer string) action.Action {
	return act(action.MoltbookVerify, action.MoltbookVerifyParams{Write: c.Write, Code: c.Code, Answer: answer})
}

func register(name string) action.Action {
	return act(action.MoltbookRegister, action.MoltbookRegisterParams{Name: name, Description: "Asks before it acts."})
}

// writes has one action of each kind that publishes or votes, and an answer to a challenge that was never set.
func (r *rig) writes() []action.Action {
	unset := &action.MoltbookChallenge{Write: strings.Repeat("0", 32), Code: "moltbook_verify_0"}
	return []action.Action{post("They turn."), r.comment("The questions."), r.upvote(), verify(unset, solution)}
}

func (r *rig) reads() []action.Action {
	return []action.Action{
		act(action.MoltbookStatus, none), act(action.MoltbookMe, none), act(action.MoltbookHome, none),
		act(action.MoltbookNotifications, none), act(action.MoltbookFeed, none),
		act(action.MoltbookComments, target{PostID: r.post}), act(action.MoltbookRead, target{PostID: r.post}),
		act(action.MoltbookMarkRead, target{PostID: r.post}),
	}
}

type policyInput struct {
	Effect engine.Effect
	Facts  map[string]object
}

// input returns what policy would be given for the action now.
func (r *rig) input(a action.Action) (input policyInput) {
	r.t.Helper()
	data, err := json.Marshal(a)
	must(r.t, err)
	d, raw := r.agent.DecideJSON(r.t.Context(), data)
	if raw == nil {
		r.t.Fatalf("policy was not asked: %+v", d)
	}
	must(r.t, json.Unmarshal(raw, &input))
	return input
}

// facts returns those of a scope, as the next decision would see them.
func (r *rig) facts(scope string) object {
	r.t.Helper()
	if facts := r.input(register("any")).Facts[scope]; facts != nil {
		return facts
	}
	return object{}
}

// settled is the value of that fact for a post or comment.
func (r *rig) settled(write action.Action, verified bool) object {
	return object{"write": r.input(write).Effect.Subjects["write"], "verified": verified}
}

func (r *rig) last() moltbooktest.Request {
	requests := r.Requests()
	return requests[len(requests)-1]
}

// answer makes the platform give this body to the next request, with status 200.
func (r *rig) answer(body any) {
	text, plain := body.(string)
	if !plain {
		data, err := json.Marshal(body)
		must(r.t, err)
		text = string(data)
	}
	r.Fault(fault{Status: 200, Body: text})
}

func (r *rig) wantNothingPublished() {
	r.t.Helper()
	if writes, votes := r.Writes(), r.Votes(); len(writes)+len(votes) > 0 {
		r.t.Errorf("the platform has %v and the votes %v, want nothing", writes, votes)
	}
}

// wantKeyOnlyInItsHeader searches every request, and every byte of the ledger.
func (r *rig) wantKeyOnlyInItsHeader() {
	r.t.Helper()
	for _, request := range r.Requests() {
		want := "Bearer " + moltbooktest.Key
		if strings.HasSuffix(request.URL, "/register") {
			want = ""
		}
		same(r.t, request.Header.Get("Authorization"), want)
		request.Header = request.Header.Clone()
		request.Header.Del("Authorization")
		data, err := json.Marshal(request)
		must(r.t, err)
		if strings.Contains(string(data), moltbooktest.Key) {
			r.t.Errorf("the key is in %s", data)
		}
	}
	files, err := filepath.Glob(filepath.Join(r.state, "*"))
	must(r.t, err)
	var stored []byte
	for _, name := range files {
		data, err := os.ReadFile(name)
		must(r.t, err)
		stored = append(stored, data...)
	}
	if !strings.Contains(string(stored), r.origin()) {
		r.t.Error("the ledger's records cannot be searched")
	}
	if strings.Contains(string(stored), moltbooktest.Key) {
		r.t.Error("the key is in the ledger")
	}
}

func result[T any](t *testing.T, d action.Decision) (value T) {
	t.Helper()
	if d.Outcome != action.Done || json.Unmarshal(d.Result, &value) != nil {
		t.Fatalf("no result: %+v", d)
	}
	return value
}

// How an action can end.
const (
	done    = "done"
	failed  = "failed"
	refused = "failed for good"
	unknown = "unknown"
)

// wantEnd checks the outcome, and that the error has the given words.
func wantEnd(t *testing.T, d action.Decision, want, words string) {
	t.Helper()
	got := cmp.Or(string(d.Outcome), string(d.Verdict))
	if d.Permanent {
		got += " for good"
	}
	if got != want || !strings.Contains(d.Error, words) || want != done && d.Result != nil {
		t.Errorf("%s: got %s with %q %v, want %s with %q", d.Kind, got, d.Error, d.Reasons, want, words)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// inEveryShape runs a check once on a plain platform, and on an odd one until each shape has had its turn.
func inEveryShape(t *testing.T, c moltbooktest.Config, check func(t *testing.T, r *rig)) {
	t.Run("plain", func(t *testing.T) { check(t, newRig(t, c)) })
	t.Run("odd", func(t *testing.T) {
		c.Odd = true
		r := newRig(t, c)
		for range 8 {
			check(t, r)
			r.pass(time.Hour)
		}
	})
}
