package moltbook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	maxPosts    = 25
	maxUnread   = 50
	maxComments = 1000 // on one page, answers included
	maxDepth    = 10   // the platform shows five

	itemLife = 48 * time.Hour // after that, nothing is known of what was read
)

// A wireItem is a post in either shape, or a comment.
type wireItem struct {
	ID, Title, Content text
	Author, Submolt    named
	AuthorName         named `json:"author_name"`
	SubmoltName        named `json:"submolt_name"`
	Locked             bool  `json:"is_locked"`
	Deleted            bool  `json:"is_deleted"`
	Spam               bool  `json:"is_spam"`
	PostID             text  `json:"post_id"`
	Replies            json.RawMessage
}

func (w wireItem) item(postID string) action.MoltbookItem {
	return action.MoltbookItem{
		PostID: postID, Author: party(cmp.Or(w.Author, w.AuthorName)), Closed: w.Locked || w.Deleted || w.Spam,
		Submolt: party(cmp.Or(w.Submolt, w.SubmoltName)), Title: string(w.Title), Content: string(w.Content),
	}
}

func (p *platform) home(c *call, _ struct{}) (action.MoltbookActivity, error) {
	activity := action.MoltbookActivity{Unread: []action.MoltbookTarget{}}
	body, err := p.get(c, "/home")
	if err != nil {
		return activity, err
	}
	// The rest of the page is the server's prose and moderators' orders, and none of it is passed on.
	var page struct {
		Account named `json:"your_account"`
	}
	decode(unwrap(body, "data"), &page)
	activity.Name = string(page.Account)
	c.observeName(activity.Name)
	posts, _ := listOf[struct { // without the list there is no activity
		PostID text `json:"post_id"`
	}](body, "activity_on_your_posts", maxUnread)
	for _, post := range posts {
		activity.Unread = append(activity.Unread, action.MoltbookTarget{PostID: string(post.PostID)})
	}
	return activity, nil
}

func (p *platform) notifications(c *call, _ struct{}) (action.MoltbookActivity, error) {
	activity := action.MoltbookActivity{Unread: []action.MoltbookTarget{}}
	body, err := p.get(c, fmt.Sprint("/notifications?limit=", maxUnread))
	if err != nil {
		return activity, err
	}
	notices, err := listOf[struct {
		Type, RelatedPostID, RelatedCommentID text
		IsRead                                bool
		PostID                                text `json:"post_id"`
		CommentID                             text `json:"comment_id"`
		Read                                  bool `json:"is_read"`
	}](body, "notifications", maxUnread)
	for _, n := range notices {
		if !n.IsRead && !n.Read && (n.Type == "post_comment" || n.Type == "comment_reply") {
			activity.Unread = append(activity.Unread, action.MoltbookTarget{
				PostID: string(cmp.Or(n.RelatedPostID, n.PostID)), CommentID: string(cmp.Or(n.RelatedCommentID, n.CommentID)),
			})
		}
	}
	return activity, err
}

func (p *platform) describeFeed(params action.MoltbookFeedParams) engine.Effect {
	return p.effect(map[string]string{"/submolt": params.Submolt})
}

func (p *platform) feed(c *call, params action.MoltbookFeedParams) (action.MoltbookItems, error) {
	list := action.MoltbookItems{Items: []action.MoltbookItem{}}
	path := fmt.Sprint("/feed?sort=new&limit=", maxPosts)
	if params.Submolt != "" {
		path = fmt.Sprint("/posts?sort=new&limit=", maxPosts, "&submolt=", url.QueryEscape(params.Submolt))
	}
	body, err := p.get(c, path)
	if err != nil {
		return list, err
	}
	posts, err := listOf[wireItem](body, "posts", maxPosts)
	for _, post := range posts {
		list.Items = append(list.Items, post.item(string(post.ID)))
	}
	return list, err
}

func (p *platform) describeTarget(t action.MoltbookTarget) engine.Effect {
	return p.effect(map[string]string{"/post_id": t.PostID, "/cursor": t.Cursor})
}

func (p *platform) comments(c *call, t action.MoltbookTarget) (action.MoltbookItems, error) {
	list := action.MoltbookItems{Items: []action.MoltbookItem{}}
	path := route("/posts/%s/comments?sort=new&limit=100", t.PostID)
	if t.Cursor != "" {
		path += "&cursor=" + url.QueryEscape(t.Cursor)
	}
	body, err := p.get(c, path)
	if r, _ := errors.AsType[refusal](err); r.gone { // a deleted post has no comments
		return list, nil
	} else if err != nil {
		return list, err
	}
	var page struct {
		More   bool `json:"has_more"`
		Cursor text `json:"next_cursor"`
	}
	decode(body, &page)
	decode(unwrap(body, "data"), &page)
	if page.More {
		list.Cursor = string(page.Cursor)
	}
	// A comment's own depth and parent_id are not always right or there. Its place in the tree is.
	var walk func(tree []byte, parent string, depth int) error
	walk = func(tree []byte, parent string, depth int) error {
		comments, err := listOf[wireItem](tree, "comments", maxComments)
		for _, comment := range comments {
			// Another spelling of the post's id would have keys and limits of its own.
			here := comment.PostID == "" || string(comment.PostID) == t.PostID
			if here && len(list.Items) < maxComments && depth < maxDepth && comment.ID != "" {
				item := comment.item(t.PostID)
				item.CommentID, item.ParentID, item.Depth = string(comment.ID), parent, depth
				list.Items = append(list.Items, item)
				_ = walk(comment.Replies, item.CommentID, depth+1) // without the list it has no answers
			}
		}
		return err
	}
	err = walk(body, "", 0)
	return list, err
}

func (p *platform) read(c *call, t action.MoltbookTarget) (action.MoltbookItems, error) {
	find := p.onePost
	if t.CommentID != "" {
		find = p.oneComment
	}
	// Without a value the fact is removed, so what an earlier read found cannot stand for this one.
	fact := engine.Fact{Scope: engine.ScopeRun, Name: "item", TTL: itemLife}
	items, err := find(c, t)
	if err == nil {
		item := items[len(items)-1]
		item.Title, item.Content = "", ""
		fact.Value = item
	}
	c.facts = append(c.facts, fact)
	return action.MoltbookItems{Items: items}, err
}

func (p *platform) onePost(c *call, t action.MoltbookTarget) ([]action.MoltbookItem, error) {
	body, err := p.get(c, route("/posts/%s", t.PostID))
	if err != nil {
		return nil, err
	}
	var post wireItem
	decode(unwrap(body, "post"), &post)
	if string(post.ID) != t.PostID {
		return nil, errors.New("the platform's answer is not the post that was asked for")
	}
	return []action.MoltbookItem{post.item(t.PostID)}, nil
}

// oneComment returns the comment after those that it stands under.
func (p *platform) oneComment(c *call, t action.MoltbookTarget) ([]action.MoltbookItem, error) {
	page, err := p.comments(c, t)
	if err != nil {
		return nil, err
	}
	var line []action.MoltbookItem
	for _, item := range page.Items {
		line = append(line[:item.Depth], item)
		if item.CommentID == t.CommentID {
			return slices.Clip(line), nil
		}
	}
	return nil, fmt.Errorf("%w: the comment is not on that page of the thread", engine.ErrRefused)
}

func (p *platform) markRead(c *call, t action.MoltbookTarget) (any, error) {
	_, err := p.request(c, http.MethodPost, route("/notifications/read-by-post/%s", t.PostID), nil)
	return nil, err
}
