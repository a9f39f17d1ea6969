package moltbooktest

import (
	"net/http"
	"slices"
)

// A notice is the notification that tells the account of a comment. Its post is nil if there is none.
type notice struct {
	id, kind string
	post     *item
	read     bool
}

// Unread returns the number of notifications that the account has not marked as read.
func (s *Server) Unread() int {
	defer s.lock()()
	return len(s.unread())
}

func (s *Server) unread() []*item {
	return s.find(func(it *item) bool { return it.notice.post != nil && !it.notice.read })
}

func (s *Server) notify(comment *item) {
	switch post, parent := s.get("post", comment.PostID), s.get("comment", comment.ParentID); {
	case post == nil:
	case parent != nil && parent.author == s.account.name:
		comment.notice = notice{id: s.newID(), kind: "comment_reply", post: post}
	case post.author == s.account.name:
		comment.notice = notice{id: s.newID(), kind: "post_comment", post: post}
	}
}

func (s *Server) home(*call) *reply {
	activity := []object{}
	unread := s.unread()
	for len(unread) > 0 {
		latest := unread[len(unread)-1]
		post, commenters, count := latest.notice.post, []string{}, 0
		unread = slices.DeleteFunc(unread, func(comment *item) bool {
			if comment.notice.post == post {
				count++
				if !slices.Contains(commenters, comment.author) {
					commenters = append(commenters, comment.author)
				}
			}
			return comment.notice.post == post
		})
		activity = append(activity, object{
			"post_id": post.ID, "post_title": post.Title, "submolt_name": post.Submolt,
			"new_notification_count": s.count(count), "latest_at": spacedStamp(latest.At),
			"latest_commenters": commenters, "preview": latest.author + " commented on your post",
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
	comments := s.find(func(it *item) bool { return it.notice.post != nil })
	slices.Reverse(comments)
	body := page(c, "notifications", comments, 20, s.notification)
	body["unread_count"] = s.count(len(s.unread()))
	return &reply{http.StatusOK, body}
}

func (s *Server) notification(comment *item) object {
	n := comment.notice
	entry := object{
		"id": n.id, "agentId": s.account.id, "type": n.kind, "content": "Someone commented on your post",
		"relatedPostId": n.post.ID, "relatedCommentId": comment.ID, "isRead": n.read, "createdAt": stamp(comment.At),
		"post": object{"id": n.post.ID, "title": n.post.Title, "content": n.post.Content},
	}
	if s.odd("notification") {
		entry["comment"] = object{
			"id": comment.ID, "content": comment.Content, "authorId": s.agentID(comment.author), "postId": n.post.ID,
		}
	}
	return entry
}

// markRead is for the notifications of one post.
func (s *Server) markRead(c *call) *reply {
	for _, comment := range s.commentsOn(c.id) {
		comment.notice.read = true
	}
	return &reply{http.StatusOK, object{"success": true, "message": "Notifications marked as read"}}
}
