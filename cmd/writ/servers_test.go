//go:build servers

package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

func TestServersCarryAQuestionToOneThreadedReply(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	day := time.Now().In(berlin).AddDate(0, 0, 3)
	const hours = "The cafe opens at 8"
	s := newServers(t)
	calendar := s.startCalendar(fmt.Sprintf("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\nBEGIN:VEVENT\nUID:1\n"+
		"DTSTAMP:20200101T000000Z\nDTSTART;TZID=Europe/Berlin:%[1]sT100000\nDTEND;TZID=Europe/Berlin:%[1]sT113000\n"+
		"RRULE:FREQ=WEEKLY\nSUMMARY:Dentist\nEND:VEVENT\nEND:VCALENDAR\n", day.AddDate(0, 0, -70).Format("20060102")))
	search := s.startSearch(hours)
	o := s.office("smtp://"+s.address("submission"), fmt.Sprintf("search: {url: %q}\n"+
		"calendar: {timezone: Europe/Berlin, sources: [{caldav: %q, user: owner, password_file: password}]}",
		search, calendar), []string{"http://" + s.address("caldav")}, []string{search})
	o.model.Calls = func(r modeltest.Request) []modeltest.Call {
		if strings.Contains(r.Prompt, "at the cafe") && len(r.Tools) > 0 && !strings.Contains(r.Prompt, hours) {
			return []modeltest.Call{{Name: r.Tools[0], Arguments: `{"query": "cafe opens"}`}}
		}
		return nil
	}

	s.deliver("signed", question(domain, "old"))
	o.writ("doctor", 0, "ok    mailbox", "would be admitted", `Copies go to "Gesendet"`, "ok    calendar", "ok    search")
	o.start()
	// The assistant looks for itself only every five minutes, which is longer than a test waits.
	eventually(t, "a wait for mail is on record", func() bool {
		return strings.Contains(o.writ("log --input --json", 0), `"wait":`)
	})
	s.deliver("unsigned", "Authentication-Results: mx.example.test; dmarc=pass header.from=example.test\n"+
		question(domain, "forged"))
	s.deliver("signed", question(domain, "coffee"))
	o.tells("forged closed mail.unauthenticated", "coffee sent")

	reply := s.replies("coffee")[0]
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	holdsAll(t, "the reply", fmt.Sprint(reply.Header, string(body)), "Subject:[Re: coffee]",
		"References:[<coffee@example.test>]", "Auto-Submitted:[auto-replied]", "It is at noon.")
	copies := s.mailbox("assistant", ".Gesendet")
	if len(copies) != 1 || copies[0].Header.Get("Message-ID") != reply.Header.Get("Message-ID") {
		t.Errorf("the folder for sent mail has %v", copies)
	}
	calls := o.model.Requests()
	for _, call := range calls[len(calls)-2:] { // the last draft, and the verdict
		holdsAll(t, "a prompt", call.Prompt, day.Format("Monday 2 January")+": busy 10:00-11:30", hours)
	}
	o.stop()
	o.keepsOut(s.Password, "Dentist")
	o.writ("log verify", 0)
}

