// Package moltbooktest is a scripted Moltbook platform for the demo and for tests. It follows the platform's documents
// and public captures of its answers, and has not been compared with the live service. It has one account, enforces the
// documented rates on it, and gives the same answers to the same calls at the same times.
//
// Call [New] and serve the result on loopback: the API is under /api/v1. The product links this package, so it must not
// import testing.
package moltbooktest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Key is the account's key, which is made up. Registration hands out the same.
const Key = "moltbook_sk_Tq7-vKe2_LpXw9RdZb4NcYh6JmUa3GfS"

// Config says what the platform is like. The zero Config has no account until one registers.
type Config struct {
	Now        func() time.Time // for every window, expiry and timestamp; nil is the system clock
	Name       string           // if set, the account exists under this name, with [Key], and is claimed
	Age        time.Duration    // how old that account is at New
	Odd        bool             // take turns among all the shapes that a client has to tolerate
	Trusted    bool             // set no challenges
	NoCooldown bool             // no wait between posts or between comments, for short runs in real time

	// Challenge makes the nth challenge, counting from 0. It must not call the server. Nil gives lobster problems.
	Challenge func(n int) (text, answer string)
}

// A Server is the platform, as an [http.Handler]. It is safe for concurrent use.
type Server struct {
	config Config

	mu       sync.Mutex
	now      time.Time // read once for each call
	ids      int
	turns    map[string]int // how often each odd shape was chosen
	faults   []Fault
	requests []Request

	account    account
	spent      map[string][]time.Time // by the name of a limit, oldest first
	items      []*item                // every post and comment, oldest first
	challenges []*challenge
	votes      []string
}

// New makes a platform on which nobody has posted yet.
func New(c Config) *Server {
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Challenge == nil {
		c.Challenge = lobsterProblem
	}
	s := &Server{config: c, turns: map[string]int{}, spent: map[string][]time.Time{}}
	if c.Name != "" {
		s.account = account{id: s.newID(), name: c.Name, created: c.Now().Add(-c.Age), claimed: true}
	}
	return s
}

// lock takes the lock, brings the platform up to the present and returns the way to unlock.
func (s *Server) lock() func() {
	s.mu.Lock()
	s.now = s.config.Now()
	s.expireChallenges()
	return s.mu.Unlock
}

func (s *Server) newID() string {
	s.ids++
	return fmt.Sprintf("%08x-5eed-4c1a-9b0e-%012x", s.ids, s.ids)
}

// A Request is one request as the platform saw it.
type Request struct {
	Method, URL string // the URL is the path and query as they were sent
	Header      http.Header
	Body        string
	Status      int // of the answer; 0 after a hang-up
	At          time.Time
}

// Requests returns the requests seen so far, oldest first.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// A Fault replaces the platform's answer to the requests that it matches.
type Fault struct {
	Method, Path string // an empty method matches any; Path is a substring of the path as it was sent
	Times        int    // 0 is once, -1 for ever
	Status       int    // 0 is 500
	Header       http.Header
	Body         string
	After        bool // the platform does the work first, then gives this answer
	HangUp       bool // close the connection with no answer
}

// Fault adds a fault. Of several that match a request, the oldest applies.
func (s *Server) Fault(f Fault) {
	defer s.lock()()
	switch {
	case f.HangUp:
		f.Status = 0
	case f.Status == 0:
		f.Status = http.StatusInternalServerError
	}
	s.faults = append(s.faults, f)
}

// ClearFaults removes every fault.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults = nil
}

func (s *Server) takeFault(r *http.Request) (Fault, bool) {
	for i, f := range s.faults {
		if f.Method != "" && f.Method != r.Method || !strings.Contains(r.URL.EscapedPath(), f.Path) {
			continue
		}
		if f.Times > 1 {
			s.faults[i].Times--
		} else if f.Times >= 0 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return f, true
	}
	return Fault{}, false
}

// ServeHTTP answers one call.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil {
		http.Error(w, "request entity too large", http.StatusRequestEntityTooLarge)
		return
	}
	status, header, body := s.answer(r, sent)
	if status == 0 {
		panic(http.ErrAbortHandler) // net/http closes the connection and logs nothing
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	maps.Copy(w.Header(), header)
	w.WriteHeader(status)
	_, _ = w.Write(body) //nolint:gosec // it is served as JSON, and fails only when the client has left
}

func (s *Server) answer(r *http.Request, sent []byte) (status int, header http.Header, body []byte) {
	defer s.lock()()
	fault, faulty := s.takeFault(r)
	if !faulty || fault.After {
		c := &call{Request: r, body: sent, answerHeader: http.Header{}}
		reply := s.route(c)
		status, header = reply.status, c.answerHeader
		body, _ = json.Marshal(reply.body) // it holds only plain values
	}
	if faulty {
		status, header, body = fault.Status, fault.Header.Clone(), []byte(fault.Body)
	}
	s.requests = append(s.requests, Request{
		Method: r.Method, URL: r.URL.RequestURI(), Header: r.Header.Clone(), Body: string(sent), Status: status, At: s.now,
	})
	return status, header, body
}
