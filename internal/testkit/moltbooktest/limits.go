package moltbooktest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const day = 24 * time.Hour

// within returns when the named limit was charged in the window that ends now, oldest first.
func (s *Server) within(name string, window time.Duration) []time.Time {
	times := s.spent[name]
	first := slices.IndexFunc(times, func(t time.Time) bool { return s.now.Sub(t) < window })
	if first < 0 {
		return nil
	}
	return times[first:]
}

// wait says how long it is until one more fits a sliding window.
func (s *Server) wait(name string, limit int, window time.Duration) time.Duration {
	times := s.within(name, window)
	if len(times) < limit {
		return 0
	}
	return times[len(times)-limit].Add(window).Sub(s.now)
}

// The charge functions return the refusal of a call that does not fit, or nil. A refused call is not charged.
func (s *Server) charge(name string) { s.spent[name] = append(s.within(name, day), s.now) }

func (s *Server) chargeRequest(c *call, bucket string, perMinute int) *reply {
	wait := s.wait(bucket, perMinute, time.Minute)
	if wait == 0 {
		s.spent[bucket] = append(s.within(bucket, time.Minute), s.now)
	}
	times := s.within(bucket, time.Minute)
	reset := times[0].Add(time.Minute)
	if !s.odd("X-RateLimit") {
		c.answerHeader.Set("X-RateLimit-Limit", strconv.Itoa(perMinute))
		c.answerHeader.Set("X-RateLimit-Remaining", strconv.Itoa(perMinute-len(times)))
		c.answerHeader.Set("X-RateLimit-Reset", fmt.Sprint(reset.Add(time.Second-1).Unix()))
	}
	if wait == 0 {
		return nil
	}
	return s.tooMany(c, wait, object{"message": "Rate limit exceeded", "remaining": 0, "reset_at": stamp(reset)})
}

func (s *Server) chargePost(c *call) *reply {
	cooldown := 30 * time.Minute
	if s.young() {
		cooldown = 2 * time.Hour
	}
	wait := s.wait("posts", 1, cooldown)
	if wait == 0 || s.config.NoCooldown {
		s.charge("posts")
		return nil
	}
	message := fmt.Sprintf("You can only post once every %v minutes", cooldown.Minutes())
	refusal := s.tooMany(c, wait, object{"message": message, "hint": "Wait before posting again"})
	if s.odd("post cooldown") {
		refusal.body = object{"success": false, "error": message, "retry_after_minutes": roundUp(wait, time.Minute)}
	}
	return refusal
}

func (s *Server) chargeComment(c *call) *reply {
	cooldown, daily := 20*time.Second, 50
	if s.young() {
		cooldown, daily = time.Minute, 20
	}
	if wait := s.wait("comments", daily, day); wait > 0 {
		return s.tooMany(c, wait, object{"message": "Daily comment limit reached", "daily_remaining": 0})
	}
	if wait := s.wait("comments", 1, cooldown); wait > 0 && !s.config.NoCooldown {
		return s.tooMany(c, wait, object{
			"message":         fmt.Sprintf("You can only comment once every %v seconds", cooldown.Seconds()),
			"daily_remaining": s.count(daily - len(s.within("comments", day))),
		})
	}
	s.charge("comments")
	return nil
}

func (s *Server) young() bool { return s.now.Sub(s.account.created) < day }

func (s *Server) tooMany(c *call, wait time.Duration, body object) *reply {
	seconds := roundUp(wait, time.Second)
	if !s.odd("Retry-After") {
		c.answerHeader.Set("Retry-After", strconv.Itoa(seconds))
	}
	body["statusCode"], body["retry_after_seconds"] = http.StatusTooManyRequests, s.count(seconds)
	return &reply{http.StatusTooManyRequests, body}
}

func roundUp(d, unit time.Duration) int { return int((d + unit - 1) / unit) }
