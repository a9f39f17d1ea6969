package mail_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestABotWithNoAutomaticHeadersIsLeftUnansweredForGood(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		pace     time.Duration
		answered int
		rule     string
	}{
		{time.Second, 5, "limits.mail_per_sender"},
		{13 * time.Hour, 9, "mail.owner_silent"}, // too slow for any window
	} {
		t.Run(fmt.Sprint("every ", c.pace), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{})
			bot := func(id string) {
				s.pass(c.pace)
				s.deliver(letter{id: id, from: ana, cc: []string{owner}, re: s.lastReply().Get("Message-ID")})
			}
			s.deliver(opening(ana))
			s.run("open sent")
			for i := range c.answered {
				bot(fmt.Sprint("m", i))
				s.run(fmt.Sprint("m", i, " sent"))
			}
			bot("last")
			s.run("last closed " + c.rule)
			s.pass(5 * 24 * time.Hour)
			s.start()
			s.run()
			s.did(c.answered+1, c.answered+1, c.answered+1)

			// A bot that tries again by itself gets what is left of the nine, and then nothing.
			for i := range 6 {
				s.pass(3 * 24 * time.Hour)
				bot(fmt.Sprint("nudge", i))
				if c.answered+i < 9 {
					s.run(fmt.Sprint("nudge", i, " sent"))
				} else {
					s.run(fmt.Sprint("nudge", i, " closed mail.owner_silent"))
				}
			}
			s.did(10, 10, 10)

			s.deliver(followUp("owner", owner, ana))
			s.run("owner sent")
			bot("again")
			s.run("again sent")
		})
	}
}

// A post office carries each new reply of two assistants to the other one.
type postOffice struct {
	sites   [2]*site
	carried [2]int
	rewrite func(string) string
}

// exchange runs both assistants, and reports what became of their mail.
func (p *postOffice) exchange() (told string) {
	for i, s := range p.sites {
		es, err := s.once()
		must(s.t, err)
		told += es.String()
		for _, name := range s.files("outbox", "new")[p.carried[i]:] {
			data, err := os.ReadFile(s.path("outbox", "new", name))
			must(s.t, err)
			const signed = "Authentication-Results: mx.google.com; dmarc=pass header.from=example.com\r\n"
			p.sites[1-i].deliverFile(name, signed+p.rewrite(string(data)), 0)
			p.carried[i]++
		}
	}
	return told
}

func (p *postOffice) pass(d time.Duration) {
	for _, s := range p.sites {
		s.pass(d)
	}
}

func TestTwoAssistantsFallSilentAndStaySo(t *testing.T) {
	t.Parallel()
	automatic := regexp.MustCompile(`(?m)^(Auto-Submitted|X-Auto-Response-Suppress): .*\n`)
	for _, c := range []struct {
		name    string
		rewrite func(string) string
		rule    string
		replies [2]int
	}{
		{"as they write", strings.Clone, "mail.automatic", [2]int{1, 1}},
		{"through a relay that drops every automatic sign", func(m string) string {
			return strings.ReplaceAll(automatic.ReplaceAllString(m, ""), ".writ-", ".relay-")
		}, "mail.owner_silent", [2]int{10, 9}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			const other, settings = "other@example.com", "contacts: {introductions: true}"
			p := postOffice{rewrite: c.rewrite, sites: [2]*site{
				newSite(t, options{settings: settings}), newSite(t, options{settings: settings, address: other}),
			}}
			for _, s := range p.sites {
				s.deliver(opening(other))
			}
			var told string
			for range 12 {
				told += p.exchange()
				p.pass(5 * time.Hour)
			}
			contains(t, "the events", told, "closed "+c.rule)
			p.pass(5 * 24 * time.Hour)
			equal(t, "the events days later", p.exchange(), "")
			for i, s := range p.sites {
				s.did(c.replies[i], c.replies[i], c.replies[i])
			}
		})
	}
}
