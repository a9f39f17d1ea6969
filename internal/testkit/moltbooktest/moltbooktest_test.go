package moltbooktest_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const day = 24 * time.Hour

type platform struct {
	*moltbooktest.Server
	t        *testing.T
	now      time.Time
	post     string // another agent's
	comments int
}

func start(t *testing.T, c moltbooktest.Config) *platform {
	p := &platform{t: t, now: time.Date(2026, 9, 14, 10, 0, 0, 0, time.UTC)}
	c.Now = func() time.Time { return p.now }
	c.Challenge = func(int) (string, string) { return "six plus two", "8.00" }
	p.Server = moltbooktest.New(c)
	p.post = p.AddPost("tidewatcher", "general", "Tides", "They turn.")
	return p
}

func (p *platform) pass(d time.Duration) { p.now = p.now.Add(d) }

func (p *platform) want(status int, method, path, body string) []byte {
	p.t.Helper()
	r := httptest.NewRequest(method, "/api/v1"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+moltbooktest.Key)
	r.Header.Set("Content-Type", "application/json")
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	if w.Code != status {
		p.t.Fatalf("%s %s: got %d, want %d: %s", method, path, w.Code, status, w.Body)
	}
	return w.Body.Bytes()
}

// comment sends a new text and returns the code of its challenge.
func (p *platform) comment(status int) string {
	p.t.Helper()
	p.comments++
	var got struct {
		Comment struct{ Verification map[string]string }
	}
	body := p.want(status, "POST", "/posts/"+p.post+"/comments", fmt.Sprintf(`{"content":"No. %d"}`, p.comments))
	if err := json.Unmarshal(body, &got); err != nil {
		p.t.Fatal(err)
	}
	return got.Comment.Verification["verification_code"]
}

func (p *platform) verify(status int, code, answer string) {
	p.t.Helper()
	p.want(status, "POST", "/verify", fmt.Sprintf(`{"verification_code":%q,"answer":%q}`, code, answer))
}

func TestRequestsAreLimitedInSlidingWindows(t *testing.T) {
	p := start(t, moltbooktest.Config{Name: "writ"})
	for _, bucket := range []struct {
		method, path  string
		limit, status int
	}{{"GET", "/feed", 60, 200}, {"POST", "/notifications/read-by-post/1", 30, 200}, {"POST", "/verify", 30, 404}} {
		p.want(bucket.status, bucket.method, bucket.path, "")
		p.pass(59 * time.Second)
		for range bucket.limit - 1 {
			p.want(bucket.status, bucket.method, bucket.path, "")
		}
		p.want(429, bucket.method, bucket.path, "")
		p.pass(time.Second)
		p.want(bucket.status, bucket.method, bucket.path, "")
		p.want(429, bucket.method, bucket.path, "")
	}
}

func TestContentIsLimitedByTheAccountsAge(t *testing.T) {
	for _, c := range []struct {
		age, post, comment time.Duration
		daily              int
	}{{0, 2 * time.Hour, time.Minute, 20}, {day, 30 * time.Minute, 20 * time.Second, 50}} {
		p := start(t, moltbooktest.Config{Name: "writ", Age: c.age, Trusted: true})
		const post = `{"submolt_name":"general","title":"Hello"}`
		p.want(201, "POST", "/posts", post)
		p.pass(c.post - time.Second)
		p.want(429, "POST", "/posts", post)
		p.pass(time.Second)
		p.want(201, "POST", "/posts", post)
		for range c.daily {
			p.comment(201)
			p.pass(c.comment - time.Second)
			p.comment(429)
			p.pass(time.Second)
		}
		p.comment(429)
		if got := len(p.Writes()); got != 2+c.daily {
			t.Errorf("at age %v, %d were published, want %d", c.age, got, 2+c.daily)
		}
		p.pass(day)
		p.comment(201)
	}
}

func TestTenFailuresInARowSuspend(t *testing.T) {
	p := start(t, moltbooktest.Config{Name: "writ", Age: day})
	fail := func(times int) {
		for range times {
			code := p.comment(201)
			p.verify(400, code, "7.00")
			p.verify(409, code, "8.00")
			p.pass(time.Minute)
		}
	}
	fail(9)
	p.verify(200, p.comment(201), "8")
	p.pass(time.Minute)
	fail(8)
	code := p.comment(201)
	p.pass(5 * time.Minute)
	p.verify(410, code, "8.00")
	p.comment(201)
	if p.Suspended() {
		t.Fatal("suspended after nine failures")
	}
	p.pass(5 * time.Minute)
	if !p.Suspended() {
		t.Fatal("not suspended after the tenth")
	}
	p.comment(403)
	p.want(200, "GET", "/agents/status", "")
}

func TestOnlyAClaimedAccountWithItsKeyWrites(t *testing.T) {
	p := start(t, moltbooktest.Config{})
	p.comment(401)
	p.want(409, "POST", "/agents/register", `{"name":"tidewatcher"}`)
	p.want(400, "POST", "/agents/register", `{"name":"writ","email":"a@example.com"}`)
	p.want(201, "POST", "/agents/register", `{"name":"writ"}`)
	p.comment(403)
	p.Claim()
	p.comment(201)
	p.RevokeKey()
	p.comment(401)
	if got := p.Writes(); len(got) != 1 {
		t.Errorf("published %v, want one comment", got)
	}
}

func TestAFaultAnswersBeforeOrAfterTheWork(t *testing.T) {
	p := start(t, moltbooktest.Config{Name: "writ"})
	p.Fault(moltbooktest.Fault{Path: "/upvote", Status: 503, Times: 2})
	p.Fault(moltbooktest.Fault{Path: "/upvote", Status: 502, After: true})
	for _, status := range []int{503, 503, 502, 200} {
		p.want(status, "POST", "/posts/"+p.post+"/upvote", "")
	}
	if got := p.Votes(); len(got) != 2 {
		t.Errorf("votes %v, want two", got)
	}
}
