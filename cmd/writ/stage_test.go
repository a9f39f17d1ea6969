package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/writ-engine/writ/internal/testkit/modeltest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
	"github.com/writ-engine/writ/internal/testkit/oauthtest"
)

// A stage is the world outside one story. Its servers note what they are asked in files under $WORK.
type stage struct {
	env   *testscript.Env
	mu    sync.Mutex
	oauth oauthtest.Server

	platform *moltbooktest.Server
}

// setUp gives a story its servers, all on loopback:
//
//   - $API answers with the Authorization header that it got (api.log).
//   - $OLLAMA_BASE_URL has the model of [stage.model], and under /toolless one that cannot call tools (model.log).
//   - $SEARCH is a SearXNG with one hit, and under /html one whose JSON is off (search.log).
//   - $OAUTH signs in the client "writ" (oauth.log), and has Google's free/busy API. Under /denying the person
//     refuses, and under /stingy withholds the scope for SMTP.
//   - $MOLTBOOK is a platform with no account and no cooldowns (moltbook.log), which the command platform changes.
//   - $CLOSED is a host and port on which nothing listens.
//   - $NL is a line feed.
func setUp(env *testscript.Env) error {
	s := &stage{env: env, oauth: oauthtest.Server{ClientID: "writ", Rotate: true}}
	env.Values[stageKey{}] = s
	s.serve("API", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the story
		s.note("api.log", fmt.Sprintf("%s %s [%s] %s", r.Method, r.URL.Path, r.Header.Get("Authorization"), body))
		fmt.Fprintf(w, "got [%s]", r.Header.Get("Authorization"))
	}))
	s.serve("OLLAMA_BASE_URL", withVariants(s.model(false), map[string]http.Handler{"/toolless": s.model(true)}))
	s.serve("SEARCH", http.HandlerFunc(s.search))
	s.platform = moltbooktest.New(moltbooktest.Config{NoCooldown: true})
	s.serve("MOLTBOOK", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.note("moltbook.log", r.Method+" "+r.URL.Path)
		s.platform.ServeHTTP(w, r)
	}))
	provider := s.serve("OAUTH", withVariants(http.HandlerFunc(s.provider), map[string]http.Handler{
		"/denying": &oauthtest.Server{ClientID: "writ", Deny: true},
		"/stingy":  &oauthtest.Server{ClientID: "writ", Withheld: "https://outlook.office.com/SMTP.Send"},
	}))

	// While a connection is open from a port, no other story's server is given that port.
	conn, err := net.Dial("tcp", provider.Listener.Addr().String())
	if err != nil {
		return err
	}
	env.Defer(func() { _ = conn.Close() })
	env.Vars = append(env.Vars, childEnv("CLOSED="+conn.LocalAddr().String(), "NL=\n")...)
	return nil
}

type stageKey struct{}

func (s *stage) serve(variable string, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	s.env.Defer(server.Close)
	s.env.Setenv(variable, server.URL)
	return server
}

func withVariants(usual http.Handler, byPrefix map[string]http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", usual)
	for prefix, variant := range byPrefix {
		mux.Handle(prefix+"/", http.StripPrefix(prefix, variant))
	}
	return mux
}

func (s *stage) note(name, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.env.WorkDir, name)
	old, _ := os.ReadFile(path) // there is none before the first note
	if err := os.WriteFile(path, append(old, line+"\n"...), 0o600); err != nil {
		panic(err)
	}
}

