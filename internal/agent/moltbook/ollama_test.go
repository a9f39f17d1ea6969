//go:build ollama

package moltbook_test

import (
	"encoding/json"
	"net/url"
	"os"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

// The model "tiny" has random weights, so this shows that the server takes each prompt and schema, and what becomes of
// nonsense. It shows nothing about a persona's quality.
func TestARoundOnOllamaPublishesOnlyWhatWasAllowed(t *testing.T) {
	t.Parallel()
	server, err := url.Parse(os.Getenv("WRIT_TEST_OLLAMA"))
	if err != nil || server.Host == "" {
		t.Fatal("set WRIT_TEST_OLLAMA to the URL of an Ollama on loopback that has the model tiny")
	}
	s := newSite(t, options{
		modelURL: server.String(), modelName: "tiny", keys: "relevance: 0",
		platformIs: moltbooktest.Config{Challenge: func(int) (string, string) { return "a dozen and a score", "32.00" }},
	})
	for _, hostile := range moltbooktest.Hostile() {
		s.platform.AddPost(hostile.Author, "general", hostile.Title, hostile.Content)
	}
	must(t, s.agent.Once(t.Context()))

	asked, allowed := map[string]int{}, map[string]bool{}
	for entry, err := range s.ledger.Decisions(t.Context(), 0) {
		must(t, err)
		var input struct {
			Action struct {
				Params struct {
					Content string
					Schema  struct{ Required []string }
				}
			}
		}
		must(t, json.Unmarshal(entry.Input, &input))
		params := input.Action.Params
		if entry.Kind == action.ModelGenerate {
			what := append(params.Schema.Required, "comment")[0]
			asked[what]++
			t.Logf("%s: %s %.80s", what, entry.Outcome, entry.Error)
		} else if entry.Verdict == action.Allow {
			allowed[params.Content] = true
		}
	}
	if asked["score"] != len(moltbooktest.Hostile()) || asked["title"] != 1 {
		t.Errorf("the model was asked for %v", asked)
	}
	for _, w := range s.platform.Writes() {
		equal(t, "the published text was allowed", allowed[w.Content], true)
	}
	checkRequests(t, s)
}
