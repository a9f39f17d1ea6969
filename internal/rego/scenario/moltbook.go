package scenario

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const moltbookAgent = "moltbook"

type post struct{ Submolt, Title, Text string }

// A response is a comment or an upvote.
type response struct{ Post, To, Text string }

func (p *play) openPlatform(client *egress.Client) ([]engine.Kind, error) {
	p.given[action.MoltbookMe] = p.Start.Add(-time.Duration(p.AccountAge))
	p.given[action.MoltbookRead] = action.MoltbookItem{}
	return moltbook.Kinds(moltbook.Config{
		URL: p.project.Moltbook.URL, Key: strings.Repeat("none", 8), KeyFile: filepath.Join(p.dir, "none"),
	}, client)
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
	if !p.accountKnown {
		p.accountKnown = true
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
	p.given[action.MoltbookRead] = action.MoltbookItem{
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
