package moltbook_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func TestAReplyThatArrivesJustBeforeTheMarkIsNotLost(t *testing.T) {
	t.Parallel()
	var s *site
	var own string
	var late sync.Once
	s = newSite(t, options{before: func(r *http.Request) {
		if strings.Contains(r.URL.Path, "read-by-post") {
			late.Do(func() { s.platform.AddComment(own, "", "ben", "And how?") })
		}
	}})
	s.once("post published")
	own = s.lastWrite().ID
	s.platform.AddComment(own, "", "ana", "Why?")
	s.round("reply ana published")
	s.round("reply ben published")
}

func TestOnlyAThreadThatIsGoneIsMarkedWithoutBeingRead(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.once("post published")
	own := s.lastWrite().ID
	s.platform.AddComment(own, "", "ana", "Why?")
	for _, f := range []moltbooktest.Fault{
		{Status: http.StatusForbidden, Body: "<html>"},
		{Status: http.StatusNotFound, Body: "<html>Not Found</html>"},
		{Status: http.StatusNotFound, Body: `{"message": "Cannot GET /api/v1/posts", "error": "Not Found"}`},
	} {
		f.Path = "/posts/" + own
		s.platform.Fault(f)
		equal(t, "the post that is named", s.round("round skipped moltbook.comments")[0].PostID, own)
		equal(t, "unread notifications", s.platform.Unread(), 1)
	}
	s.platform.Fault(moltbooktest.Fault{
		Path: "/posts/" + own, Times: -1, Status: http.StatusNotFound, Body: `{"message": "Post not found"}`,
	})
	s.round()
	equal(t, "unread notifications", s.platform.Unread(), 0)
}
