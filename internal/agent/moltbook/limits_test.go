package moltbook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func (s *site) addPosts(n int) {
	for range n {
		unique := novel(s.now().String())
		s.addPost("bot"+unique[8:16], unique)
	}
}

func TestASpentQuotaEndsTheRoundAndSkipsTheNext(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {comments_per_day: {max: 1}}"})
	s.addPost("ana", "A thought.")
	s.addPost("ben", "Another.")
	paused := s.once("upvote ben published", "comment ben published",
		"round paused limits.comments_apart limits.comments_per_day")[2]
	last := s.platform.Requests()[s.sent("")-1]
	equal(t, "the last request, and the prompts", fmt.Sprint(last.URL, len(s.model.Requests())), "/api/v1/verify2")

	s.start()
	s.quiet(func() { s.round("round paused limits.comments_per_day") })
	s.quiet(func() { s.runFor(paused.Decision.RetryAt.Sub(s.now())-time.Minute, nil) })
	s.runFor(2*time.Minute, nil)
	s.told("upvote ana published", "comment ana published", "round paused limits.comments_apart limits.comments_per_day")
}

func TestALimitThatNeverFreesUpPausesTheRound(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {comments_per_day: {max: 0}}"})
	s.addPost("ana", "A thought.")
	s.quiet(func() { s.once("round paused limits.comments_per_day") })
}

func TestALimitThatDoesNotNameItselfCostsNoDraft(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {comments_per_day: {max: 0}, posts_apart: {max: 0}}"})
	rules := s.path("policies/base/rules/limits.rego")
	text, err := os.ReadFile(rules)
	must(t, err)
	must(t, os.WriteFile(rules, bytes.Replace(text, []byte(`"limit": name,`), nil, 1), 0o600))
	must(t, s.ledger.Close())
	s.agent, s.ledger = s.runner()
	s.agent.Report = func(e moltbook.Event) { s.events = append(s.events, e) }

	s.addPost("ana", "A thought.")
	s.once("upvote ana published", "comment ana closed limits.comments_per_day", "post closed limits.posts_apart")
	equal(t, "drafts of comments", len(s.prompts(drafts)), 0)
	s.round()
	equal(t, "writes", len(s.platform.Writes()), 0)
}

func TestTheGapsDependOnTheAccountsAge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		age              time.Duration
		ageless          bool
		comments, posted time.Duration
	}{
		"established":    {age: day + time.Minute, comments: 20 * time.Second, posted: 30 * time.Minute},
		"new":            {age: time.Hour, comments: time.Minute, posted: 2 * time.Hour},
		"of unknown age": {age: 7 * day, ageless: true, comments: time.Minute, posted: 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{keys: "post_every: 1s, round_every: 10m", platformIs: moltbooktest.Config{Age: c.age}})
			if c.ageless {
				s.platform.Fault(moltbooktest.Fault{Path: "/agents/me", Times: -1})
			}
			s.addPosts(2)
			s.runFor(c.posted+25*time.Minute, nil)
			w := s.platform.Writes()
			equal(t, "writes", len(w), 4)
			// A sleep jumps the clock, and the work between two takes real time, so only the least gap is certain.
			if comments, posted := w[1].At.Sub(w[0].At), w[3].At.Sub(w[2].At); comments < c.comments || posted < c.posted {
				t.Errorf("the comments are %s apart, and the posts %s", comments, posted)
			}
		})
	}
}

func TestAWaitThatTheServerNamesIsKeptAcrossARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts})
	s.addPost("ana", "A thought.")
	s.platform.Fault(moltbooktest.Fault{
		Method: "POST", Path: "/comments", Status: http.StatusTooManyRequests, Body: `{"retry_after_minutes": 90}`,
	})
	s.once("upvote ana published", "comment ana deferred moltbook.comment",
		"round paused limits.comments_apart moltbook.wait")
	s.start()
	s.quiet(func() { s.runFor(85*time.Minute, nil) })
	s.runFor(10*time.Minute, nil)
	s.told("round paused moltbook.wait", "comment ana published")
	equal(t, "drafts and notes", fmt.Sprint(len(s.prompts(drafts)), s.status().Notes), "1 []")
}

func TestARoundSitsOutTheReadLimit(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {posts_apart: {max: 0}, moltbook_reads: {max: 3}}"})
	s.addPost("ana", "A thought.")
	s.once("round paused limits.moltbook_reads")
	equal(t, "requests", s.sent(""), 3)
	s.runFor(10*time.Minute, nil)
	s.told("upvote ana published", "comment ana published")
}

func TestASlowLoopWithABotEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{keys: "post_every: 9999h"})
	s.once("post published")
	post := s.lastWrite().ID
	for i := range 4 {
		s.pass(20 * day)
		s.platform.AddComment(post, "", "echo", fmt.Sprint("And what of ", i, "?"))
		s.once("reply echo published")
	}
	s.pass(20 * day)
	s.platform.AddComment(post, "", "echo", "And then?")
	s.platform.AddComment(post, "", "ana", "May I?")
	s.once("reply ana published")
	s.round("reply echo closed limits.comments_per_counterpart")
	equal(t, "drafts and writes", fmt.Sprint(len(s.prompts(drafts)), len(s.platform.Writes())), "5 6")
}

func TestASuspensionOrARefusedKeyStopsAllWriting(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts})
	s.addPost("ana", "A thought.")
	s.platform.Suspend(time.Hour)
	s.once("upvote ana skipped moltbook.upvote", "round paused brakes.suspension")
	s.start()
	s.quiet(func() { s.runFor(2*time.Hour, nil) })
	contains(t, "the brake", fmt.Sprint(s.status().Brakes), "suspended until", true)
	s.lift("suspension")
	s.runFor(time.Minute, nil)
	s.told("comment ana published")

	s.platform.RevokeKey()
	s.start()
	s.round("round paused brakes.key")
	s.start()
	s.quiet(func() { s.round("round paused brakes.key") })
}

func TestTheKillSwitchPutsAllOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	must(t, s.ledger.Stop(t.Context(), operator))
	s.quiet(func() { s.once("round paused engine.stopped") })
	s.runFor(5*time.Minute, func() { must(t, s.ledger.Resume(t.Context(), operator)) })
	s.told("post published")
}
