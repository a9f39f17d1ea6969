package moltbook

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// draftAnswer reads the post or comment in the work's run, and has the model answer it.
func (r *round) draftAnswer(ctx context.Context, j *job) (bool, error) {
	t, run := &j.Data, r.as().InRun(j.ID)
	var found action.MoltbookItems
	d, err := r.do(ctx, run, action.New(action.MoltbookRead, t.Target, ""), &found)
	if err != nil {
		return false, err
	} else if d.Outcome != action.Done {
		return r.setBack(ctx, j, d)
	}
	item := found.Items[len(found.Items)-1]
	t.To, t.Heard = item.Author, cut(strings.TrimSpace(item.Title+"\n"+item.Content))

	// No model is asked for what policy would refuse whatever it said.
	if d := run.Decide(ctx, publishing(j, draft{Content: "-"})); d.Verdict == action.Deny && !d.Deferred() {
		d.ID = ""
		return r.setBack(ctx, j, d)
	}
	author, err := r.memory().Recall(ctx, t.To)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(author.Exchanges, func(e Exchange) bool { return e.Said != "" && e.Heard == t.Heard }) {
		return r.finish(ctx, j, Silent, d, "it has answered these words of that agent before")
	}
	text, d, err := r.generate(ctx, run, r.answering(t.Post, found.Items, author))
	switch {
	case err != nil:
		return false, err
	case d.Outcome != action.Done:
		return r.setBack(ctx, j, d)
	case agent.Declines(text):
		return r.finish(ctx, j, Silent, d, "the model has nothing to add")
	}
	return r.keep(ctx, j, d, draft{Content: agent.PlainText(text)})
}

func (r *round) draftPost(ctx context.Context, j *job) (bool, error) {
	own, err := r.memory().ownPosts(ctx)
	if err != nil {
		return false, err
	}
	text, d, err := r.generate(ctx, r.as().InRun(j.ID), r.posting(j.Data.Turn, own.Titles))
	if err != nil {
		return false, err
	}
	var post struct{ Title, Content string }
	if d.Outcome != action.Done || json.Unmarshal([]byte(text), &post) != nil {
		return r.setBack(ctx, j, d)
	} else if agent.Declines(post.Title) || agent.Declines(post.Content) {
		return r.finish(ctx, j, Silent, d, "the model has nothing to say")
	}
	return r.keep(ctx, j, d, draft{
		Submolt: r.Submolts[0], Title: strings.Join(strings.Fields(agent.PlainText(post.Title)), " "),
		Content: agent.PlainText(post.Content),
	})
}

// keep stores a draft, unless the agent has said nearly the same, or has a draft of it waiting.
func (r *round) keep(ctx context.Context, j *job, d action.Decision, text draft) (bool, error) {
	fresh, err := r.memory().claim(ctx, j.ID, text.Content)
	if err != nil {
		return false, err
	}
	j.Data.Draft = &text
	if !fresh {
		return r.finish(ctx, j, Silent, d, "the draft is a near copy of something that it has said")
	}
	return j.Advance(ctx, "drafted")
}

// publishing takes its key from what is answered, so that no second draft can be a second answer.
func publishing(j *job, text draft) action.Action {
	t := j.Data
	if t.About == Post {
		return action.New(action.MoltbookPost, action.MoltbookPostParams(text), "post:"+j.ID)
	}
	return action.New(action.MoltbookComment, action.MoltbookCommentParams{
		PostID: t.Target.PostID, ParentID: t.Target.CommentID, To: t.To, Content: text.Content,
	}, "comment:"+t.Target.PostID+":"+t.Target.CommentID)
}
