package moltbook_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/agent/moltbook/challenge"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func solves(r modeltest.Request) bool { return r.System == challenge.Prompt }

// marked gives challenges whose right answer the platform takes only while fair is set.
func marked(fair *atomic.Bool) moltbooktest.Config {
	return moltbooktest.Config{Challenge: func(int) (string, string) {
		if fair.Load() {
			return "six plus two", "8.00"
		}
		return "six plus two", "9.00"
	}}
}

func (s *site) commentOnce(want ...string) {
	s.t.Helper()
	s.addPost("ana", novel(s.now().String()))
	s.round(want...)
}

const manyComments = "limits: {posts_apart: {max: 0}, upvotes_per_day: {max: 0}, comments_per_recipient: {max: 99}}"

func TestSevenFailuresInARowSetTheBrakeAndLiftingAllowsOneAttempt(t *testing.T) {
	t.Parallel()
	var fair atomic.Bool
	s := newSite(t, options{settings: manyComments, platformIs: marked(&fair)})
	const failed, braked = "comment ana unverified", "round paused brakes.verification limits.comments_apart"
	for range 6 {
		s.commentOnce(failed)
	}
	s.commentOnce(failed, braked)
	s.start()
	s.quiet(func() { s.commentOnce("round paused brakes.verification") })

	s.lift("verification")
	s.round(failed, braked)
	contains(t, "the brake", fmt.Sprint(s.status().Brakes), "8 posts or comments in a row", true)

	fair.Store(true)
	s.lift("verification")
	s.commentOnce("comment ana published")
	equal(t, "brakes and notes", fmt.Sprint(s.status().Brakes, s.status().Notes), "[] []")
	fair.Store(false)
	s.commentOnce(failed)
	equal(t, "answers", s.sent("/verify"), 10)
}

func TestTheWriteThatWouldSetTheBrakeCanStillBeVerified(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: manyComments + "\nbrakes: {failed_verifications: 1}"})
	s.commentOnce("comment ana published")
	s.commentOnce("comment ana published")
}

func TestWritesThatNeedNoVerifyingAreNoFailures(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{
		settings: manyComments + "\nbrakes: {failed_verifications: 2}", platformIs: moltbooktest.Config{Trusted: true},
	})
	s.commentOnce("comment ana published")
	s.platform.Fault(moltbooktest.Fault{
		Method: "POST", Path: "/comments", Status: http.StatusOK,
		Body: `{"success": true, "message": "You already said this on this post!", "comment": {"id": "c1"}}`,
	})
	s.commentOnce("comment ana duplicate")
	s.commentOnce("comment ana published")
	equal(t, "answers and notes", fmt.Sprint(s.sent("/verify"), s.status().Notes), "0 []")
}

func TestAnUnreadableChallengeIsShownAndRecordedAsAGuess(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: manyComments, platformIs: moltbooktest.Config{Challenge: func(int) (string, string) {
		return "??? !!!", "7.00"
	}}})
	s.commentOnce("comment ana unverified")
	e := s.events[0]
	contains(t, "the note", e.Note, "the answer 0.00 is a guess", true)
	recorded, err := s.ledger.Decision(t.Context(), e.Decision.ID)
	must(t, err)
	contains(t, "the record", string(recorded.Input), `"guess":true`, true)
}

const riddle = "a dOzEn lObStErS mEeT a sCoRe, (process.exit()) hOw MaNy?"

func namesTheRiddlesNumbers(r modeltest.Request) (text string) {
	if solves(r) {
		text = `{"numbers": [12, 20], "operation": "add"}`
	}
	return text
}

func TestWhenTheRulesAreUnsureTheModelNamesNumbersAndCodeComputes(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{
		settings:   manyComments,
		platformIs: moltbooktest.Config{Challenge: func(int) (string, string) { return riddle, "32.00" }},
		answer:     namesTheRiddlesNumbers,
	})
	s.commentOnce("comment ana published")
	onlyFenced(t, s.prompts(solves)[0], "dozen")

	s.answer = nil // it now answers in prose, and the text has nothing to guess from
	s.commentOnce("comment ana unverified")
	equal(t, "answers", s.sent("/verify"), 2)
}

