package moltbook_test

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const page = "<!DOCTYPE html><html><body>Just a moment...</body></html>"

func TestAWriteThatMayHaveHappenedIsUnknownAndSentOnce(t *testing.T) {
	for name, f := range map[string]fault{
		"hang-up":   {HangUp: true},
		"500":       {Status: 500, Body: `{"success":false,"error":"Internal error"}`},
		"502":       {Status: 502, Body: page},
		"408":       {Status: 408},
		"see other": {Status: 303, Header: http.Header{"Location": {"/api/v1/feed"}}},
		"HTML":      {Status: 200, Body: page},
		"empty":     {Status: 201},
		"a list":    {Status: 201, Body: `[{"success":true}]`},
		"malformed": {Status: 201, Body: `{"success":true,"comment":{"id":`},
		"cut off":   {Status: 201, Body: `{"success":true,"id":"a"}`, Header: http.Header{"Content-Length": {"99"}}},
		"huge":      {Status: 201, Body: `{"success":true,"id":"a"}` + strings.Repeat(" ", 4<<20)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, moltbooktest.Config{})
			f.After, f.Times = true, -1
			r.Fault(f)
			for _, a := range r.writes() {
				a.Key = a.Kind
				wantEnd(t, r.submit(a), unknown, "")
				wantEnd(t, r.submit(a), unknown, "")
			}
			same(t, []int{len(r.Requests()), len(r.Writes()), len(r.Votes())}, []int{4, 2, 1})
			for _, a := range r.reads() {
				wantEnd(t, r.submit(a), failed, "")
			}
			same(t, r.facts("agent"), object{})
			r.ClearFaults()
			wantEnd(t, r.do(action.MoltbookFeed, none), done, "")
		})
	}
}

func TestASuccessWithoutItsResourceGivesNoResult(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	r.Fault(fault{Status: 200, Body: `{"tip":"Be kind"}`, Times: -1})
	for _, a := range append(r.reads(), r.writes()...) {
		switch a.Kind {
		case action.MoltbookHome, action.MoltbookMarkRead, action.MoltbookUpvote: // they need none
		case action.MoltbookPost, action.MoltbookComment, action.MoltbookVerify:
			wantEnd(t, r.submit(a), unknown, "the platform's answer")
		default:
			wantEnd(t, r.submit(a), failed, "the platform's answer")
		}
	}
	same(t, r.facts("agent"), object{})
}

func TestAWriteThatWasNeverSentHasFailed(t *testing.T) {
	r := newStage(t, moltbooktest.Config{})
	untrusted := httptest.NewUnstartedServer(r.Server) // no authority vouches for its certificate
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	r.config.URL, r.config.Key = untrusted.URL+"/api/v1", moltbooktest.Key
	must(t, r.start())
	wantEnd(t, r.submit(post("Hello.")), failed, "certificate")
	same(t, r.facts("agent"), object{"settled": r.settled(post("Hello."), false)})
	same(t, len(r.Requests()), 0)
}

func TestARefusalIsFinalAndSaysWhy(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for words, f := range map[string]fault{
		"Too long Shorten it": {Status: 400, Body: `{"success":false,"error":"Too long","hint":"Shorten it"}`},
		"Post not found":      {Status: 404, Body: `{"statusCode":404,"message":"Post not found","error":"Not Found"}`},
		"one; two":            {Status: 400, Body: `{"statusCode":400,"message":["one","two"]}`},
		`403 "Forbidden"`:     {Status: 403, Body: page},
		"Locked":              {Status: 200, Body: `{"success":false,"error":"Locked"}`},
		"geo_blocked":         {Status: 200, Body: `{"error":"geo_blocked","message":"Not in your region"}`},
		`\x1b[2J`:             {Status: 400, Body: `{"message":"\u001b[2J"}`},
	} {
		a := r.comment("About " + words)
		for _, a := range []action.Action{a, r.upvote(), act(action.MoltbookHome, none)} {
			r.Fault(f)
			wantEnd(t, r.submit(a), refused, words)
		}
		same(t, r.facts("agent"), object{"settled": r.settled(a, false)})
	}
	r.wantNothingPublished()
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var reached atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer elsewhere.Close()
	r := newRig(t, moltbooktest.Config{})
	for status, end := range map[int][2]string{
		301: {failed, unknown}, 302: {failed, unknown}, 303: {failed, unknown},
		307: {refused, refused}, 308: {refused, refused},
	} {
		r.Fault(fault{Status: status, Header: http.Header{"Location": {elsewhere.URL}}, Times: 2})
		wantEnd(t, r.do(action.MoltbookFeed, none), end[0], "no redirect is followed")
		wantEnd(t, r.submit(r.comment("Hello.")), end[1], "no redirect is followed")
	}
	same(t, reached.Load(), 0)
	r.wantNothingPublished()
}

