package kinds

import "github.com/writ-engine/writ/engine/action"

var moltbook = []Kind{
	{Name: action.MoltbookRegister, Params: action.MoltbookRegisterParams{}},
	{Name: action.MoltbookStatus},
	{Name: action.MoltbookMe},
	{Name: action.MoltbookHome},
	{Name: action.MoltbookNotifications},
	{Name: action.MoltbookFeed, Params: action.MoltbookFeedParams{}},
	{Name: action.MoltbookComments, Params: action.MoltbookTarget{}, Omits: []string{"comment_id"}},
	{Name: action.MoltbookRead, Params: action.MoltbookTarget{}, RunFacts: map[string]any{"item": action.MoltbookItem{}}},
	{Name: action.MoltbookMarkRead, Params: action.MoltbookTarget{}, Omits: []string{"comment_id", "cursor"}},
	{Name: action.MoltbookPost, Params: action.MoltbookPostParams{}, LimitedBy: []string{action.MoltbookPost}},
	{Name: action.MoltbookComment, Params: action.MoltbookCommentParams{}, LimitedBy: []string{action.MoltbookComment}},
	{Name: action.MoltbookUpvote, Params: action.MoltbookCommentParams{}, Omits: []string{"parent_id", "content"}},
	{Name: action.MoltbookVerify, Params: action.MoltbookVerifyParams{}},
}
