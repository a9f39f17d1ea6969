//go:build ollama

package custom_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

// The model "tiny" has random weights and makes no call, so its first turn is scripted. Ollama gets the tools, that
// call and its result.
func TestOllamaTakesATasksTurns(t *testing.T) {
	for name, api := range map[string]string{"ollama": "", "openai": "/v1"} {
		t.Run(name, func(t *testing.T) {
			server, err := url.Parse(os.Getenv("WRIT_TEST_OLLAMA"))
			if err != nil || server.Host == "" {
				t.Fatal("set WRIT_TEST_OLLAMA to the URL of an Ollama on loopback that has the model tiny")
			}
			s := newSite(t, options{entry: oneTask})
			s.Model.Model = "tiny"
			s.Model.Calls = func(modeltest.Request) []modeltest.Call {
				return []modeltest.Call{{Name: "tickets__comment", Arguments: `{"id": 1, "text": "Hello"}`}}
			}
			var statuses []int
			ollama := &httputil.ReverseProxy{
				Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) }, Transport: new(http.Transport),
				ModifyResponse: func(r *http.Response) error {
					if r.Request.Method == http.MethodPost {
						statuses = append(statuses, r.StatusCode)
					}
					return nil
				},
			}
			relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost && len(s.Writes()) == 0 {
					s.Model.ServeHTTP(w, r)
				} else {
					ollama.ServeHTTP(w, r)
				}
			}))
			t.Cleanup(relay.Close)
			file := filepath.Join(s.dir, "writ.yaml")
			config, err := os.ReadFile(file)
			must(t, err)
			must(t, os.WriteFile(file, regexp.MustCompile("model: .*").ReplaceAll(config,
				[]byte("model: {name: tiny, draft_tokens: 32, reasoning_tokens: 0, url: "+relay.URL+api+"}")), 0o600))

			s.once()
			s.wantWrites("comment 1: Hello")
			if len(statuses) == 0 || statuses[0] != http.StatusOK || s.count(custom.Done)+s.count(custom.Closed) != 1 ||
				s.events[0].Decision.Kind != action.TaskEnd {
				t.Errorf("Ollama answered %v, and the events are %+v", statuses, s.events)
			}
		})
	}
}
