//go:build postgres

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A fleet is four `writ serve`, each with a folder of its own, so that they share nothing but the database.
type fleet struct {
	t     *testing.T
	hosts []*site
	urls  []string

	mu   sync.Mutex
	sent map[string]int // by body
}

func newFleet(t *testing.T, limit int, config string) *fleet {
	f := &fleet{t: t, sent: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.sent[string(body)]++
	}))
	t.Cleanup(server.Close)
	for range 4 {
		s := &site{t: t, dir: t.TempDir(), url: server.URL}
		s.configure(fmt.Sprintf(`agents: {default: {origins: [%q], must_earn: false}}
limits: {notes: {kinds: [http.request], per: agent, max: %d, window: 24h}}`, s.url, limit), nil, config)
		s.writ("ledger", "create")
		_, url := s.startServing("serve")
		f.hosts, f.urls = append(f.hosts, s), append(f.urls, url)
	}
	return f
}

// submit returns a denial with no reasons if the host says that it cannot decide.
func (f *fleet) submit(host int, token, body, key string) (d action.Decision) {
	params := action.HTTPRequestParams{Method: "POST", URL: f.hosts[0].url, Body: body}
	line, _ := json.Marshal(action.New(action.HTTPRequest, params, key))
	request, _ := http.NewRequestWithContext(f.t.Context(), "POST", f.urls[host]+"/v1/submit", bytes.NewReader(line))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Error(err)
		return d
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return action.Decision{Verdict: action.Deny}
	} else if err := json.NewDecoder(response.Body).Decode(&d); err != nil || response.StatusCode != http.StatusOK {
		f.t.Errorf("%s: %v", response.Status, err)
	}
	return d
}

// everywhere runs do so many times at once on each host.
func (f *fleet) everywhere(times int, do func(host, n int)) {
	var wg sync.WaitGroup
	for i := range times * len(f.hosts) {
		wg.Go(func() { do(i%len(f.hosts), i) })
	}
	wg.Wait()
}

// once checks that nothing was sent twice, and returns how much was sent.
func (f *fleet) once() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	for body, times := range f.sent {
		if times > 1 {
			f.t.Errorf("%q was sent %d times", body, times)
		}
	}
	return len(f.sent)
}

// approve approves a hold as a person does, in one host's console.
func (f *fleet) approve(host int, id string) {
	jar, err := cookiejar.New(nil)
	must(f.t, err)
	browser := &http.Client{Jar: jar}
	visit := func(method, address, form string) string {
		request, err := http.NewRequestWithContext(f.t.Context(), method, address, strings.NewReader(form))
		must(f.t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := browser.Do(request)
		must(f.t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if must(f.t, err); response.StatusCode != http.StatusOK {
			f.t.Fatalf("%s: %s", response.Status, page)
		}
		return string(page)
	}
	page := visit("GET", f.hosts[host].writ("token", "link", "--url", f.urls[host]), "")
	csrf := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(page)[1]
	visit("POST", f.urls[host]+"/holds/"+id+"/approve", url.Values{"csrf": {csrf}}.Encode())
}

func TestFourServersShareALimitAndAnApproval(t *testing.T) {
	t.Parallel()
	newFleet(t, 50, "ledger: "+enginetest.Source(t)).shareALimitAndAnApproval()
}

func TestFourServersShareThemThroughPgBouncer(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.run("psql", fmt.Sprintf("host=127.0.0.1 port=%d user=writ password='%s' dbname=postgres", c.port, c.password),
		"-c", "CREATE SCHEMA ledger")
	f := newFleet(t, 50, c.config(c.pooler()+"?search_path=ledger"))
	f.shareALimitAndAnApproval()
	token := f.hosts[0].writ("token", "create", "--auto")
	f.hosts[1].writ("stop")
	if d := f.submit(2, token, "stopped", ""); !d.Because(action.RuleStopped) || f.once() != 50 {
		t.Errorf("after a stop: %+v", d)
	}
	f.hosts[3].writ("ledger", "backup", filepath.Join(t.TempDir(), "copy.db"))
}

func (f *fleet) shareALimitAndAnApproval() {
	t := f.t
	careful, free := f.hosts[0].writ("token", "create", "--approve"), f.hosts[0].writ("token", "create", "--auto")
	hold := f.submit(0, careful, "held", "")
	if hold.Verdict != action.Hold || f.once() != 0 {
		t.Fatalf("got %+v", hold)
	}
	f.approve(1, hold.ID)
	var spent, done, limited atomic.Int64
	f.everywhere(4, func(host, _ int) {
		if d := f.submit(2+host%2, careful, "held", ""); d.Approval == hold.ID && d.Outcome == action.Done {
			spent.Add(1)
		} else if d.Verdict != action.Hold {
			t.Errorf("got %+v", d)
		}
	})
	if spent.Load() != 1 || f.once() != 1 {
		t.Fatalf("the approval was spent %d times, and %d were sent", spent.Load(), f.once())
	}

	f.everywhere(30, func(host, n int) {
		switch d := f.submit(host, free, fmt.Sprint(n), ""); {
		case d.Outcome == action.Done:
			done.Add(1)
		case d.Because("limits.notes"):
			limited.Add(1)
		}
	})
	if done.Load() != 49 || limited.Load() != 71 || f.once() != 50 {
		t.Errorf("%d were done, %d met the limit and %d were sent", done.Load(), limited.Load(), f.once())
	}
	f.hosts[3].writ("log", "verify")
}

func TestARestartOfTheDatabaseUnderLoadDoublesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	outage := func(mode string) func(func()) {
		return func(meanwhile func()) {
			c.control("stop", "-m", mode)
			meanwhile()
			c.control("start")
		}
	}
	underLoad(t, c, c.source, outage("immediate"), outage("fast"), outage("immediate"))
}

func TestAFailoverUnderLoadLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	replica := c.replica()
	// The replica comes first, so that each connection has to pass it over.
	both := fmt.Sprintf("postgres://writ@127.0.0.1:%d,127.0.0.1:%d/postgres", replica.port, c.port)
	underLoad(t, c, both, func(meanwhile func()) {
		c.control("stop", "-m", "immediate")
		meanwhile()
		replica.control("promote")
	})
}

