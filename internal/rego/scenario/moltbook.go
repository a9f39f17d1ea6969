package scenario

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

const moltbookAgent, accountName = "moltbook", "me"

type post struct{ Submolt, Title, Text string }

// A response is a comment or an upvote.
type response struct{ Post, To, Text string }

// A platform is Moltbook's side of a scenario. The account is claimed, and no write needs verifying.
type platform struct {
	known bool                // the agent has asked about its account
	item  action.MoltbookItem // what the next read finds
}

// A settlement is the adapter's fact "settled".
type settlement struct {
	Write    string `json:"write"`
	Verified bool   `json:"verified"`
}

// publish proposes what the Moltbook agent does to post, comment or vote.
func (p *play) publish(ctx context.Context, st step) (action.Decision, error) {
	n := strconv.Itoa(p.serial)
	as, err := p.as(moltbookAgent, "item-"+n, st)
	if err != nil {
		return action.Decision{}, err
	}
	var actions []action.Action
	add := func(kind string, params any, key string) { actions = append(actions, action.New(kind, params, key)) }
	if !p.platform.known {
		p.platform.known = true
		add(action.MoltbookStatus, struct{}{}, "")
		add(action.MoltbookMe, struct{}{}, "")
	}
	if st.Post != nil {
		add(action.MoltbookPost, action.MoltbookPostParams{
			Submolt: cmp.Or(st.Post.Submolt, "general"), Title: cmp.Or(st.Post.Title, "Title "+n),
			Content: cmp.Or(st.Post.Text, "Text "+n),
		}, "post:"+n)
		return p.submit(ctx, as, actions...), nil
	}
	r := cmp.Or(st.Comment, st.Upvote)
	params := action.MoltbookCommentParams{PostID: cmp.Or(r.Post, "post-"+n), To: cmp.Or(r.To, "author-"+n)}
	if st.Comment != nil { // a post gets one answer, so each comment answers a new one under it
		params.ParentID, params.Content = "comment-"+n, cmp.Or(r.Text, "Text "+n)
	}
	p.platform.item = action.MoltbookItem{
		PostID: params.PostID, CommentID: params.ParentID, Author: strings.ToLower(params.To),
	}
	add(action.MoltbookRead, action.MoltbookTarget{PostID: params.PostID, CommentID: params.ParentID}, "")
	if st.Comment != nil {
		add(action.MoltbookComment, params, "comment:"+params.PostID+":"+params.ParentID)
	} else {
		add(action.MoltbookUpvote, params, "upvote:"+params.PostID)
	}
	return p.submit(ctx, as, actions...), nil
}
