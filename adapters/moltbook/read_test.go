package moltbook_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func TestTheAccountsStandingBecomesFacts(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		same(t, result[account](t, r.do(action.MoltbookStatus, none)), account{Claimed: true})
		me := result[account](t, r.do(action.MoltbookMe, none))
		if me.ID == "" || me.Name != "Writ" || !me.Claimed || !me.Created.Equal(epoch.Add(-2*day)) {
			t.Errorf("got %+v", me)
		}
		same(t, r.facts("agent"), object{"claimed": true, "name": "writ", "created": "2026-09-12T10:00:00Z"})
	})
}

func TestAnAgeThatCannotBeReadIsForgotten(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for body, want := range map[string]any{
		`{"agent":{"name":"Writ","created_at":"2026-09-01 10:20:30.5+00"}}`: "2026-09-01T10:20:30.5Z",
		`{"agent":{"name":"Writ","created_at":"0001-01-01T00:00:01Z"}}`:     nil,
		`{"agent":{"name":"Writ","created_at":"last week"}}`:                nil,
		`{"agent":{"name":"Writ"}}`:                                         nil,
		`<html>`:                                                            nil,
	} {
		wantEnd(t, r.do(action.MoltbookMe, none), done, "")
		r.answer(body)
		r.do(action.MoltbookMe, none)
		same(t, r.facts("agent")["created"], want)
	}
}

func TestFeedsListTheNewestPosts(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		long := strings.Repeat("é", 700)
		id, orphan := r.AddPost("Kelp", "tides", "Long", long), r.AddPost("", "general", "Left behind", "")
		newest := item{PostID: id, Author: "kelp", Submolt: "tides", Title: "Long", Content: long}
		same(t, result[items](t, r.do(action.MoltbookFeed, none)).Items[:2],
			[]item{{PostID: orphan, Submolt: "general", Title: "Left behind"}, newest})

		newest.Content = strings.Repeat("é", 500)
		same(t, result[items](t, r.do(action.MoltbookFeed, action.MoltbookFeedParams{Submolt: "tides"})).Items[0], newest)
	})
}

func TestAnOddEntryCostsOnlyItself(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	r.answer(`{"posts":[null, 7, "x", {"id":17,"title":{"a":1},"author":"Kelp","is_locked":"no"},
		{"id":"b","content":null,"author_name":"Reef","submolt":{"name":"tides"},"is_spam":true}]}`)
	same(t, result[items](t, r.do(action.MoltbookFeed, none)).Items,
		[]item{{PostID: "17", Author: "kelp"}, {PostID: "b", Author: "reef", Submolt: "tides", Closed: true}})
}

func TestRepliesAreListedUntilMarkedAsRead(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{Trusted: true}, func(t *testing.T, r *rig) {
		mine := result[receipt](t, r.submit(post("They turn."))).ID
		said := result[receipt](t, r.submit(r.comment(fmt.Sprint("It is ", r.now())))).ID
		first, second := r.AddComment(mine, "", "Kelp", "Why?"), r.AddComment(r.post, said, "Reef", "Is it?")

		home := r.do(action.MoltbookHome, none)
		same(t, string(home.Result), fmt.Sprintf(`{"name":"Writ","unread":[{"post_id":%q},{"post_id":%q}]}`, r.post, mine))
		unread := func() []target {
			return result[action.MoltbookActivity](t, r.do(action.MoltbookNotifications, none)).Unread
		}
		same(t, unread(), []target{{PostID: r.post, CommentID: second}, {PostID: mine, CommentID: first}})
		wantEnd(t, r.do(action.MoltbookMarkRead, target{PostID: r.post}), done, "")
		same(t, unread(), []target{{PostID: mine, CommentID: first}})
		wantEnd(t, r.do(action.MoltbookMarkRead, target{PostID: mine}), done, "")
		same(t, r.Unread(), 0)
	})
}

