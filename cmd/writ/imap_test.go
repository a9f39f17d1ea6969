package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-smtp"

	"github.com/writ-engine/writ/internal/testkit/mailtest"
	"github.com/writ-engine/writ/internal/testkit/oauthtest"
)

// hosted is an office on a scripted provider, whose receiver is like Gmail's.
type hosted struct {
	*office
	*mailtest.Server
}

func newHosted(t *testing.T, script mailtest.Script, signIn string, origins ...string) hosted {
	t.Parallel()
	s := mailtest.New(t, script)
	config := fmt.Sprintf("mail: {address: %s, owner: owner@example.com, receiver: own, receiver_name: mx.example.com, "+
		"inbox: %q, outbox: %q, ca_file: ca.pem, %s}", mailtest.User, s.IMAPS, s.SMTPS, signIn)
	return hosted{newOffice(t, config, mailtest.Password, append(origins, s.IMAPS, s.SMTPS), nil), s}
}

func (h hosted) ask(subject string) {
	const stamp = "Authentication-Results: mx.example.com; dmarc=pass header.from=example.com\n"
	h.Deliver(stamp+question("example.com", subject), time.Now())
}

func (h hosted) sent(want int) {
	h.t.Helper()
	if taken, copies := len(h.Accepted()), len(h.Folder("Sent")); taken != want || copies != want {
		h.t.Fatalf("the server took %d replies and Sent has %d, want %d", taken, copies, want)
	}
}

// login plays the person at the browser.
func (h hosted) login() {
	h.t.Helper()
	cmd := h.command("login", "mail")
	prompts, err := cmd.StderrPipe()
	must(h.t, err)
	must(h.t, cmd.Start())
	for lines := bufio.NewScanner(prompts); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://127.0.0.1:") {
			page, err := http.Get(lines.Text())
			must(h.t, err)
			must(h.t, page.Body.Close())
		}
	}
	must(h.t, cmd.Wait())
}

func TestALapsedSignInWaitsForAPersonAndLosesNoMail(t *testing.T) {
	provider := &oauthtest.Server{ClientID: "writ", Rotate: true}
	tokens := httptest.NewServer(provider)
	t.Cleanup(tokens.Close)
	h := newHosted(t, mailtest.Script{Mechanisms: []string{"XOAUTH2"}, ValidToken: provider.Valid}, fmt.Sprintf(
		`oauth: {provider: google, client_id: writ, auth_url: "%[1]s/authorize", token_url: "%[1]s/token"}`, tokens.URL,
	), tokens.URL)
	h.writ("run mail --once", 1, "writ login mail")
	h.login()
	h.start()
	h.ask("before")
	h.tells("before sent")
	h.writ("log --input --json", 0, `"origins":["`+tokens.URL+`","`+h.IMAPS+`"]`)

	provider.Revoke()
	asked := provider.Refreshes()
	h.Drop()
	h.logs("mail waits until this is fixed")
	h.ask("meanwhile")
	h.writ("status", 0, "A person is needed", "has lapsed", "writ login mail")
	h.writ("run mail --once", 1, "writ login mail")
	if got := provider.Refreshes() - asked; got != 1 {
		t.Errorf("the provider was asked %d times after the lapse", got)
	}
	h.sent(1)

	h.login()
	h.tells("before sent", "meanwhile sent")
	h.sent(2)
	h.keepsOut(provider.Tokens()...)
}

func TestAReplyThatTheServerPutsOffIsSentLaterAsItWasDrafted(t *testing.T) {
	var full atomic.Bool
	h := newHosted(t, mailtest.Script{Answer: func(step string) error {
		if step == "DATA" && full.Load() {
			return &smtp.SMTPError{Code: 452, Message: "the disk is full"}
		}
		return nil
	}}, "password_file: password")
	h.writ("run mail --once", 0, "first start")
	h.ask("lunch")
	full.Store(true)
	h.writ("run mail --once", 1, "deferred", "the disk is full")
	h.sent(0)
	full.Store(false)
	h.writ("run mail --once", 0, `sent: "lunch"`)
	h.sent(1)
	if calls := len(h.model.Requests()); calls != 2 {
		t.Errorf("the model was called %d times, want one draft and one verdict", calls)
	}
}

func TestMailThatAPersonMovesAwayAndBackIsAnsweredOnce(t *testing.T) {
	h := newHosted(t, mailtest.Script{}, "password_file: password")
	h.start()
	h.ask("lunch")
	h.tells("lunch sent")
	h.Move("INBOX", "Archive")
	h.Move("Archive", "INBOX")
	h.ask("tea")
	h.tells("lunch sent", "tea sent")
	h.sent(2)
}

func TestADryRunShowsOldMailAndMovesNoCursor(t *testing.T) {
	h := newHosted(t, mailtest.Script{}, "password_file: password")
	h.ask("old")
	h.writ("run mail --dry-run", 0, `would be sent: "old"`, "It is at noon.")
	h.writ("run mail --once", 0, "first start")
	h.ask("new")
	h.writ("run mail --dry-run", 0, `would be sent: "new"`)
	h.sent(0)
	h.writ("run mail --once", 0, `sent: "new"`)
	h.sent(1)
}

func TestAnOutageDuringAdmissionDoesNotUseUpTheSendersLimit(t *testing.T) {
	var fetches atomic.Int32
	var recovered atomic.Bool
	h := newHosted(t, mailtest.Script{Serve: func() error {
		if fetches.Add(1) > 1 && !recovered.Load() { // the first is the read
			return &imap.Error{Type: imap.StatusResponseTypeNo, Text: "Server Unavailable"}
		}
		return nil
	}}, "password_file: password")
	h.writ("run mail --once", 0)
	h.ask("lunch")
	for range 3 {
		h.writ("run mail --once", 1, "Server Unavailable")
	}
	if log := h.writ("log", 0); strings.Count(log, "mail.admit") != 1 {
		t.Errorf("the record is:\n%s", log)
	}
	h.sent(0)
	recovered.Store(true)
	h.writ("run mail --once", 0)
	h.sent(1)
}
