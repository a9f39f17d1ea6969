package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxHits    = 5
	maxTitle   = 200 // characters
	maxContent = 500 // characters

	maxEngines    = 20
	maxEngineName = 40 // characters
)

// A hit with any other URL is passed over, since a URL that was cut would lead somewhere else.
var pageURL = lazyregexp.New(`^https?://[^\pZ\pC]{1,500}$`)

// readResult returns the first hits of an answer.
func readResult(body []byte) (action.WebSearchResult, error) {
	var answer struct {
		Results      []json.RawMessage `json:"results"`
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Results == nil {
		return action.WebSearchResult{}, errors.New("the answer is incomplete, or not SearXNG's JSON: check search.url")
	}
	hits := []action.WebSearchHit{}
	for _, result := range answer.Results {
		var hit action.WebSearchHit
		if json.Unmarshal(result, &hit) != nil || !pageURL.MatchString(hit.URL) { // engines give other things too
			continue
		}
		hit.Title, hit.Content = oneLine(hit.Title, maxTitle), oneLine(hit.Content, maxContent)
		hits = append(hits, hit)
		if len(hits) == maxHits {
			break
		}
	}
	if len(hits) > 0 {
		return action.WebSearchResult{Results: hits}, nil
	}
	suspended, err := suspendedEngines(answer.Unresponsive)
	return action.WebSearchResult{Results: hits, Suspended: suspended}, err
}

// suspendedEngines reads SearXNG's pairs of an engine and a reason. An engine that has blocked the server is suspended
// for hours or days, and most servers always have one. Its reason is "Suspended: " and a cause, in the server's
// language. Any other reason has no colon, and is a failure of this search.
func suspendedEngines(unresponsive []json.RawMessage) ([]string, error) {
	var names []string
	for _, raw := range unresponsive {
		var pair [2]string
		if json.Unmarshal(raw, &pair) != nil || !strings.Contains(pair[1], ": ") {
			return nil, fmt.Errorf("there is no hit, and %d of its engines did not answer, such as %.100q: "+
				"try later, or check the engines in SearXNG's settings.yml", len(unresponsive), raw)
		}
		names = append(names, oneLine(pair[0], maxEngineName))
	}
	return names[:min(len(names), maxEngines)], nil
}

func oneLine(text string, length int) string {
	return fmt.Sprintf("%.*s", length, strings.Join(strings.Fields(text), " "))
}
