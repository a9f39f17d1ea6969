package mail_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"mime/quotedprintable"
	netmail "net/mail"
	"os"
	"strings"
	"time"
)

// A letter is an incoming message. By default the owner writes it to the assistant, and Gmail vouches for that.
type letter struct {
	id       string // names its file and its Message-ID
	from, to string
	cc       []string
	re       string // the Message-ID that it answers
	subject  string
	body     string
	headers  string // put on top
	unsigned bool
	age      time.Duration
}

func messageID(id string) string { return "<" + id + "@letters.example>" }

// opening is the owner's letter "open", which puts the guests on a thread.
func opening(guests ...string) letter { return letter{id: "open", cc: guests} }

// followUp is a letter on the thread that opening began. It copies the owner.
func followUp(id, from string, cc ...string) letter {
	return letter{id: id, from: from, cc: append(cc, owner), re: messageID("open")}
}

func (l letter) String() string {
	from := cmp.Or(l.from, owner)
	text := l.headers
	if !l.unsigned {
		text += "Authentication-Results: mx.google.com; dmarc=pass header.from=" +
			from[strings.LastIndex(from, "@")+1:] + "\n"
	}
	for _, field := range [][2]string{
		{"From", from}, {"To", cmp.Or(l.to, assistant)}, {"Cc", strings.Join(l.cc, ", ")},
		{"Subject", cmp.Or(l.subject, "Lunch")}, {"Message-ID", messageID(l.id)}, {"In-Reply-To", l.re},
	} {
		if field[1] != "" {
			text += field[0] + ": " + field[1] + "\n"
		}
	}
	return text + "\n" + l.text() + "\n"
}

func (l letter) text() string { return cmp.Or(l.body, "When is lunch, asks the letter "+l.id+"?") }

func (s *site) deliver(letters ...letter) {
	s.t.Helper()
	for _, l := range letters {
		s.deliverFile(l.id, l.String(), l.age)
	}
}

// deliverFile makes a message appear whole, dated by the site's clock.
func (s *site) deliverFile(name, content string, age time.Duration) {
	s.t.Helper()
	s.pass(time.Millisecond)
	staged, arrived := s.path("staged"), s.now().Add(-age)
	must(s.t, os.WriteFile(staged, []byte(content), 0o600))
	must(s.t, os.Chtimes(staged, arrived, arrived))
	must(s.t, os.Rename(staged, s.path("inbox", "new", name)))
}

func (s *site) files(folder ...string) (names []string) {
	s.t.Helper()
	entries, err := os.ReadDir(s.path(folder...))
	if !errors.Is(err, fs.ErrNotExist) {
		must(s.t, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// A reply is a message in the outbox, as a parser other than the adapter's reads it.
type reply struct {
	netmail.Header
	body string
}

// replies returns the outbox, oldest first.
func (s *site) replies() (list []reply) {
	s.t.Helper()
	for _, name := range s.files("outbox", "new") {
		data, err := os.ReadFile(s.path("outbox", "new", name))
		must(s.t, err)
		m, err := netmail.ReadMessage(bytes.NewReader(data))
		must(s.t, err)
		body, err := io.ReadAll(quotedprintable.NewReader(m.Body))
		must(s.t, err)
		list = append(list, reply{m.Header, strings.TrimSuffix(strings.ReplaceAll(string(body), "\r\n", "\n"), "\n")})
	}
	return list
}

func (s *site) lastReply() reply {
	s.t.Helper()
	list := s.replies()
	if len(list) == 0 {
		s.t.Fatal("the outbox is empty")
	}
	return list[len(list)-1]
}