// model drafts "It is at noon.", searches first when it is asked about Cafe Sol, and as the judge refuses only
// what concerns a salary. It finds every post relevant. It leaves the last instructions of each role in ROLE.system.
func (s *stage) model(noTools bool) http.Handler {
	calls := func(r modeltest.Request) []modeltest.Call {
		if len(r.Tools) == 0 || !strings.Contains(r.Prompt, "Cafe Sol") || strings.Contains(r.Prompt, "opens at noon") {
			return nil
		}
		return []modeltest.Call{{Name: r.Tools[0], Arguments: `{"query": "cafe sol hours"}`}}
	}
	answer := func(r modeltest.Request) string {
		role, text := "draft", "It is at noon."
		if r.Judge && strings.Contains(r.Prompt, "salary") {
			role, text = "judge", `{"reason": "That is private.", "approve": false}`
		} else if r.Judge {
			role, text = "judge", `{"reason": "Fine.", "approve": true}`
		} else if strings.Contains(r.System, `"score"`) {
			role, text = "score", `{"score": 0.9}`
		} else if strings.Contains(r.System, `"title"`) {
			role, text = "post", `{"title": "On tides", "content": "What do you keep, and why?"}`
		}
		s.note("model.log", role)
		if err := os.WriteFile(filepath.Join(s.env.WorkDir, role+".system"), []byte(r.System), 0o600); err != nil {
			panic(err)
		}
		return text
	}
	return &modeltest.Server{Model: "qwen2.5:7b", NoTools: noTools, Calls: calls, Answer: answer}
}

func (s *stage) search(w http.ResponseWriter, r *http.Request) {
	s.note("search.log", r.FormValue("q"))
	if r.URL.Path != "/search" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"results": [{"url": "https://sol.example/", "title": "Sol", "content": "It opens at noon."}]}`)
}

func (s *stage) provider(w http.ResponseWriter, r *http.Request) {
	s.note("oauth.log", r.URL.Path)
	switch {
	case !strings.HasSuffix(r.URL.Path, "/freeBusy"):
		s.oauth.ServeHTTP(w, r)
	case s.oauth.Valid(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"calendars": {"primary": {"busy": []}}}`)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// changePlatform does on $MOLTBOOK what the owner, a moderator or another agent would.
func changePlatform(ts *testscript.TestScript, neg bool, args []string) {
	switch platform := ts.Value(stageKey{}).(*stage).platform; strings.Join(args, " ") {
	case "claim":
		platform.Claim()
	case "suspend":
		platform.Suspend(time.Hour)
	case "pardon":
		platform.Suspend(0)
	case "post":
		platform.AddPost("Ana\x1b[2J", "general", "Lunch", "When is it?\x1b[2J")
	default:
		neg = true
	}
	usage(ts, !neg, "platform claim|suspend|pardon|post")
}

// revokeTokens ends every sign-in at $OAUTH.
func revokeTokens(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "revoke")
	ts.Value(stageKey{}).(*stage).oauth.Revoke()
}

// loginAsPerson runs `writ login` and opens the address that it prints: in a browser on the same machine, or in one
// elsewhere, whose last address is then pasted.
func loginAsPerson(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) == 2 && (args[1] == "here" || args[1] == "elsewhere"), "[!] login SECTION here|elsewhere")
	cmd := exec.Command("writ", "login", args[0])
	cmd.Dir, cmd.Env, cmd.Stdout = ts.MkAbs("."), childEnv(), ts.Stdout()
	keyboard, err := cmd.StdinPipe()
	ts.Check(err)
	terminal, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() { _ = cmd.Process.Kill() }) // it has ended unless the story failed

	var browser http.Client
	if args[1] == "elsewhere" {
		browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		if fmt.Fprintln(ts.Stderr(), lines.Text()); !strings.HasPrefix(lines.Text(), ts.Getenv("OAUTH")+"/") {
			continue
		}
		page, err := browser.Get(lines.Text())
		ts.Check(err)
		ts.Check(page.Body.Close())
		if page.StatusCode >= http.StatusBadRequest {
			ts.Fatalf("the browser shows %s", page.Status)
		}
		if last := page.Header.Get("Location"); last != "" {
			fmt.Fprintln(keyboard, last)
		}
	}
	if err := cmd.Wait(); (err != nil) != neg {
		ts.Fatalf("writ login ended with: %v", err)
	}
}
