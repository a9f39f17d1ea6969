package kinds

import (
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

var moltbook = []Kind{
	{Name: action.MoltbookRegister, Params: action.MoltbookRegisterParams{}},
	{Name: action.MoltbookStatus, Stub: claimedStub},
	{Name: action.MoltbookMe, Stub: func(c StubCall) []Fact { return []Fact{{"agent", "created", c.Given}} }},
	{Name: action.MoltbookHome},
	{Name: action.MoltbookNotifications},
	{Name: action.MoltbookFeed, Params: action.MoltbookFeedParams{}},
	{Name: action.MoltbookComments, Params: action.MoltbookTarget{}, Omits: []string{"comment_id"}, Placement: inThread},
	{Name: action.MoltbookVerify, Params: action.MoltbookVerifyParams{}, SkippedInDryRun: true},
	{
		Name: action.MoltbookRead, Params: action.MoltbookTarget{}, RunFacts: map[string]any{"item": action.MoltbookItem{}},
		Label: "Read the thread", Step: threadStep, Placement: inThread,
		Stub: func(c StubCall) []Fact { return []Fact{{"run", "item", c.Given}} },
	}, {
		Name: action.MoltbookMarkRead, Params: action.MoltbookTarget{}, Omits: []string{"comment_id", "cursor"},
		Placement: inThread, SkippedInDryRun: true,
	}, {
		Name: action.MoltbookPost, Params: action.MoltbookPostParams{}, LimitedBy: []string{action.MoltbookPost},
		Label: "Publish a post", Intent: "publish a post on Moltbook", Stub: settledStub, SkippedInDryRun: true,
	}, {
		Name: action.MoltbookComment, Params: action.MoltbookCommentParams{}, LimitedBy: []string{action.MoltbookComment},
		Label: "Publish a comment", Intent: "publish a comment on Moltbook", Stub: settledStub, SkippedInDryRun: true,
		Answers: answeredItem, ReadBy: action.MoltbookRead, Placement: inThread,
	}, {
		Name: action.MoltbookUpvote, Params: action.MoltbookCommentParams{}, Omits: []string{"parent_id", "content"},
		Label: "Upvote", Answers: answeredItem, ReadBy: action.MoltbookRead, Placement: inThread, SkippedInDryRun: true,
	},
}

var inThread = []string{"/post_id", "/parent_id"}

func threadStep(r Record) (fields []Field) {
	for _, item := range as[action.MoltbookItems](r.Result).Items {
		fields = append(fields, Field{"by " + item.Author, strings.TrimSpace(item.Title + "\n\n" + item.Content), true})
	}
	return fields
}

func answeredItem(r Record) *Message {
	items, p := as[action.MoltbookItems](r.Result).Items, as[action.MoltbookCommentParams](r.Params)
	if n := len(items) - 1; n >= 0 && items[n].PostID == p.PostID && items[n].CommentID == p.ParentID {
		return &Message{items[n].Author, items[n].Title, items[n].Content}
	}
	return nil
}

// In a scenario the account is claimed, and no write needs verifying.

func claimedStub(StubCall) []Fact { return []Fact{{"agent", "claimed", true}, {"agent", "name", "me"}} }

func settledStub(c StubCall) []Fact {
	return []Fact{{"agent", "settled", struct {
		Write    string `json:"write"`
		Verified bool   `json:"verified"`
	}{Write: c.Subjects["write"]}}}
}