// underLoad has a fleet send all that its limit allows, across outages of the database.
func underLoad(t *testing.T, c *cluster, source string, outages ...func(meanwhile func())) {
	const limit = 300
	f := newFleet(t, limit, c.config(source))
	token := f.hosts[0].writ("token", "create", "--auto")

	// Each submitter goes through the same keys, and repeats one until the ledger has answered.
	var refused atomic.Int64
	var load sync.WaitGroup
	load.Go(func() {
		f.everywhere(2, func(host, _ int) {
			for n := 0; t.Context().Err() == nil && !t.Failed(); {
				switch d := f.submit(host, token, fmt.Sprint(n), fmt.Sprint(n)); {
				case d.Because("limits.notes"):
					return
				case d.Verdict == action.Allow:
					n++
				case d.Because(action.RuleStopped):
					t.Errorf("the ledger has lost records: %+v", d)
				default:
					refused.Add(1)
				}
			}
		})
	})
	for _, outage := range outages {
		before := f.once()
		eventually(t, "more is sent", func() bool { return f.once() >= min(before+10, limit) })
		outage(func() {
			f.everywhere(1, func(host, _ int) {
				if d := f.submit(host, token, "while away", ""); d.Verdict != action.Deny {
					t.Errorf("while the database was away: %+v", d)
				}
			})
			direct, _ := f.hosts[0].command("status").CombinedOutput()
			if !strings.Contains(string(direct), "the database is away") || strings.Contains(string(direct), c.password) {
				t.Errorf("writ status says %s", direct)
			}
		})
	}
	load.Wait()

	allowed := map[string]action.Outcome{}
	for line := range strings.Lines(f.hosts[0].writ("log", "--input")) {
		var d struct {
			action.Decision
			Input struct{ Action action.Action }
		}
		if must(t, json.Unmarshal([]byte(line), &d)); d.Verdict == action.Allow {
			allowed[d.Input.Action.Key] = d.Outcome
		}
	}
	if sent := f.once(); len(allowed) != limit || refused.Load() == 0 {
		t.Errorf("%d were allowed, %d sent and %d refused", len(allowed), sent, refused.Load())
	}
	for body := range f.sent {
		if allowed[body] == "" {
			t.Errorf("%q was sent without its record", body)
		}
	}
	for key, outcome := range allowed {
		if outcome == action.Done && f.sent[key] == 0 {
			t.Errorf("%q is done, and was never sent", key)
		}
	}
	t.Logf("%d of %d allows were sent", len(f.sent), len(allowed))
	f.hosts[1].writ("log", "verify")
}

func TestOneCommandMovesAProjectToPostgreSQL(t *testing.T) {
	t.Parallel()
	s, to := newSite(t, released()), enginetest.Source(t)
	first, _ := s.submit(s.note("one")).end()
	log, head := s.writ("log", "--input"), s.writ("log", "head")
	s.writ("ledger", "move", to)
	if _, status := s.submit(s.note("two")).end(); status != 1 {
		t.Errorf("on the old ledger, submit ended with %d", status)
	}

	config, err := os.ReadFile(filepath.Join(s.dir, "writ.yaml"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(s.dir, "writ.yaml"), append(config, "ledger: "+to...), 0o600))
	if moved := s.writ("log", "--input"); moved != log {
		t.Errorf("the log was %s and is %s", log, moved)
	}
	s.writ("log", "verify", "--known", head)
	if again, _ := s.submit(s.note("one") + s.note("two")).end(); again[0].ID != first[0].ID || again[1].Repeat {
		t.Errorf("got %+v", again)
	}
	s.verify(2)
}
