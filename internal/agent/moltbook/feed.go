package moltbook

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/writ-engine/writ/engine/action"
)

// In one round, at most.
const (
	maxScored   = 15
	maxComments = 5
)

// readFeed scores the posts that are new to the agent, and votes and comments on the relevant ones.
func (r *round) readFeed(ctx context.Context) error {
	if full, err := r.enoughDrafts(ctx, Comment); full || err != nil {
		return err
	}
	posts, err := r.newPosts(ctx)
	scored, commented := 0, 0
	for _, post := range posts {
		var seen sighting
		var known bool
		if known, err = r.State.Get(ctx, sightingKey(post.PostID), &seen); err != nil {
			return err
		} else if seen.Done || (!known && scored == maxScored) {
			continue
		}
		if !known {
			scored++
			if seen, err = r.weigh(ctx, post); err != nil {
				return err
			}
		}
		if seen.Done {
			continue
		}
		// Without room the post keeps its score, for a later round.
		if room, err := r.mayComment(ctx); err != nil {
			return err
		} else if !room {
			continue
		}
		if err := r.comment(ctx, post); err != nil {
			return err
		}
		commented++
		if full, err := r.enoughDrafts(ctx, Comment); full || err != nil || commented == maxComments {
			return err
		}
	}
	return err
}

// newPosts takes turns among the feed and the submolts, so that a busy one crowds none out.
func (r *round) newPosts(ctx context.Context) (posts []action.MoltbookItem, err error) {
	lists, longest := make([]action.MoltbookItems, 1+len(r.Submolts)), 0
	for i, submolt := range append([]string{""}, r.Submolts...) {
		if _, err := r.read(ctx, action.MoltbookFeed, action.MoltbookFeedParams{Submolt: submolt}, &lists[i]); err != nil {
			return nil, err
		}
		longest = max(longest, len(lists[i].Items))
	}
	listed := map[string]bool{}
	for i := range longest {
		for _, list := range lists {
			if i < len(list.Items) && !listed[list.Items[i].PostID] {
				posts, listed[list.Items[i].PostID] = append(posts, list.Items[i]), true
			}
		}
	}
	return slices.DeleteFunc(posts, func(p action.MoltbookItem) bool {
		return r.own(p) || p.Author == "" || p.Closed
	}), nil
}

// weigh scores a post, and votes for it if it is relevant.
func (r *round) weigh(ctx context.Context, post action.MoltbookItem) (seen sighting, err error) {
	if err := r.goOn(ctx); err != nil {
		return seen, err
	}
	text, d, err := r.generate(ctx, r.as(), r.scoring(post))
	if err != nil {
		return seen, err
	}
	var answer struct{ Score float64 }
	if d.Outcome != action.Done || json.Unmarshal([]byte(text), &answer) != nil {
		answer.Score = -1
		r.Report(Event{About: Comment, Status: Skipped, PostID: post.PostID, To: post.Author, Decision: d})
	}
	if d.Deferred() { // done for this round only
		return sighting{Done: true}, nil
	}
	author, err := r.memory().Recall(ctx, post.Author)
	if err != nil {
		return seen, err
	}
	least := r.Relevance
	if author.Sent > 0 {
		least = r.FamiliarRelevance
	}
	seen = sighting{Done: answer.Score < least}
	if err := r.memory().sighted(ctx, post.PostID, seen); err != nil || seen.Done {
		return seen, err
	}
	return seen, r.vote(ctx, post)
}

// vote asks first, so that a vote is neither read for in vain nor left waiting for a person.
func (r *round) vote(ctx context.Context, post action.MoltbookItem) error {
	upvote := action.New(action.MoltbookUpvote, action.MoltbookCommentParams{PostID: post.PostID, To: post.Author},
		"upvote:"+post.PostID)
	d := r.as().Decide(ctx, upvote)
	if d.Repeat || slices.ContainsFunc(d.Reasons, func(r action.Reason) bool { return r.Rule != "moltbook.unseen" }) {
		return nil
	}
	if read, err := r.onePost(ctx, post.PostID); err != nil || read.PostID == "" {
		return err
	}
	if r.as().Decide(ctx, upvote).Verdict != action.Allow {
		return nil
	}
	d = r.as().Submit(context.WithoutCancel(ctx), upvote)
	status := Skipped
	switch d.Outcome {
	case action.Done:
		status = Published
	case action.Unknown:
		status = Unknown
	}
	r.Report(Event{About: Upvote, Status: status, PostID: post.PostID, To: post.Author, Decision: d})
	return nil
}

func (r *round) comment(ctx context.Context, post action.MoltbookItem) error {
	target := action.MoltbookTarget{PostID: post.PostID}
	id := workID(Comment, target)
	started, err := r.State.StartWork(ctx, id, task{About: Comment, Target: target})
	if err == nil {
		err = r.memory().sighted(ctx, post.PostID, sighting{Done: true})
	}
	if err != nil || !started {
		return err
	}
	return r.work(ctx, id)
}

// post begins a post of the agent's own, if it is time for one and policy has room for it.
func (r *round) post(ctx context.Context) error {
	own, err := r.memory().ownPosts(ctx)
	if err != nil || r.Now().Sub(own.Last) < r.PostEvery {
		return err
	}
	if _, blocked := r.obstacles(ctx, anyPost); blocked {
		return nil
	}
	if full, err := r.enoughDrafts(ctx, Post); full || err != nil {
		return err
	}
	// Two runners that find it time for a post name the same work.
	id := Post + "-" + digest(own.Last.UTC().String())
	own.Last, own.Begun = r.Now(), own.Begun+1
	if _, err := r.State.StartWork(ctx, id, task{About: Post, Turn: own.Begun - 1}); err != nil {
		return err
	}
	if err := r.State.Put(ctx, ownPostsKey, own); err != nil {
		return err
	}
	return r.work(ctx, id)
}
