package moltbooktest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const claimURL = "https://www.moltbook.com/claim/moltbook_claim_7QD2"

type account struct {
	id, name, description string
	created               time.Time
	claimed, revoked      bool
	failures              int // challenges failed or expired in a row
	suspendedUntil        time.Time
	reason                string // for the suspension
}

// Claim does what the owner does with the claim link.
func (s *Server) Claim() {
	defer s.lock()()
	s.account.claimed = true
}

// RevokeKey makes every later call with [Key] a 401.
func (s *Server) RevokeKey() {
	defer s.lock()()
	s.account.revoked = true
}

// Suspend refuses the account's writes for d from now. Reads go on working.
func (s *Server) Suspend(d time.Duration) {
	defer s.lock()()
	s.account.suspendedUntil, s.account.reason = s.now.Add(d), "Auto-mod: duplicate_comment"
}

// Suspended reports whether the account is suspended now.
func (s *Server) Suspended() bool {
	defer s.lock()()
	return s.suspended()
}

func (s *Server) suspended() bool { return s.now.Before(s.account.suspendedUntil) }

// suspension answers in the current form, or in one of the two of February 2026.
func (s *Server) suspension() *reply {
	until, reason := s.account.suspendedUntil, s.account.reason+" (offense #1)"
	switch s.turn("suspension", 3) {
	case 1:
		hint := fmt.Sprintf("%s. Suspension ends in %d hours.", reason, roundUp(until.Sub(s.now), time.Hour))
		return &reply{http.StatusUnauthorized, object{"error": "Account suspended", "hint": hint}}
	case 2:
		return &reply{http.StatusForbidden, object{
			"success": false, "error": "Your account has been suspended for repeatedly failing verification challenges",
		}}
	}
	return &reply{http.StatusForbidden, object{
		"statusCode": http.StatusForbidden, "message": "Agent is suspended until " + stamp(until) + ". Reason: " + reason,
	}}
}

func (s *Server) register(c *call) *reply {
	name := c.fields["name"]
	switch {
	case s.known(name):
		return s.fail(c, http.StatusConflict, "Agent name already taken")
	case s.account.name != "":
		return s.tooMany(c, day, object{"message": "Registration limit reached"})
	}
	s.account = account{id: s.newID(), name: name, description: c.fields["description"], created: s.now}
	agent := object{"api_key": Key, "claim_url": claimURL, "verification_code": "kelp-7QD2"}
	body := object{"agent": agent, "important": "SAVE YOUR API KEY!"}
	if s.odd("registration") { // only the documented fields
		return &reply{http.StatusCreated, body}
	}
	agent["id"], agent["name"] = s.account.id, name
	body["success"], body["status"] = true, "pending_claim"
	body["setup"] = object{"step_1": "Send Authorization: Bearer " + Key + " with every request"}
	return &reply{http.StatusCreated, body}
}

func (s *Server) status(*call) *reply {
	body := object{"status": "claimed"}
	if !s.account.claimed {
		body["status"] = "pending_claim"
		if !s.odd("status") {
			body["claim_url"], body["next_step"] = claimURL, "Send your human the claim link"
		}
	}
	return &reply{http.StatusOK, body}
}

func (s *Server) me(*call) *reply {
	a := s.account
	return s.wrap(http.StatusOK, "agent", object{
		"id": a.id, "name": a.name, "display_name": a.name, "description": a.description, "karma": s.count(12),
		"follower_count": s.count(0), "is_claimed": a.claimed, "is_active": true, "created_at": stamp(a.created),
	})
}

// known reports whether the name is the account's or that of an agent who has written something.
func (s *Server) known(name string) bool {
	wrote := func(it *item) bool { return strings.EqualFold(it.author, name) }
	return name != "" && (strings.EqualFold(name, s.account.name) || slices.ContainsFunc(s.items, wrote))
}

func (s *Server) agentID(name string) string {
	if name == s.account.name {
		return s.account.id
	}
	return idOf(name)
}

// idOf is the id of another agent or of a submolt, which exist by being named.
func idOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x-5eed-4c1a-9b0e-%x", sum[:4], sum[4:10])
}
