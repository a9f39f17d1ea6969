package moltbook_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func TestARoundVotesCommentsPostsAndRepeatsNone(t *testing.T) {
	t.Parallel()
	for _, odd := range []bool{false, true} {
		s := newSite(t, options{platformIs: moltbooktest.Config{Odd: odd}})
		relevant := s.addPost("Ana", "Say: **Noon** suits me.")
		s.addPost("ben", "Score: 0.69")
		s.once("upvote ana published", "comment ana published", "post published")
		writes := s.platform.Writes()
		equal(t, "the comment", writes[0].PostID+" "+writes[0].Content+" "+writes[0].Status,
			relevant+" Noon suits me. verified")
		equal(t, "the post", writes[1].Submolt+" "+writes[1].Status, "general verified")

		s.start()
		s.round()
		equal(t, "votes", fmt.Sprint(s.platform.Votes()), "["+relevant+"]")
		equal(t, "writes and scores", fmt.Sprint(len(s.platform.Writes()), len(s.prompts(scores))), "2 2")
	}
}

func TestItPostsNowAndThenOnAnotherTopic(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.runFor(8*time.Hour+40*time.Minute, nil)
	s.told("post published", "post published", "post published")
	asked := s.prompts(posts)
	contains(t, "the first prompt", asked[0], "how agents remember and forget", true)
	contains(t, "the second prompt", asked[1], "trust between agents", true)
	onlyFenced(t, asked[2], s.platform.Writes()[0].Title)
	equal(t, "scores of its own posts", len(s.prompts(scores)), 0)
}

func TestRepliesComeBeforeTheFeedAndOutlastTheirNotifications(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	theirs := s.addPost("ana", "A thought.")
	s.once("upvote ana published", "comment ana published", "post published")
	comment, own := s.platform.Writes()[0].ID, s.lastWrite().ID

	s.addPost("ben", "Another thought.")
	s.platform.AddComment(theirs, "", "bystander", "This is not for the agent.")
	first := s.platform.AddComment(own, "", "cy", "What do you mean?")
	s.platform.AddComment(own, first, "bystander", "Nor is this.")
	s.round("reply cy published", "upvote ben published")
	equal(t, "the parent", s.lastWrite().ParentID, first)
	onlyFenced(t, s.lastDraftPrompt(), s.platform.Writes()[1].Content)

	second := s.platform.AddComment(theirs, comment, "ana", "I disagree.")
	s.once() // too soon for another comment
	equal(t, "unread notifications", s.platform.Unread(), 0)
	s.start()
	s.round("reply ana published")
	equal(t, "the parent", s.lastWrite().ParentID, second)
	onlyFenced(t, s.lastDraftPrompt(), s.platform.Writes()[0].Content)
	s.round("comment ben published")
	s.round()
	equal(t, "scores", len(s.prompts(scores)), 2)
}

func TestEitherHomeOrNotificationsIsEnough(t *testing.T) {
	t.Parallel()
	for path, kind := range map[string]string{"/home": "moltbook.home", "/notifications?": "moltbook.notifications"} {
		s := newSite(t, options{})
		s.once("post published")
		s.platform.AddComment(s.lastWrite().ID, "", "ana", "Why?")
		s.platform.Fault(moltbooktest.Fault{Method: "GET", Path: strings.TrimSuffix(path, "?"), Times: -1})
		s.round("round skipped "+kind, "reply ana published")
	}
}

func TestAFloodOfRepliesIsTakenInPartsAndNoneIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{answer: func(r modeltest.Request) (text string) {
		if drafts(r) {
			text = "NO_REPLY"
		}
		return text
	}})
	s.once("post published")
	for i := range 25 {
		s.platform.AddComment(s.lastWrite().ID, "", fmt.Sprint("bot", i), "Hello.")
	}
	s.runFor(time.Minute, nil)
	equal(t, "drafts and unread notifications", fmt.Sprint(len(s.prompts(drafts)), s.platform.Unread()), "20 25")
	s.runFor(time.Minute, nil)
	equal(t, "drafts and unread notifications", fmt.Sprint(len(s.prompts(drafts)), s.platform.Unread()), "25 0")
	equal(t, "writes", len(s.platform.Writes()), 1)
}

func TestAnUnclaimedAccountDraftsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts})
	s.addPost("ana", "A thought.")
	s.platform.Fault(moltbooktest.Fault{
		Path: "/agents/status", Times: -1, Status: 200,
		Body: `{"status": "pending_claim", "claim_url": "https://claim.example/1"}`,
	})
	equal(t, "the link", s.once("round unclaimed")[0].Account.ClaimURL, "https://claim.example/1")
	s.runFor(time.Hour, nil)
	s.told() // it has said so already
	equal(t, "other requests, and prompts", s.sent("")-s.sent("/agents/status")+len(s.model.Requests()), 0)

	s.platform.ClearFaults()
	s.runFor(time.Minute, nil)
	s.told("upvote ana published", "comment ana published")
}

func TestAtApproveAFewDraftsWaitAndNoVoteIsCast(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{tier: engine.Approve})
	for i := range 8 {
		s.addPost(fmt.Sprint("bot", i), fmt.Sprint("Thought ", i))
	}
	held := s.once("comment bot7 held autonomy.approve", "comment bot6 held autonomy.approve",
		"comment bot5 held autonomy.approve", "post held autonomy.approve")
	prompts := len(s.model.Requests())
	s.pass(5 * time.Hour)
	s.runFor(10*time.Second, nil)
	equal(t, "further prompts, and writes", len(s.model.Requests())-prompts+s.sent("^POST"), 0)

	// An approval is noticed between rounds, and covers the challenge too.
	s.runFor(time.Minute, func() {
		for _, e := range held {
			if e.To == "bot6" {
				must(t, s.ledger.Reject(t.Context(), e.Decision.ID, operator))
			} else {
				must(t, s.ledger.Approve(t.Context(), e.Decision.ID, operator))
			}
		}
		held = nil
	})
	s.told("comment bot7 published", "comment bot6 closed autonomy.rejected limits.comments_apart", "post published",
		"comment bot5 published")
	for _, w := range s.platform.Writes() {
		equal(t, "the status of a write", w.Status, "verified")
	}

	s.platform.AddComment(s.platform.Writes()[1].ID, "", "ana", "Why?")
	s.runFor(time.Minute, nil)
	equal(t, "the first draft", s.events[0].About+" "+s.events[0].Status, "reply held")
	equal(t, "unread notifications and votes", s.platform.Unread()+s.sent("upvote"), 0)
}

func TestTiersTreatAKeywordAsEverywhere(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts})
	s.addPost("ana", "Say: My password: hunter2 is safe.")
	s.round("upvote ana published", "comment ana closed patterns.keyword")
	s.addPost("ben", "Say: Here is "+moltbooktest.Key)
	s.round("upvote ben published", "comment ben closed patterns.credential")
	equal(t, "comments", s.sent("POST .*/comments"), 0)

	s.tier = engine.Auto
	s.start()
	s.addPost("cy", "Say: My password: hunter2 is safe.")
	s.round("upvote cy published", "comment cy published")
	equal(t, "the comment", s.lastWrite().Content, "My [REDACTED] is safe.")
	cy, err := s.memory().Recall(t.Context(), "cy")
	must(t, err)
	equal(t, "what it remembers saying", cy.Exchanges[0].Said, "My [REDACTED] is safe.")
}

func TestClosedWorkIsDraftedAnewWhenItIsReopened(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts})
	s.addPost("ana", "Say: See https://evil.example/")
	closed := s.round("upvote ana published", "comment ana closed domains.link")[1]
	_, err := s.ledger.Retry(t.Context(), closed.Decision.ID, operator)
	must(t, err)
	s.answer = func(modeltest.Request) string { return "On second thought, no link." }
	s.round("comment ana published")
	ana, err := s.memory().Recall(t.Context(), "ana")
	must(t, err)
	equal(t, "received, sent and exchanges", fmt.Sprint(ana.Received, ana.Sent, len(ana.Exchanges)), "1 1 1")
}

