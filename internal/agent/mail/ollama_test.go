//go:build ollama

package mail_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/mail"
)

// The model "tiny" has random weights, so this shows what becomes of nonsense, and nothing about a prompt's quality.
func TestOllamaTalksNonsenseAndOnlyJudgedBytesLeave(t *testing.T) {
	t.Parallel()
	server, err := url.Parse(os.Getenv("WRIT_TEST_OLLAMA"))
	if err != nil || server.Host == "" {
		t.Fatal("set WRIT_TEST_OLLAMA to the URL of an Ollama on loopback that has the model tiny")
	}
	var chats atomic.Int64 // those that the server answered with its model
	relay := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(server) },
		Transport: new(http.Transport),
		ModifyResponse: func(r *http.Response) error {
			if r.Request.URL.Path == "/api/chat" && r.StatusCode == http.StatusOK {
				chats.Add(1)
			}
			return nil
		},
	})
	t.Cleanup(relay.Close)

	const messages = 5
	s := newSite(t, options{modelURL: relay.URL, modelName: "tiny"})
	for i := range messages {
		s.deliver(letter{id: fmt.Sprint("m", i)})
	}
	es, err := s.once()
	must(t, err)
	t.Logf("the operator was told:\n%v", es)
	equal(t, "events", len(es), messages)
	drafts, verdicts := s.recorded(action.ModelGenerate), s.recorded(action.ModelJudge)
	equal(t, "drafts", len(drafts), messages)
	equal(t, "prompts that the model read", chats.Load(), int64(len(drafts)+len(verdicts)))

	approved := map[string]bool{}
	for _, d := range verdicts {
		var v action.ModelJudgeResult
		if d.Outcome == action.Done {
			must(t, json.Unmarshal(d.Result, &v))
			approved[messageID(d.Run)+v.Digest] = v.Approve
		}
	}
	sent := 0
	for _, e := range es {
		if e.Status == mail.Sent {
			sent++
			continue
		}
		equal(t, "the end of "+e.ID, e.Status, mail.Closed)
		contains(t, "the status of "+e.ID, s.note(e.ID), agent.Why(e.Decision))
		contains(t, "the record", fmt.Sprint(s.recorded(e.Decision.Kind)), e.Decision.ID)
	}
	equal(t, "replies", len(s.replies()), sent)
	for _, r := range s.replies() {
		if !approved[fmt.Sprintf("%s%x", r.Get("In-Reply-To"), sha256.Sum256([]byte(r.body)))] {
			t.Errorf("the judge did not approve %q", r.body)
		}
	}
}
