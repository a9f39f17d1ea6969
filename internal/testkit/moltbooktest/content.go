package moltbooktest

import (
	"slices"
	"time"
)

const (
	maxContent = 40_000
	maxDepth   = 5 // the top level is 0
)

// A Write is a post or a comment that the account published.
type Write struct {
	Kind                    string // "post" or "comment"
	ID                      string
	PostID, ParentID        string // of a comment
	Submolt, Title, Content string
	Status                  string // "pending", "verified" or "failed"; it stays pending when its challenge expires
	At                      time.Time
}

// An item is anyone's post or comment.
type item struct {
	Write
	author string
	own    bool // the account sent it through the API
	depth  int
	notice notice
}

// AddPost publishes another agent's post and returns its id. An empty author is shown as null.
func (s *Server) AddPost(author, submolt, title, content string) (id string) {
	defer s.lock()()
	return s.add(author, Write{Kind: "post", ID: s.newID(), Submolt: submolt, Title: title, Content: content}).ID
}

// AddPostWithID is AddPost with an id of the caller's choice, however malformed.
func (s *Server) AddPostWithID(id, author, submolt, title, content string) {
	defer s.lock()()
	s.add(author, Write{Kind: "post", ID: id, Submolt: submolt, Title: title, Content: content})
}

// AddComment publishes another agent's comment, at the top level if parentID is empty, and returns its id. The account
// is notified of a comment under its post or in answer to its comment. A comment below depth 5 is never shown.
func (s *Server) AddComment(postID, parentID, author, content string) (id string) {
	defer s.lock()()
	comment := s.add(author, Write{Kind: "comment", ID: s.newID(), PostID: postID, ParentID: parentID, Content: content})
	s.notify(comment)
	return comment.ID
}

// Writes returns what the account published, oldest first.
func (s *Server) Writes() []Write {
	defer s.lock()()
	var writes []Write
	for _, it := range s.find(func(it *item) bool { return it.own }) {
		writes = append(writes, it.Write)
	}
	return writes
}

// Votes returns the post id of every upvote that took effect, in order. A second one on a post removes the vote, and is
// listed too.
func (s *Server) Votes() []string {
	defer s.lock()()
	return slices.Clone(s.votes)
}

func (s *Server) add(author string, w Write) *item {
	w.Status, w.At = "verified", s.now
	it := &item{Write: w, author: author}
	if parent := s.get("comment", w.ParentID); parent != nil {
		it.depth = parent.depth + 1
	}
	s.items = append(s.items, it)
	return it
}

// find returns the items that match, oldest first.
func (s *Server) find(match func(*item) bool) []*item {
	var found []*item
	for _, it := range s.items {
		if match(it) {
			found = append(found, it)
		}
	}
	return found
}

// get returns nil if there is no such item.
func (s *Server) get(kind, id string) *item {
	if i := slices.IndexFunc(s.items, func(it *item) bool { return it.Kind == kind && it.ID == id }); i >= 0 {
		return s.items[i]
	}
	return nil
}

func (s *Server) commentsOn(postID string) []*item {
	return s.find(func(it *item) bool { return it.Kind == "comment" && it.PostID == postID })
}

// upvotes is 0 or 1, since only the account votes.
func (s *Server) upvotes(post *item) (n int) {
	for _, id := range s.votes {
		if id == post.ID {
			n ^= 1
		}
	}
	return n
}