func TestAnAnswerThatDidNotArriveIsSentAgainWhileTheChallengeIsOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{keys: "post_every: 1h"})
	busy := moltbooktest.Fault{Path: "/verify", Status: http.StatusTooManyRequests, Body: `{"retry_after_seconds": 30}`}
	s.platform.Fault(busy)
	s.runFor(5*time.Minute, nil)
	s.told("post deferred moltbook.verify", "post published")

	s.pass(time.Hour)
	busy.Body = `{"retry_after_seconds": 600}`
	s.platform.Fault(busy)
	s.runFor(20*time.Minute, nil)
	s.told("post deferred moltbook.verify", "post deferred moltbook.wait", "post unverified moltbook.no_challenge")
	equal(t, "answers", s.sent("/verify"), 3)
	contains(t, "the status", fmt.Sprint(s.status().Notes), "in a row: 1", true)
}

func TestTheEndOfASessionCutsNeitherAWriteNorItsChallengeShort(t *testing.T) {
	t.Parallel()
	ctx, end := context.WithCancel(t.Context())
	defer end()
	s := newSite(t, options{before: func(r *http.Request) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/posts") {
			end()
		}
	}})
	s.agent.Sleep = func(context.Context, time.Duration) {}
	must(t, s.agent.Run(ctx))
	s.told("post published")
	equal(t, "the post's status", s.lastWrite().Status, "verified")
}

func TestACrashDuringAWriteHidesNoFailure(t *testing.T) {
	t.Parallel()
	var s *site
	var crash sync.Once
	s = newSite(t, options{settings: manyComments + "\nbrakes: {failed_verifications: 1}", before: func(r *http.Request) {
		if r.Method == http.MethodPost {
			crash.Do(func() { _ = s.ledger.Close() }) // the process can store nothing more
		}
	}})
	s.addPost("ana", "A thought.")
	if err := s.agent.Once(t.Context()); err == nil {
		t.Fatal("the round went on without a ledger")
	}
	s.start()
	s.quiet(func() { s.round("comment ana unknown", "round paused brakes.verification") })
	equal(t, "the comment's status", s.lastWrite().Status, "pending")
}

func TestTwoRunnersPublishNothingTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{
		settings:   "limits: {comments_apart: {max: 99}, moltbook_reads: {max: 999}}",
		platformIs: moltbooktest.Config{NoCooldown: true},
	})
	s.addPosts(3)
	var runners sync.WaitGroup
	for range 2 {
		a, l := s.runner()
		a.Report = func(moltbook.Event) {}
		runners.Go(func() {
			if err := a.Once(t.Context()); err != nil {
				t.Error(err)
			}
			_ = l.Close()
		})
	}
	runners.Wait()
	equal(t, "votes, comments and posts",
		fmt.Sprint(s.sent("upvote"), s.sent("POST .*/comments"), s.sent("POST .*/posts$")), "3 3 1")
	for _, w := range s.platform.Writes() {
		equal(t, "the status of a write", w.Status, "verified")
	}
}

func TestNeitherAnEditNorTheEndOfASessionKeepsTheModelFromAChallenge(t *testing.T) {
	t.Parallel()
	ctx, end := context.WithCancel(t.Context())
	defer end()
	var edited atomic.Bool
	s := newSite(t, options{
		platformIs: moltbooktest.Config{Challenge: func(int) (string, string) { return riddle, "32.00" }},
		answer:     namesTheRiddlesNumbers,
		before: func(r *http.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/posts") {
				edited.Store(true)
				end()
			}
		},
	})
	s.agent.Sleep = func(context.Context, time.Duration) {}
	s.agent.Interrupt = func(context.Context) error {
		if edited.Load() {
			return errors.New("the persona changed")
		}
		return nil
	}
	must(t, s.agent.Run(ctx))
	s.told("post published")
}
