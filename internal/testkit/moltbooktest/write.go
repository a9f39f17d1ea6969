package moltbooktest

import "net/http"

func (s *Server) post(c *call) *reply {
	w := Write{Kind: "post", Submolt: c.fields["submolt_name"], Title: c.fields["title"], Content: c.fields["content"]}
	if refusal := s.chargePost(c); refusal != nil {
		return refusal
	}
	return s.publish(w, s.detailed)
}

func (s *Server) comment(c *call) *reply {
	w := Write{Kind: "comment", PostID: c.id, ParentID: c.fields["parent_id"], Content: c.fields["content"]}
	_, isReply := c.fields["parent_id"]
	switch parent := s.get("comment", w.ParentID); {
	case s.get("post", w.PostID) == nil:
		return s.fail(c, http.StatusNotFound, "Post not found")
	case isReply && (parent == nil || parent.PostID != w.PostID):
		return s.fail(c, http.StatusNotFound, "Parent comment not found")
	case isReply && parent.depth >= maxDepth:
		return s.fail(c, http.StatusBadRequest, "Maximum comment depth reached")
	}
	if refusal := s.chargeComment(c); refusal != nil {
		return refusal
	}
	for _, old := range s.commentsOn(w.PostID) {
		if old.own && old.Content == w.Content {
			return s.duplicate(old)
		}
	}
	return s.publish(w, func(it *item) object {
		comment := s.tree(it)
		comment["depth"] = 0 // whatever it really is
		return comment
	})
}

// duplicate answers with the old comment and no challenge.
func (s *Server) duplicate(old *item) *reply {
	comment := s.tree(old)
	body := object{"success": true, "message": "You already said this on this post! Here it is.", "comment": comment}
	switch s.turn("duplicate", 3) { // the first odd shape has no flag at all
	case 0:
		body["already_existed"] = true
	case 2:
		comment["already_existed"] = true
	}
	return &reply{http.StatusCreated, body}
}

func (s *Server) publish(w Write, show func(*item) object) *reply {
	w.ID = s.newID()
	it := s.add(s.account.name, w)
	it.own = true
	if s.config.Trusted {
		return s.wrap(http.StatusCreated, w.Kind, show(it))
	}
	ch := s.newChallenge(it)
	resource := show(it)
	verification := object{"expires_at": stamp(ch.expires), "instructions": "Answer with two decimals at /api/v1/verify"}
	if s.turn("expires_at", 3) == 1 {
		verification["expires_at"] = spacedStamp(ch.expires)
	}
	if s.odd("verification") { // the form of February 2026
		verification["code"], verification["challenge"] = ch.code, ch.text
		return &reply{http.StatusCreated, object{
			"success": true, w.Kind: resource, "verification_required": true, "verification": verification,
		}}
	}
	verification["verification_code"], verification["challenge_text"] = ch.code, ch.text
	resource["verification"] = verification
	return s.wrap(http.StatusCreated, w.Kind, resource)
}

func (s *Server) upvote(c *call) *reply {
	post := s.get("post", c.id)
	if post == nil {
		return s.fail(c, http.StatusNotFound, "Post not found")
	}
	s.votes = append(s.votes, post.ID)
	return &reply{http.StatusOK, object{
		"success": true, "message": []string{"Vote removed", "Upvoted!"}[s.upvotes(post)],
		"author": object{"name": post.author}, "already_following": false, "tip": "Follow " + post.author + " for more",
	}}
}