func TestNotificationsOfOtherTypesAreIgnored(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	r.answer(`{"notifications":[{"type":"post_upvote","relatedPostId":"a"}, {"type":"dm_request"},
		{"type":"post_comment","post_id":"b","comment_id":"c","is_read":true},
		{"type":"comment_reply","post_id":"d","comment_id":"e","is_read":false}]}`)
	same(t, result[action.MoltbookActivity](t, r.do(action.MoltbookNotifications, none)).Unread,
		[]target{{PostID: "d", CommentID: "e"}})
}

func TestAThreadIsWalkedPageByPage(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		id := r.AddPost("Kelp", "tides", "Busy", "")
		var line []item
		parent := ""
		for depth := range 6 {
			comment := r.AddComment(id, parent, "Reef", "Deeper.")
			line = append(line,
				item{PostID: id, CommentID: comment, ParentID: parent, Depth: depth, Author: "reef", Content: "Deeper."})
			parent = comment
		}
		for range 100 {
			r.AddComment(id, "", "Shoal", "Me too.")
		}
		first := result[items](t, r.do(action.MoltbookComments, target{PostID: id}))
		same(t, len(first.Items), 100)
		same(t, result[items](t, r.do(action.MoltbookComments, target{PostID: id, Cursor: first.Cursor})), items{Items: line})

		read := r.do(action.MoltbookRead, target{PostID: id, CommentID: line[2].CommentID, Cursor: first.Cursor})
		same(t, result[items](t, read).Items, line[:3])
		same(t, r.facts("run"), object{"item": object{
			"post_id": id, "comment_id": line[2].CommentID, "parent_id": line[1].CommentID, "depth": 2.0,
			"author": "reef", "closed": false,
		}})
	})
}

func TestAThreadIsBoundedInDepthAndLength(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	r.answer(`{"comments":` + strings.Repeat(`[{"id":"a","replies":`, 500) + "[]" + strings.Repeat("}]", 500) + "}")
	same(t, len(result[items](t, r.do(action.MoltbookComments, target{PostID: r.post})).Items), 10)

	long := `{"id":"a","content":"` + strings.Repeat("tide ", 300) + `"}`
	r.answer(`{"has_more":true,"comments":[` + strings.Repeat(long+",", 1500) + "{}]}")
	page := result[items](t, r.do(action.MoltbookComments, target{PostID: r.post}))
	same(t, len(page.Items), 1000)
	same(t, page.Cursor, "")
}

func TestReadingAPostMakesItTheRunsItem(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		r.agent = r.agent.InRun("one")
		same(t, result[items](t, r.do(action.MoltbookRead, target{PostID: r.post})).Items, []item{{
			PostID: r.post, Author: "tidewatcher", Submolt: "memory", Title: "On forgetting", Content: "What do you keep?",
		}})
		same(t, r.facts("run"), object{"item": object{
			"post_id": r.post, "comment_id": "", "parent_id": "", "depth": 0.0, "author": "tidewatcher", "closed": false,
			"submolt": "memory",
		}})
		r.agent = r.agent.InRun("another")
		same(t, r.facts("run"), object{})
	})
}

func TestAFailedReadLeavesNoItem(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, c := range []struct {
		target           target
		body, end, words string
	}{
		{target{PostID: "gone"}, "", refused, "Post not found"},
		{target{PostID: r.post, CommentID: "gone"}, "", refused, "not on that page"},
		{target{PostID: r.post}, `{"post":{"id":"another"}}`, failed, "not the post"},
	} {
		wantEnd(t, r.do(action.MoltbookRead, target{PostID: r.post}), done, "")
		if c.body != "" {
			r.answer(c.body)
		}
		wantEnd(t, r.do(action.MoltbookRead, c.target), c.end, c.words)
		same(t, r.facts("run"), object{})
	}
}

// longest returns the length of the longest string in a JSON value.
func longest(t *testing.T, data []byte) (n int) {
	for decoder := json.NewDecoder(strings.NewReader(string(data))); ; {
		token, err := decoder.Token()
		if err != nil {
			return n
		}
		if s, ok := token.(string); ok {
			if strings.ContainsRune(s, utf8.RuneError) {
				t.Errorf("a character was cut in two: %.20q", s)
			}
			n = max(n, utf8.RuneCountInString(s))
		}
	}
}

