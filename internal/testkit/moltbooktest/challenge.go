package moltbooktest

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	challengeWindow   = 5 * time.Minute
	failuresToSuspend = 10
)

type challenge struct {
	code, text, answer string
	about              *item
	expires            time.Time
	answered, expired  bool
}

func (s *Server) newChallenge(about *item) *challenge {
	n := len(s.challenges)
	ch := &challenge{code: fmt.Sprintf("moltbook_verify_%032x", n+1), about: about, expires: s.now.Add(challengeWindow)}
	ch.text, ch.answer = s.config.Challenge(n)
	about.Status = "pending"
	s.challenges = append(s.challenges, ch)
	return ch
}

// expireChallenges runs before every call, so failures are counted in the order in which they happened.
func (s *Server) expireChallenges() {
	for _, ch := range s.challenges {
		if !ch.answered && !ch.expired && !s.now.Before(ch.expires) {
			ch.expired = true
			s.countFailure(ch.expires)
		}
	}
}

func (s *Server) countFailure(at time.Time) {
	s.account.failures++
	if s.account.failures >= failuresToSuspend {
		s.account.suspendedUntil, s.account.reason = at.Add(day), "Too many failed verification challenges"
	}
}

func (s *Server) verify(c *call) *reply {
	i := slices.IndexFunc(s.challenges, func(ch *challenge) bool { return ch.code == c.fields["verification_code"] })
	if i < 0 {
		return s.fail(c, http.StatusNotFound, "Invalid verification code")
	}
	ch := s.challenges[i]
	switch {
	case ch.answered:
		return s.fail(c, http.StatusConflict, "Already answered")
	case ch.expired:
		return s.fail(c, http.StatusGone, "Verification code expired")
	}
	ch.answered = true
	body := object{"content_type": ch.about.Kind, "content_id": ch.about.ID}
	if sameNumber(c.fields["answer"], ch.answer) {
		ch.about.Status, s.account.failures = "verified", 0
		body["success"], body["message"] = true, "Verification successful!"
		return &reply{http.StatusOK, body}
	}
	ch.about.Status = "failed"
	s.countFailure(s.now)
	if s.odd("wrong answer") {
		body["success"], body["error"], body["hint"] = false, "Incorrect answer", "Give two decimals"
		return &reply{http.StatusOK, body}
	}
	return s.fail(c, http.StatusBadRequest, "Incorrect answer")
}

func sameNumber(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Round(x*100) == math.Round(y*100)
}

// lobsterProblem is the nth default challenge.
func lobsterProblem(n int) (text, answer string) {
	a, b := 21+n*7%39, 2+n*3%8
	problem := []struct {
		wording string
		result  int
	}{
		{"a lobster swims at %s meters per second and speeds up by %s, what is the new speed?", a + b},
		{"a claw grips with %s newtons but loses %s newtons, um, how much force remains?", a - b},
		{"the left claw pushes with %s nootons and the right with %s nootons, what is the total force?", a + b},
		{"a tail flick of %s newtons increases by a factor of %s, what is the new force?", a * b},
	}[n%4]
	ones := strings.Split(" one two three four five six seven eight nine", " ")
	tens := []string{2: "twenty", "thirty", "forty", "fifty"}
	first := strings.TrimSpace(tens[a/10] + " " + ones[a%10])
	return obfuscate(fmt.Sprintf(problem.wording, first, ones[b]), n), fmt.Sprintf("%d.00", problem.result)
}

// obfuscate alternates the case, repeats some letters and scatters symbols.
func obfuscate(text string, seed int) string {
	const noise = "]^~[<}/"
	var out strings.Builder
	for i, r := range text {
		if i%2 == 0 {
			r = unicode.ToUpper(r)
		}
		out.WriteRune(r)
		if unicode.IsLetter(r) && (i+seed)%7 == 0 {
			out.WriteRune(unicode.SimpleFold(r))
		}
		if (i+seed)%11 == 0 {
			out.WriteByte(noise[i%len(noise)])
		}
	}
	return out.String()
}
