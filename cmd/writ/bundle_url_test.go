package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A shelf serves one archive to those who have the token.
type shelf struct {
	mu        sync.Mutex
	archive   []byte
	unchanged int
}

func (s *shelf) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch etag := fmt.Sprintf(`"%x"`, sha256.Sum256(s.archive)); {
	case r.Header.Get("Authorization") != "Bearer sesame" || s.archive == nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Header.Get("If-None-Match") == etag:
		s.unchanged++
		w.WriteHeader(http.StatusNotModified)
	default:
		w.Header().Set("ETag", etag)
		_, _ = w.Write(s.archive) // a short one fails the test
	}
}

func (s *shelf) put(archive []byte) (unchanged int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archive = archive
	return s.unchanged
}

func TestALongSubmitFollowsASignedBundleAtAURL(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	close(release)
	s, bundles := newSite(t, release), new(shelf)
	server := httptest.NewServer(bundles)
	defer server.Close()
	must(t, os.MkdirAll(filepath.Join(s.dir, "policies", "rules"), 0o700))
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600)) }
	private, public := enginetest.KeyPair(nil)
	for name, text := range map[string]string{
		"key.pem": private, "pub.pem": public, "token": "sesame",
		"writ.yaml": fmt.Sprintf("{bundle: '%s/b.tar.gz?sig=hunter2', bundle_key: pub.pem, bundle_poll: 1s, "+
			"bundle_token_file: token}", server.URL),
	} {
		write(name, text)
	}
	build := func(args ...string) []byte {
		s.writ(append([]string{"policy", "build"}, args...)...)
		archive, err := os.ReadFile(filepath.Join(s.dir, "bundle.tar.gz"))
		must(t, err)
		return archive
	}
	open, unsigned := build("--signing-key", "key.pem"), build("--revision", "99999999")
	write("policies/rules/mine.rego", "package writ.rules.mine\n"+`deny contains {"rule": "mine.no", "message": "no"}`)
	closed := build("--signing-key", "key.pem")

	bundles.put(open)
	submit := s.command("submit", "--guarded")
	in, _ := submit.StdinPipe()
	out, _ := submit.StdoutPipe()
	errs, _ := submit.StderrPipe()
	must(t, submit.Start())
	decisions, log := json.NewDecoder(out), bufio.NewScanner(errs)
	want := func(logged string, verdict action.Verdict) {
		t.Helper()
		for logged != "" && !strings.Contains(log.Text(), logged) {
			if !log.Scan() || strings.Contains(log.Text(), "hunter2") {
				t.Fatalf("waiting for %q, the log has %q", logged, log.Text())
			}
		}
		var d action.Decision
		_, err := io.WriteString(in, s.note(""))
		must(t, err)
		if must(t, decisions.Decode(&d)); d.Verdict != verdict {
			t.Fatalf("after %q: %+v", logged, d)
		}
	}
	want("", action.Allow)
	eventually(t, "it has polled with the ETag", func() bool { return bundles.put(open) > 0 })
	bundles.put(closed)
	want("the bundle changed", action.Deny)
	for _, c := range []struct {
		archive []byte
		logged  string
	}{{nil, "answers 503"}, {unsigned, "not signed"}, {open[:200], "cut short"}, {open, "older than"}} {
		bundles.put(c.archive)
		want(c.logged, action.Deny)
	}
	s.writ("policy", "rollback")
	want("the bundle changed", action.Allow)
	must(t, in.Close())
	_ = submit.Wait() // its status says that something was denied
	if loads := s.writ("log", "bundles"); strings.Count(loads, ", signed") != 3 || strings.Contains(loads, "hunter2") {
		t.Errorf("on record:\n%s", loads)
	}
	s.verify(2)
}