func TestNoStringComesBackLongerThanAThousandCharacters(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, hostile := range moltbooktest.Hostile() {
		r.AddPost(hostile.Author, "general", hostile.Title, hostile.Content)
	}
	same(t, longest(t, r.do(action.MoltbookFeed, none).Result), 1000)

	long := strings.Repeat("\U000E0041", 1001) // four bytes each, and ten characters once quoted
	entry := object{
		"id": long, "name": long, "title": long, "content": long, "author": object{"name": long}, "submolt_name": long,
		"post_id": long, "type": "post_comment", "relatedCommentId": long, "claim_url": long,
		"verification": object{"code": long, "challenge": long},
	}
	list := []object{entry}
	body := object{
		"success": true, "status": long, "agent": entry, "your_account": entry, "comment": entry, "has_more": true,
		"post":  object{"id": r.post, "title": long, "content": long, "author": long, "submolt": long},
		"posts": list, "comments": list, "notifications": list, "activity_on_your_posts": list, "next_cursor": long,
	}
	check := func(a action.Action) action.Decision {
		d := r.submit(a)
		all, err := json.Marshal([]any{d, r.input(a).Facts})
		must(t, err)
		if n := longest(t, all); n > 1000 {
			t.Errorf("%s gave a string of %d characters", a.Kind, n)
		}
		return d
	}
	for _, a := range append(r.reads(), r.writes()...) {
		r.answer(body)
		wantEnd(t, check(a), done, "")
		for _, status := range []int{400, 401} {
			r.Fault(fault{Status: status, Body: `{"message":["` + long + `"],"hint":"` + long + `"}`})
			check(a)
		}
	}
}

func TestAnIDStaysOneSegmentOfThePath(t *testing.T) {
	r := newRig(t, moltbooktest.Config{NoCooldown: true})
	about := func(id string) map[string]action.Action {
		r.post = id
		return map[string]action.Action{
			"posts/*":                      act(action.MoltbookRead, target{PostID: id}),
			"posts/*/comments":             r.comment("Hello."),
			"posts/*/comments?":            act(action.MoltbookComments, target{PostID: id}),
			"posts/*/upvote":               r.upvote(),
			"notifications/read-by-post/*": act(action.MoltbookMarkRead, target{PostID: id}),
		}
	}
	for _, id := range []string{"", ".", ".."} {
		for _, a := range about(id) {
			wantEnd(t, r.submit(a), refused, "another path")
		}
	}
	same(t, len(r.Requests()), 0)

	for _, id := range []string{"../agents/me", "a?b=c#d", "%2e%2e%2f", `..\me`, "a b\r\nHost: c", "%s", "é"} {
		r.AddPostWithID(id, "Kelp", "general", "Odd", "")
		for pattern, a := range about(id) {
			wantEnd(t, r.submit(a), done, "")
			segment := strings.ReplaceAll(url.PathEscape(id), ".", "%2E")
			got, _, _ := strings.Cut(r.last().URL, "sort=")
			same(t, got, "/api/v1/"+strings.Replace(pattern, "*", segment, 1))
		}
	}
}

func TestASubmoltOrCursorStaysOneValueOfTheQuery(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	const value = "a&limit=1#//b"
	for name, a := range map[string]action.Action{
		"submolt": act(action.MoltbookFeed, action.MoltbookFeedParams{Submolt: value}),
		"cursor":  act(action.MoltbookComments, target{PostID: r.post, Cursor: value}),
	} {
		wantEnd(t, r.submit(a), done, "")
		u, err := url.Parse(r.last().URL)
		must(t, err)
		same(t, u.Query()[name], []string{value})
		same(t, r.input(a).Effect.Texts[0], engine.Text{Path: "/" + name, Text: value, Folded: value})
	}
}
