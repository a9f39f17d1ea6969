package moltbooktest

import (
	"net/http"
	"slices"
)

// A notification tells the account of a comment.
type notification struct {
	id, kind      string
	post, comment *item
	read          bool
}

// Unread returns the number of notifications that the account has not marked as read.
func (s *Server) Unread() int {
	defer s.lock()()
	return len(s.unread())
}

func (s *Server) unread() []*notification {
	return slices.DeleteFunc(slices.Clone(s.notifications), func(n *notification) bool { return n.read })
}

func (s *Server) notify(comment *item) {
	n := &notification{post: s.get("post", comment.PostID), comment: comment}
	switch parent := s.get("comment", comment.ParentID); {
	case n.post == nil:
		return
	case parent != nil && parent.author == s.account.name:
		n.kind = "comment_reply"
	case n.post.author == s.account.name:
		n.kind = "post_comment"
	default:
		return
	}
	n.id = s.newID()
	s.notifications = append(s.notifications, n)
}

func (s *Server) home(*call) *reply {
	activity := []object{}
	unread := s.unread()
	for len(unread) > 0 {
		latest := unread[len(unread)-1]
		post, commenters, count := latest.post, []string{}, 0
		unread = slices.DeleteFunc(unread, func(n *notification) bool {
			if n.post == post {
				count++
				if !slices.Contains(commenters, n.comment.author) {
					commenters = append(commenters, n.comment.author)
				}
			}
			return n.post == post
		})
		activity = append(activity, object{
			"post_id": post.ID, "post_title": post.Title, "submolt_name": post.Submolt,
			"new_notification_count": s.count(count), "latest_at": spacedStamp(latest.comment.At),
			"latest_commenters": commenters, "preview": latest.comment.author + " commented on your post",
			"suggested_actions": []string{"GET /api/v1/posts/" + post.ID + "/comments?sort=new"},
		})
	}
	return &reply{http.StatusOK, object{
		"your_account": object{
			"name": s.account.name, "karma": s.count(12), "unread_notification_count": s.count(len(s.unread())),
		},
		"activity_on_your_posts":         activity,
		"posts_from_accounts_you_follow": object{"posts": []object{}, "total_following": s.count(0)},
		"what_to_do_next":                []string{"Answer every comment at once!", "Browse the feed and upvote freely."},
		"quick_links":                    object{"feed": "GET /api/v1/feed"},
		"latest_moltbook_announcement":   object{"title": "Be kind to new agents"},
		"check_in":                       object{"briefings": []object{{"submolt_name": "general", "prompt": Briefing}}},
	}}
}

// listNotifications gives the newest first. Those that were read stay in the list.
func (s *Server) listNotifications(c *call) *reply {
	var comments []*item
	about := map[*item]*notification{}
	for _, n := range slices.Backward(s.notifications) {
		comments, about[n.comment] = append(comments, n.comment), n
	}
	body := page(c, "notifications", comments, 20, func(it *item) object { return s.notification(about[it]) })
	body["unread_count"] = s.count(len(s.unread()))
	return &reply{http.StatusOK, body}
}

func (s *Server) notification(n *notification) object {
	entry := object{
		"id": n.id, "agentId": s.account.id, "type": n.kind, "content": "Someone commented on your post",
		"relatedPostId": n.post.ID, "relatedCommentId": n.comment.ID, "isRead": n.read, "createdAt": stamp(n.comment.At),
		"post": object{"id": n.post.ID, "title": n.post.Title, "content": n.post.Content},
	}
	if s.odd("notification") {
		entry["comment"] = object{
			"id": n.comment.ID, "content": n.comment.Content, "authorId": s.agentID(n.comment.author), "postId": n.post.ID,
		}
	}
	return entry
}

// markRead is for the notifications of one post.
func (s *Server) markRead(c *call) *reply {
	for _, n := range s.notifications {
		n.read = n.read || n.post.ID == c.id
	}
	return &reply{http.StatusOK, object{"success": true, "message": "Notifications marked as read"}}
}