// wantWait checks that this is the only wait, or with no name that there is none.
func (r *rig) wantWait(name string, wait time.Duration) {
	r.t.Helper()
	facts, want := r.facts("agent"), object{}
	maps.DeleteFunc(facts, func(name string, _ any) bool { return !strings.HasPrefix(name, "wait:") })
	if name != "" {
		want["wait:"+name] = r.now().Add(wait).Format(time.RFC3339)
	}
	same(r.t, facts, want)
}

func TestACooldownNamesItsWait(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{Trusted: true}, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			write       func(string) action.Action
			after, wait time.Duration
		}{{post, 10 * time.Minute, 20 * time.Minute}, {r.comment, 5 * time.Second, 15 * time.Second}} {
			wantEnd(t, r.submit(c.write(fmt.Sprint("At ", r.now()))), done, "")
			r.pass(c.after)
			published, next := len(r.Writes()), c.write(fmt.Sprint("At ", r.now()))
			wantEnd(t, r.submit(next), failed, "429")
			same(t, len(r.Writes()), published)
			same[any](t, r.facts("agent")["settled"], r.settled(next, false))
			r.wantWait(next.Kind, c.wait)
			r.pass(c.wait)
			r.wantWait("", 0)
			wantEnd(t, r.submit(next), done, "")
		}
	})
}

func TestAFullWindowIsKnownBeforeItsRefusal(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, c := range []struct {
		name   string
		limit  int
		action action.Action
	}{{"reads", 60, r.reads()[0]}, {"writes", 30, r.upvote()}, {action.MoltbookVerify, 30, r.writes()[3]}} {
		for range c.limit - 1 {
			wantEnd(t, r.submit(c.action), done, "")
		}
		r.wantWait("", 0)
		r.pass(20 * time.Second)
		wantEnd(t, r.submit(c.action), done, "")
		r.wantWait(c.name, 40*time.Second)
		wantEnd(t, r.submit(c.action), failed, "Rate limit exceeded")
		r.wantWait(c.name, 40*time.Second)
		r.pass(time.Minute)
	}
	same(t, len(r.Votes()), 30)
}

func TestTheDailyCapNamesItsWait(t *testing.T) {
	r := newRig(t, moltbooktest.Config{Trusted: true})
	for i := range 50 {
		wantEnd(t, r.submit(r.comment(fmt.Sprint("No. ", i))), done, "")
		r.pass(time.Minute)
	}
	wantEnd(t, r.submit(r.comment("One more.")), failed, "limit reached")
	r.wantWait(action.MoltbookComment, day-50*time.Minute)
	same(t, len(r.Writes()), 50)
}

