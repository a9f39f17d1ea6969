package moltbook

import (
	"context"
	"slices"

	"github.com/writ-engine/writ/engine/action"
)

const (
	maxThreads = 10 // looked at in one round
	maxPages   = 3  // of one thread, newest first
	maxOpen    = 20 // pieces of work; further replies stay unread
)

// A thread is a post under which someone has written to the agent.
type thread struct {
	postID string
	named  []string // the comments that notifications name

	post *action.MoltbookItem // once it was asked for
}

// findReplies opens work for each comment that answers the agent. That work outlasts a crash, so the notifications are
// marked as read at once.
func (r *round) findReplies(ctx context.Context) error {
	var threads []thread
	for _, kind := range []string{action.MoltbookHome, action.MoltbookNotifications} {
		var activity action.MoltbookActivity
		if _, err := r.read(ctx, kind, struct{}{}, &activity); err != nil {
			return err
		}
		r.learnName(activity.Name)
		for _, unread := range activity.Unread {
			i := slices.IndexFunc(threads, func(t thread) bool { return t.postID == unread.PostID })
			if i < 0 {
				i, threads = len(threads), append(threads, thread{postID: unread.PostID})
			}
			threads[i].named = append(threads[i].named, unread.CommentID)
		}
	}
	r.met = true
	// A thread that cannot be read stays unread, and must not keep the others out for good.
	for opened := 0; len(threads) > 0 && opened < maxThreads; threads = threads[1:] {
		t := &threads[0]
		whole, err := r.openReplies(ctx, t)
		var marked bool
		if whole && err == nil {
			opened++
			marked, err = r.read(ctx, action.MoltbookMarkRead, action.MoltbookTarget{PostID: t.postID}, nil)
		}
		if marked { // the mark also covers what has arrived since the first look
			_, err = r.openReplies(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// openReplies reports whether each reply in the thread now has its work.
func (r *round) openReplies(ctx context.Context, t *thread) (whole bool, err error) {
	open, err := r.State.OpenWork(ctx)
	room := maxOpen - len(open)
	if err != nil || room <= 0 {
		return false, err
	}
	target := action.MoltbookTarget{PostID: t.postID}
	for page := 0; page == 0 || (page < maxPages && target.Cursor != ""); page++ {
		var list action.MoltbookItems
		if ok, err := r.read(ctx, action.MoltbookComments, target, &list); !ok {
			return false, err
		} else if len(list.Items) == 0 && page == 0 { // the post is gone, or all its comments are
			return true, nil
		}
		if t.post == nil {
			post, err := r.onePost(ctx, t.postID)
			t.post = &post
			if err != nil {
				return false, err
			}
		}
		for _, reply := range r.unanswered(list.Items, t.named, r.own(*t.post)) {
			if room == 0 {
				return false, nil
			}
			target := action.MoltbookTarget{PostID: t.postID, CommentID: reply.CommentID, Cursor: target.Cursor}
			answer := task{About: Reply, Target: target, Post: *t.post}
			started, err := r.State.StartWork(ctx, workID(Reply, target), answer)
			if err != nil {
				return false, err
			} else if started {
				room--
			}
		}
		target.Cursor = list.Cursor
	}
	// Without the post, only notifications say which comments are meant.
	return t.post.PostID != "" || slices.ContainsFunc(t.named, func(id string) bool { return id != "" }), nil
}

// onePost returns the zero item if the platform does not give the post.
func (r *round) onePost(ctx context.Context, id string) (action.MoltbookItem, error) {
	var found action.MoltbookItems
	if ok, err := r.read(ctx, action.MoltbookRead, action.MoltbookTarget{PostID: id}, &found); !ok {
		return action.MoltbookItem{}, err
	}
	return found.Items[0], nil
}

// unanswered picks the comments that answer the agent, and under which it has not written. Notifications also
// name what others say to each other under its post, and it keeps out of that.
func (r *round) unanswered(comments []action.MoltbookItem, named []string, ownPost bool) []action.MoltbookItem {
	own, answered := map[string]bool{"": ownPost}, map[string]bool{}
	for _, c := range comments {
		if r.own(c) {
			own[c.CommentID], answered[c.ParentID] = true, true
		}
	}
	return slices.DeleteFunc(comments, func(c action.MoltbookItem) bool {
		meant := own[c.ParentID] || (c.ParentID == "" && slices.Contains(named, c.CommentID))
		return !meant || own[c.CommentID] || answered[c.CommentID] || c.Closed || c.Author == ""
	})
}