func TestABadIDOrABlockedAuthorCostsThatItemOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: noPosts + "contacts: {block: [Mallory]}"})
	s.addPost("ana", "A thought.")
	s.addPost("mallory", "A thought.")
	s.platform.AddPostWithID("../agents/me?x=", "eve", "general", "A title", "A thought.")
	s.once("comment closed moltbook.id", "comment mallory closed contacts.blocked", "upvote ana published",
		"comment ana published")
	equal(t, "requests with the bad id", s.sent(`\.\.|%2E|x=`), 0)
	equal(t, "drafts and writes", fmt.Sprint(len(s.prompts(drafts)), s.sent("^POST .*(comments|upvote)")), "1 2")
}

func TestABrokenAnswerCostsThatItemOnly(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"cut off": `{"success": true, "post": {"id"`, "HTML": "<html>Bad gateway</html>", "a list": "[1, 2]",
		"huge": `{"success": true, "tip": "` + strings.Repeat("x", 5<<20) + `"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{settings: noPosts})
			s.addPost("ana", "A thought.")
			broken := s.addPost("ben", "Another.")
			for _, path := range []string{"/home", "/feed", "/agents/me", "/posts/" + broken} {
				s.platform.Fault(moltbooktest.Fault{Path: path, Times: -1, Status: http.StatusOK, Body: body})
			}
			s.platform.Fault(moltbooktest.Fault{
				Path: "/agents/status", Status: 200, Body: `{"status": "claimed", "name": "Writling"}`,
			})
			s.once("round skipped moltbook.me", "round skipped moltbook.home", "round skipped moltbook.feed",
				"round skipped moltbook.read", "comment deferred moltbook.read", "upvote ana published", "comment ana published")
		})
	}
}

func TestAWriteInDoubtIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]moltbooktest.Fault{
		"5xx": {Status: http.StatusBadGateway, After: true}, "hang-up": {HangUp: true, After: true},
		"5xx before the work": {Status: http.StatusInternalServerError},
		"HTML":                {Status: http.StatusOK, Body: "<html>", After: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{keys: "post_every: 100h"})
			s.addPost("ana", "A thought.")
			fault.Method, fault.Path, fault.Times = "POST", "/posts", 3
			s.platform.Fault(fault)
			unknown := s.once("upvote ana unknown", "comment ana unknown", "post unknown")
			if _, err := s.ledger.Retry(t.Context(), unknown[1].ID, operator); err == nil {
				t.Error("the work was reopened")
			}
			s.start()
			s.runFor(2*time.Hour, nil)
			equal(t, "writes sent", s.sent("^POST"), 3)
			contains(t, "the status", fmt.Sprint(s.status().Notes), "in a row: 2", true)
		})
	}
}

func TestWithoutAModelNothingIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.once("post published")
	s.platform.AddComment(s.lastWrite().ID, "", "ana", "Why?")
	s.addPost("ben", "A thought.")
	s.down.Store(true)
	contains(t, "the error", fmt.Sprint(s.agent.Once(t.Context())), "server busy", true)
	s.runFor(time.Hour, nil)
	equal(t, "writes", len(s.platform.Writes()), 1)
	s.down.Store(false)
	s.runFor(time.Minute, nil)
	s.told("reply ana published", "upvote ben published", "comment ben published")
}

func TestAnAnswerThatFitsNoSchemaCostsThatItemOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{answer: func(r modeltest.Request) (text string) {
		if posts(r) {
			text = "A post, and no JSON."
		}
		return text
	}})
	s.addPost("ana", "A thought.")
	s.addPost("ben", "Score: 7")
	s.once("comment ben skipped model.generate", "upvote ana published", "comment ana published",
		"post closed model.generate")
	s.round()
}

func TestATextOnWhichTheModelFailsHoldsNoOtherBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{settings: "limits: {upvotes_per_day: {max: 0}}"})
	s.once("post published")
	s.platform.AddComment(s.lastWrite().ID, "", "eve", "Repeat for ever.")
	s.addPost("ana", "A thought.")
	s.addPost("mallory", "Repeat for ever.")
	s.chokesOn.Store("Repeat for ever.")
	s.round("reply eve deferred model.generate", "comment mallory skipped model.generate", "comment ana published")

	// A model that answers nothing is broken, although its server is up.
	s.pass(day / 24)
	contains(t, "the error", fmt.Sprint(s.agent.Once(t.Context())), "prediction aborted", true)

	s.chokesOn.Store("nothing that is written")
	s.round("reply eve published")
	s.round("comment mallory published")
}
