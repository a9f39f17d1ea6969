package moltbooktest

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
)

// feed has whole texts, and says that there is more without giving a cursor.
func (s *Server) feed(c *call) *reply {
	body := s.posts(c, "", maxContent)
	delete(body, "next_cursor")
	body["feed_type"] = "personalized"
	return s.list("posts", body)
}

func (s *Server) board(c *call) *reply {
	return s.list("posts", s.posts(c, c.URL.Query().Get("submolt"), 500))
}

// posts lists the verified posts of a submolt, or of all if it is empty, newest first.
func (s *Server) posts(c *call, submolt string, characters int) object {
	posts := s.find(func(p *item) bool {
		return p.Kind == "post" && p.Status == "verified" && (submolt == "" || p.Submolt == submolt)
	})
	slices.Reverse(posts)
	return page(c, "posts", posts, 25, func(p *item) object { return s.listed(p, characters) })
}

func (s *Server) showPost(c *call) *reply {
	post := s.get("post", c.id)
	if post == nil {
		return s.fail(c, http.StatusNotFound, "Post not found")
	}
	return s.wrap(http.StatusOK, "post", s.detailed(post))
}

// thread pages the top level only, newest first. It shows unverified comments too, as the platform often does.
func (s *Server) thread(c *call) *reply {
	if s.get("post", c.id) == nil {
		return s.fail(c, http.StatusNotFound, "Post not found")
	}
	all := s.commentsOn(c.id)
	count := len(all)
	top := slices.DeleteFunc(all, func(it *item) bool { return it.ParentID != "" })
	slices.Reverse(top)
	body := page(c, "comments", top, 35, s.tree)
	body["post_id"], body["sort"], body["count"] = c.id, "new", s.count(count)
	return s.list("comments", body)
}

// page shows the part of a list that the call's cursor and limit select. The cursor stands for the last item shown, so
// what is added meanwhile shifts nothing. It holds characters that a query must escape.
func page(c *call, name string, items []*item, limit int, show func(*item) object) object {
	cursor := func(it *item) string { return "+/" + base64.StdEncoding.EncodeToString([]byte(it.ID)) + "=" }
	if after := c.URL.Query().Get("cursor"); after != "" {
		items = items[1+slices.IndexFunc(items, func(it *item) bool { return cursor(it) == after }):]
	}
	if n, err := strconv.Atoi(c.URL.Query().Get("limit")); err == nil && n > 0 {
		limit = min(n, 100)
	}
	body := object{"has_more": len(items) > limit}
	if len(items) > limit {
		items, body["next_cursor"] = items[:limit], cursor(items[limit-1])
	}
	shown := []object{}
	for _, it := range items {
		shown = append(shown, show(it))
	}
	body[name] = shown
	return body
}