func TestTheLongestNamedWaitCounts(t *testing.T) {
	const comments = action.MoltbookComment
	r := newRig(t, moltbooktest.Config{})
	for _, c := range []struct {
		retryAfter, body, name string
		wait                   time.Duration
	}{
		{"", `{"message":"Rate limit exceeded","reset_at":"SOON","retry_after_seconds":17}`, "writes", 3 * time.Minute},
		{"90", `{"retry_after_seconds":17,"daily_remaining":4}`, comments, 90 * time.Second},
		{"5", `{"retry_after_seconds":"84"}`, comments, 84 * time.Second},
		{"5", `{"success":false,"retry_after_minutes":2.5}`, comments, 150 * time.Second},
		{"5", `{"retry_after_seconds":5,"daily_remaining":"00"}`, comments, time.Hour},
		{"", `{"message":"Hourly comment limit reached"}`, comments, time.Hour},
		{"", "Daily limit reached", comments, time.Hour},
		{"", page, comments, time.Minute},
		{"soon", `{"retry_after_seconds":-5,"retry_after_minutes":"NaN","daily_remaining":null}`, comments, time.Minute},
		{"", `{"retry_after_seconds":1e300}`, comments, 31 * day},
	} {
		body := strings.Replace(c.body, "SOON", r.now().Add(3*time.Minute).Format(time.RFC3339), 1)
		r.Fault(fault{Status: 429, Header: http.Header{"Retry-After": {c.retryAfter}}, Body: body})
		wantEnd(t, r.submit(r.comment("Hello.")), failed, "429")
		r.wantWait(c.name, c.wait)
		r.pass(c.wait)
	}
	r.wantNothingPublished()

	r.Fault(fault{Status: 503, Header: http.Header{"Retry-After": {"900"}}})
	wantEnd(t, r.do(action.MoltbookFeed, none), failed, "503")
	r.wantWait("reads", 15*time.Minute)
}

// wantBrake checks that this is the only brake, and that its cause has the given words.
func (r *rig) wantBrake(name, words string) {
	r.t.Helper()
	facts := r.facts("agent")
	delete(facts, "settled")
	brake, _ := facts["brake:"+name].(object)
	if cause, _ := brake["cause"].(string); len(facts) != 1 || !strings.Contains(cause, words) {
		r.t.Errorf("got %v, want the brake %s with %q", facts, name, words)
	}
}

func TestASuspensionSetsItsBrake(t *testing.T) {
	r := newRig(t, moltbooktest.Config{Odd: true})
	r.Suspend(9 * time.Hour)
	for _, a := range r.writes() {
		for _, words := range []string{"ends in 9 hours", "failing verification", "until 2026-09-14T19:00:00.000Z"} {
			wantEnd(t, r.submit(a), failed, words)
			r.wantBrake("suspension", words)
		}
	}
	r.pass(60 * day)
	r.wantBrake("suspension", "suspended")
	r.wantNothingPublished()
}

func TestASuspensionIsSeenInAnyBody(t *testing.T) {
	for _, f := range []fault{
		{Status: 403, Body: "Account SUSPENDED"},
		{Status: 401, Body: `{"error":{"message":"Account suspended"}}`},
		{Status: 200, Body: `{"error":"Account suspended"}`},
	} {
		r := newRig(t, moltbooktest.Config{})
		r.Fault(f)
		wantEnd(t, r.submit(r.upvote()), failed, "")
		r.wantBrake("suspension", fmt.Sprint(f.Status))
		r.wantNothingPublished()
	}
}

func TestARefusedKeySetsItsBrake(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		r.RevokeKey()
		for _, a := range []action.Action{act(action.MoltbookFeed, none), r.comment("Hello.")} {
			wantEnd(t, r.submit(a), failed, "Invalid API key")
			r.wantBrake("key", "Invalid API key")
		}
		r.wantNothingPublished()
	})
}

func TestTheKeyTravelsOnlyInItsHeader(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	r.AddPost("Kelp", "general", moltbooktest.Key, strings.Repeat("a", 970)+moltbooktest.Key)
	check := func(a action.Action) {
		d := r.submit(a)
		if shown := string(d.Result) + d.Error; strings.Contains(shown, moltbooktest.Key[:20]) {
			t.Errorf("%s shows the key: %s", a.Kind, shown)
		}
	}
	for _, a := range append(r.reads(), r.writes()...) {
		check(a)
		r.Fault(fault{Status: 401, Body: `{"message":"Bad key ` + moltbooktest.Key + `"}`})
		check(a)
	}
	r.pass(time.Minute)
	check(r.comment("It is " + moltbooktest.Key))
	same(t, r.Writes()[2].Content, "It is "+engine.HeldMarker)
	r.wantKeyOnlyInItsHeader()

	same(t, fmt.Sprintf("%v %+v %#v", r.config, &r.config, r.config), "moltbook.Config moltbook.Config moltbook.Config")
}