func TestServersThatRestartOrRenumberLoseAndDoubleNothing(t *testing.T) {
	s := newServers(t)
	o := s.office("smtps://"+s.address("submissions"), "", nil, nil)
	s.deliver("signed", question(domain, "old"))
	o.start()
	s.deliver("signed", question(domain, "first"))
	o.tells("first sent")
	s.replies("first")

	s.stopDovecot()
	o.logs("no mail was taken in")
	eventually(t, "status shows it", func() bool { return strings.Contains(o.writ("status", 0), "could not be read") })
	s.startDovecot()
	s.deliver("signed", question(domain, "second"))
	s.deliver("signed", question(domain, "first"))
	told := []string{"first sent", "second sent", "first closed mail.duplicate"}
	o.tells(told...)
	s.replies("first", "second")

	// While the assistant is away, mail comes, a person reads it all, and the server loses its numbering.
	must(t, o.run.Process.Kill())
	s.deliver("signed", question(domain, "third"))
	s.do("doveadm", "-c", s.path("etc/dovecot.conf"), "flags", "add", "-u", "assistant@"+domain, `\Seen`, "ALL")
	s.stopDovecot()
	s.do("find", s.path("mail"), "(", "-name", "dovecot-uidlist", "-o", "-name", "dovecot*.index*", ")", "-delete")
	s.startDovecot()
	o.start()
	s.deliver("signed", question(domain, "fourth"))
	o.tells(append(told, "third sent", "fourth sent")...)
	s.replies("first", "second", "third", "fourth")

	validities := map[string]bool{}
	for _, rest := range strings.Split(o.writ("log --input --json", 0), `"validity":`)[1:] {
		validities[rest[:10]] = true
	}
	if len(validities) != 2 {
		t.Errorf("the cursors had the UIDVALIDITY %v, want two", validities)
	}
}

// Dovecot hangs up on whoever fetches a message whose file it cannot read.
func TestServersWithADamagedMessageAndNoWayIntoSentAnswerTheRest(t *testing.T) {
	s := newServers(t)
	o := s.office("smtps://"+s.address("submissions"), "", nil, nil)
	o.writ("run mail --once", 0, "first start")
	s.deliver("signed", question(domain, "before"))
	s.deliver("signed", question(domain, "damaged"))
	s.deliver("signed", question(domain, "after"))
	box := s.path("mail/assistant@" + domain)
	s.do("find", box+"/new", "-type", "f", "-exec", "grep", "-q", "damaged", "{}", ";", "-exec", "chmod", "0", "{}", ";")
	s.do("install", "-d", "-m", "0", box+"/.Gesendet")

	o.writ("run mail --once", 1, `sent: "before"`, `sent: "after"`, "no copy was filed", "mail.read failed")
	s.replies("before", "after")

	s.do("chmod", "-R", "u+rwX", box)
	o.writ("run mail --once", 0, `sent: "damaged"`)
	s.replies("before", "after", "damaged")
}

func TestServersCutAfterTheFinalDotLeaveAnUnknownThatIsNeverSentAgain(t *testing.T) {
	s := newServers(t)
	o := s.office("smtps://"+s.cutter(), "", nil, nil)
	o.start()
	s.deliver("signed", question(domain, "cut"))
	d := o.tells("cut closed")[0].Decision
	if d.Kind != action.MailSend || d.Outcome != action.Unknown {
		t.Fatalf("it was closed by %+v", d)
	}
	o.writ("status", 0, "outcome is unknown", d.ID)
	o.writ("retry "+d.ID, 1, "never made twice")

	o.stop()
	o.start()
	s.deliver("signed", question(domain, "cut"))
	s.deliver("signed", question(domain, "whole"))
	o.tells("cut closed", "cut closed mail.duplicate", "whole sent")
	s.replies("cut", "whole")
}

// cutter relays submissions to Dovecot. It hangs up on its first client just before it passes on the final dot.
func (s *servers) cutter() (address string) {
	l, err := tls.Listen("tcp", "127.0.0.1:0", mailtest.TLS())
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, l.Close()) })
	relay := func(client net.Conn, cut bool) {
		defer client.Close()
		server, err := tls.Dial("tcp", s.address("submissions"), &tls.Config{RootCAs: mailtest.Roots()})
		if err != nil {
			return // the assistant reports it
		}
		defer server.Close()
		go func() {
			for lines := bufio.NewScanner(client); lines.Scan(); {
				if cut && lines.Text() == "." {
					_ = client.Close()
				}
				fmt.Fprint(server, lines.Text(), "\r\n")
			}
		}()
		_, _ = io.Copy(client, server) // it ends with the verdict that cannot be passed on, or with QUIT
	}
	go func() {
		for first := true; ; first = false {
			client, err := l.Accept()
			if err != nil {
				return
			}
			go relay(client, first)
		}
	}()
	return l.Addr().String()
}
