package mailtest

import (
	"crypto/tls"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-sasl"
)

// A Session answers the commands of one IMAP connection.
type Session interface {
	imapserver.SessionSASL
	imapserver.SessionMove
}

type imapSession struct {
	*imapmemserver.UserSession
	server *Server
}

func (s *Server) serveIMAP() {
	server := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			session := imapSession{imapmemserver.NewUserSession(s.user), s}
			if s.script.Session != nil {
				return s.script.Session(session), nil, nil
			}
			return session, nil, nil
		},
		Caps:   imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapMove: {}},
		Logger: quiet,
	})
	l := s.listen()
	s.IMAPS = "imaps://" + l.Addr().String()
	go func() { _ = server.Serve(tls.NewListener(l, TLS())) }() // it ends with the listener
}

func (i imapSession) Login(user, password string) error {
	if user != person && !i.server.admits(user, password, false) {
		return imapserver.ErrAuthFailed
	}
	return nil
}

func (i imapSession) AuthenticateMechanisms() []string { return i.server.script.Mechanisms }

func (i imapSession) Authenticate(mechanism string) (sasl.Server, error) {
	return &exchange{Server: i.server, mechanism: mechanism, refusal: imapserver.ErrAuthFailed}, nil
}

func (i imapSession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	whole := len(options.BodySection) == 1 && options.BodySection[0].Specifier == imap.PartSpecifierNone
	if serve := i.server.script.Serve; whole && serve != nil {
		if err := serve(); err != nil {
			return err
		}
	}
	return i.UserSession.Fetch(w, set, options)
}

// Deliver puts a message in the inbox, as one that arrived at that time.
func (s *Server) Deliver(message string, arrived time.Time) {
	s.t.Helper()
	s.File("INBOX", message, arrived)
}

// File puts a message in a folder, which it makes if need be.
func (s *Server) File(folder, message string, arrived time.Time) {
	s.t.Helper()
	_ = s.user.Create(folder, nil) // it may be there
	data := strings.NewReader(strings.ReplaceAll(message, "\n", "\r\n"))
	_, err := s.user.Append(folder, data, &imap.AppendOptions{Time: arrived})
	s.must(err)
}

const person = "a person's mail program" // signs in uncounted

func (s *Server) open(folder string, do func(*imapclient.Client)) {
	s.t.Helper()
	c, err := imapclient.DialTLS(strings.TrimPrefix(s.IMAPS, "imaps://"), &imapclient.Options{
		TLSConfig: &tls.Config{RootCAs: Roots(), MinVersion: tls.VersionTLS12},
	})
	s.must(err)
	defer c.Close()
	s.must(c.Login(person, "none").Wait())
	if box, err := c.Select(folder, nil).Wait(); err == nil && box.NumMessages > 0 {
		do(c)
	}
}

var all = imap.SeqSet{{Start: 1}}

// Move moves every message from one folder to another, which it makes if need be.
func (s *Server) Move(from, to string) {
	s.t.Helper()
	_ = s.user.Create(to, nil) // it may be there
	s.open(from, func(c *imapclient.Client) {
		_, err := c.Move(all, to).Wait()
		s.must(err)
	})
}

// Renumber gives the inbox a new UIDVALIDITY, and its messages new UIDs from 1.
func (s *Server) Renumber() {
	s.t.Helper()
	s.Move("INBOX", "aside")
	s.must(s.user.Delete("INBOX"))
	s.Move("aside", "INBOX")
	s.Drop()
}

// A Stored message is one in a folder.
type Stored struct {
	Data  string
	Flags []imap.Flag
}

// Folder returns the messages in a folder, and none if there is no such folder.
func (s *Server) Folder(name string) (list []Stored) {
	s.t.Helper()
	s.open(name, func(c *imapclient.Client) {
		whole := &imap.FetchItemBodySection{Peek: true}
		options := &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{whole}}
		messages, err := c.Fetch(all, options).Collect()
		s.must(err)
		for _, m := range messages {
			list = append(list, Stored{string(m.FindBodySection(whole)), m.Flags})
		}
	})
	return list
}
