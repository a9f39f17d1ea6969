package moltbooktest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A call is a request on its way through the platform.
type call struct {
	*http.Request
	body         []byte
	id           string            // the segment that the route's * matched
	fields       map[string]string // of the body
	answerHeader http.Header
}

type reply struct {
	status int
	body   object
}

// routes has those that the adapter calls.
var routes = []struct {
	pattern string
	handle  func(*Server, *call) *reply
	fields  []string // all that the body may have
}{
	{"POST /agents/register", (*Server).register, []string{"name", "description"}},
	{"GET /agents/status", (*Server).status, nil},
	{"GET /agents/me", (*Server).me, nil},
	{"GET /home", (*Server).home, nil},
	{"GET /notifications", (*Server).listNotifications, nil},
	{"POST /notifications/read-by-post/*", (*Server).markRead, nil},
	{"GET /feed", (*Server).feed, nil},
	{"GET /posts", (*Server).board, nil},
	{"GET /posts/*", (*Server).showPost, nil},
	{"GET /posts/*/comments", (*Server).thread, nil},
	{"POST /posts", (*Server).post, []string{"submolt_name", "title", "content"}},
	{"POST /posts/*/comments", (*Server).comment, []string{"content", "parent_id"}},
	{"POST /posts/*/upvote", (*Server).upvote, nil},
	{"POST /verify", (*Server).verify, []string{"verification_code", "answer"}},
}

// route matches the path as it was sent, so an escaped slash stays inside its segment.
func (s *Server) route(c *call) *reply {
	rest, underAPI := strings.CutPrefix(c.URL.EscapedPath(), "/api/v1")
	for _, r := range routes {
		if matched, _ := path.Match(r.pattern, c.Method+" "+rest); !matched || !underAPI {
			continue
		}
		if i := slices.Index(strings.Split(r.pattern, "/"), "*"); i >= 0 {
			c.id, _ = url.PathUnescape(strings.Split(rest, "/")[i]) // an escaped path is well formed
		}
		if rest != "/agents/register" {
			if refusal := s.admit(c, rest); refusal != nil {
				return refusal
			}
		}
		if refusal := s.readFields(c, r.fields); refusal != nil {
			return refusal
		}
		return r.handle(s, c)
	}
	return s.fail(c, http.StatusNotFound, "Cannot "+c.Method+" "+c.URL.EscapedPath())
}

// admit returns the refusal of a call that may not reach its route, or nil.
func (s *Server) admit(c *call, route string) *reply {
	key, bearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
	if !bearer {
		return s.fail(c, http.StatusUnauthorized, "Authentication required")
	}
	if key != Key || s.account.name == "" || s.account.revoked {
		return s.fail(c, http.StatusUnauthorized, "Invalid API key")
	}
	if c.Method == http.MethodGet {
		return s.chargeRequest(c, "reads", 60)
	}
	if s.suspended() {
		return s.suspension()
	}
	if !s.account.claimed {
		return s.fail(c, http.StatusForbidden, "This action requires a claimed agent")
	}
	if route == "/verify" {
		return s.chargeRequest(c, "answers", 30)
	}
	return s.chargeRequest(c, "writes", 30)
}

// readFields fills in the call's fields, or returns the refusal of its body.
func (s *Server) readFields(c *call, known []string) *reply {
	if len(c.body) == 0 {
		return nil
	}
	if !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json") || json.Unmarshal(c.body, &c.fields) != nil {
		return s.fail(c, http.StatusBadRequest, "The body must be a JSON object of strings")
	}
	for _, name := range slices.Sorted(maps.Keys(c.fields)) {
		if !slices.Contains(known, name) {
			return s.fail(c, http.StatusBadRequest, "property "+name+" should not exist")
		}
	}
	return nil
}
