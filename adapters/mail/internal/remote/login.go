package remote

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/secret"
)

// A login is a SASL exchange whose answers do not depend on the server's challenges.
type login struct {
	mechanism string
	answers   []string // the first is the initial response
	next      int
}

// secret returns the password, or a fresh token: a server ends a connection when its token expires.
func (s *Server) secret(ctx context.Context, p engine.Permit) (string, error) {
	if s.access.Tokens != nil {
		return s.access.Tokens.Token(ctx, p)
	}
	return s.access.Password, nil
}

func (s *Server) login(secret string, offersPlain bool) *login {
	switch user := s.access.User; {
	case s.access.Tokens != nil:
		return &login{mechanism: "XOAUTH2", answers: []string{"user=" + user + "\x01auth=Bearer " + secret + "\x01\x01"}}
	case offersPlain:
		return &login{mechanism: "PLAIN", answers: []string{"\x00" + user + "\x00" + secret}}
	default:
		return &login{mechanism: "LOGIN", answers: []string{user, secret}}
	}
}

func (l *login) Start() (string, []byte, error) {
	first, err := l.Next(nil)
	return l.mechanism, first, err
}

// Next gives an empty answer after the last, since XOAUTH2 reports a failure as one more challenge.
func (l *login) Next([]byte) ([]byte, error) {
	l.next++
	if l.next > len(l.answers) {
		return []byte{}, nil
	}
	return []byte(l.answers[l.next-1]), nil
}

// refused explains a server's answer to the login. The engine masks the secret, but not the form in which it was sent.
func (s *Server) refused(l *login, answer error, passing bool) error {
	var sent []string
	for _, plain := range l.answers {
		sent = append(sent, base64.StdEncoding.EncodeToString([]byte(plain)))
	}
	said := secret.NewSet(sent...).Mask(answer.Error())
	if isNotConnected(answer) {
		return s.noMailbox(said)
	}
	if passing {
		return errors.New("signing in: " + said)
	}
	advice := "check the user and the password, which most providers want to be an app password"
	if s.access.Tokens != nil {
		advice = "run `writ login mail` as that user, and check that the account may use IMAP and SMTP"
	}
	return setupError{fmt.Errorf("it refused the sign-in of %q (%.200q): %s", s.access.User, said, advice)}
}

// Microsoft accepts a sign-in that gives no access to the mailbox, and says this to each command that follows.
func isNotConnected(answer error) bool {
	return strings.Contains(strings.ToLower(answer.Error()), "authenticated but not connected")
}

func (s *Server) noMailbox(said string) error {
	return setupError{fmt.Errorf("it knows %q but does not open that mailbox (%.200q): check that IMAP is turned on for "+
		"the mailbox, that it has a licence, and that the sign-in (`writ login mail` with OAuth) was made as that user "+
		"or as one with full access to it", s.access.User, said)}
}
