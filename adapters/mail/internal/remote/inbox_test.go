package remote

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

// A reader keeps its cursor as an agent does.
type reader struct {
	*rig
	inbox  *Inbox
	cursor action.MailCursor
	limit  int
	more   bool
}

func (r *rig) reader() *reader {
	return &reader{rig: r, inbox: NewInbox(r.server(r.IMAPS), r.recheck), limit: 1000}
}

// restart forgets all but the cursor.
func (r *reader) restart() { r.inbox = r.rig.reader().inbox }

func (r *reader) try(wait int) (ids []string, d action.Decision) {
	d = r.under(func(ctx context.Context, p engine.Permit) error {
		list, err := r.inbox.List(ctx, p, action.MailListParams{Wait: wait, Cursor: r.cursor}, r.limit)
		if err == nil {
			ids, r.cursor, r.more = list.IDs, list.Cursor, list.More
		}
		return err
	})
	return ids, d
}

// list checks which subjects are listed, and returns their ids.
func (r *reader) list(wait int, subjects ...string) []string {
	r.t.Helper()
	ids, d := r.try(wait)
	ended(r.t, d, "done", "")
	var got []string
	for _, id := range ids {
		m, d := r.read(id, 1000)
		ended(r.t, d, "done", "")
		got = append(got, strings.Fields(string(m.Data))[1])
	}
	equal(r.t, "the listed messages", got, subjects)
	return ids
}

func (r *reader) read(id string, limit int64) (m Message, d action.Decision) {
	d = r.under(func(ctx context.Context, p engine.Permit) (err error) {
		m, err = r.inbox.Read(ctx, p, id, limit)
		return err
	})
	return m, d
}

// whenIdling acts once the client waits for mail.
func (r *rig) whenIdling(act func()) {
	go func() {
		for r.idling.Load() == 0 && r.t.Context().Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		act()
	}()
}

func (r *rig) deliver(subjects ...string) {
	for _, subject := range subjects {
		r.Deliver(letter(subject), time.Now())
	}
}

func letter(subject string) string { return "Subject: " + subject + "\n\nHello.\n" }

func TestAFirstStartListsNoOldMail(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.deliver("old")
	r.list(0)
	r.list(0) // a search from past the end names the newest message
	r.deliver("a", "b")
	r.list(0, "a", "b")
	r.restart()
	r.list(0)
	equal(t, "sign-ins", len(r.Logins()), 2)
	for _, m := range r.Folder("INBOX") {
		equal(t, "the flags after reading", len(m.Flags), 0)
	}
}

func TestTheDatesOfOldMailHideNoNewMail(t *testing.T) {
	for _, ahead := range []time.Duration{-400 * 24 * time.Hour, 55 * time.Second, 400 * 24 * time.Hour} {
		t.Run(ahead.String(), func(t *testing.T) {
			r := newRig(t, mailtest.Script{}).reader()
			r.Deliver(letter("old"), time.Now().Add(ahead))
			r.list(0)
			r.deliver("new")
			r.list(0, "new")
			r.Renumber()
			r.list(0, "new")
		})
	}
}

func TestMailMovedInFromSpamIsListedUnlessItIsOlderThanTheFirstStart(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.Deliver(letter("earlier"), time.Now().Add(-3*time.Hour))
	r.Deliver(letter("later"), time.Now().Add(-time.Hour))
	r.Move("INBOX", "spam")
	r.Deliver(letter("old"), time.Now().Add(-2*time.Hour))
	r.list(0)
	r.deliver("new")
	r.list(0, "new")
	r.Move("spam", "INBOX")
	r.list(0, "later")
}

func TestAMailboxRestoredFromABackupIsListedAgain(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.deliver("old")
	r.list(0)
	r.cursor.UID += 5 // messages that the backup lacks
	r.deliver("new")
	r.list(0, "new")
	r.list(0)
}

func TestACursorOfAnotherMailboxCountsForNothing(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.deliver("old")
	r.cursor = action.MailCursor{Mailbox: "another", Validity: 1}
	r.list(0)
	r.deliver("new")
	r.list(0, "new")
}

func TestALongListComesInParts(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.limit = 2
	r.deliver("a", "b", "c")
	r.list(0, "a", "b")
	equal(t, "more", r.more, true)
	r.list(0, "c")
	equal(t, "more", r.more, false)
}

func TestNewMailEndsTheWait(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.recheck = time.Hour // so only a push can end it
	r.restart()
	r.list(0)
	r.whenIdling(func() { r.deliver("pushed") })
	r.list(3600, "pushed")
}

func TestAStopEndsTheWait(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.whenIdling(func() {
		if err := r.engine.Ledger.Stop(t.Context(), ledger.Act{By: "test"}); err != nil {
			t.Error(err)
		}
	})
	_, d := r.try(3600)
	ended(t, d, "failed", "stopped all agents")
	equal(t, "sign-ins", len(r.Logins()), 1)
}

func TestMailThatComesWhileTheConnectionIsDeadIsNotLost(t *testing.T) {
	for name, kill := range map[string]func(*rig){
		"closed": (*rig).Drop, "silent": func(r *rig) { r.silenceAfter(0) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mailtest.Script{}).reader()
			r.list(0)
			r.inbox.recheck, r.inbox.maxSilence = 200*time.Millisecond, 3*time.Second
			r.whenIdling(func() { kill(r.rig); r.deliver("meanwhile") })
			r.list(3600, "meanwhile")
			equal(t, "sign-ins", len(r.Logins()), 2)
			r.list(0)
		})
	}
}

func TestAFetchThatHangsHalfwayIsMadeAgainWhole(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.Deliver(letter("long")+strings.Repeat("More.\n", 50_000), time.Now())
	ids, _ := r.try(0)
	r.inbox.maxSilence = 3 * time.Second
	r.silenceAfter(100_000)
	m, d := r.read(ids[0], 1_000_000)
	ended(t, d, "done", "")
	equal(t, "the lines that came", strings.Count(string(m.Data), "More.\r\n"), 50_000)
	equal(t, "sign-ins", len(r.Logins()), 2)
}

func TestARenumberedMessageKeepsItsID(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.Deliver(letter("older"), time.Now().Add(-time.Hour))
	r.deliver("old")
	r.list(0)
	r.Move("INBOX", "archive") // so that each message gets another UID
	r.deliver("seen")
	seen := r.list(0, "seen")
	r.Move("archive", "INBOX")
	r.deliver("unseen")
	r.Renumber()

	equal(t, "the id", r.list(0, "seen", "unseen")[0], seen[0])
	r.list(0)
}

func TestAMessageIsFoundAfterARestartAndARenumbering(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.deliver("a")
	r.Move("INBOX", "archive")
	r.Move("archive", "INBOX")
	r.deliver("b")
	ids := r.list(0, "a", "b")
	for _, restart := range []func(){func() {}, r.restart} {
		r.Renumber() // b now has the UID that a had
		restart()
		m, d := r.read(ids[0], 1000)
		ended(t, d, "done", "")
		equal(t, "the message", string(m.Data), "Subject: a\r\n\r\nHello.\r\n")
	}
}

func TestAMessageThatAPersonMovedIsGoneUntilItIsBack(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.deliver("a")
	ids := r.list(0, "a")
	r.Move("INBOX", "archive")
	_, d := r.read(ids[0], 1000)
	ended(t, d, "failed for good", "moved or deleted")
	r.Move("archive", "INBOX")
	equal(t, "its id", r.list(0, "a"), ids)
}

func TestAMessageOverTheLimitIsNotFetched(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	arrived := time.Now().Truncate(time.Second).UTC()
	r.Deliver(letter("a"), arrived)
	m, d := r.read(r.list(0, "a")[0], 21)
	ended(t, d, "done", "")
	equal(t, "the message", m, Message{Arrived: arrived, Size: 22})
}

func TestAKeptConnectionServesOnlyAPermitThatReachesIt(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	r.deliver("a")
	r.effect.Origins = nil
	ids, d := r.try(0)
	ended(t, d, "failed for good", "no permit to reach")
	equal(t, "the list and the sign-ins", fmt.Sprint(ids, len(r.Logins())), "[] 1")
}

func TestACopyIsFiledOnce(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.list(0)
	const copied = "Message-ID: <1@example.com>\r\n\r\nHello.\r\n"
	for range 2 {
		ended(t, r.under(func(ctx context.Context, p engine.Permit) error {
			folder, err := r.inbox.SentFolder(ctx, p)
			if err != nil {
				return err
			}
			return r.inbox.FileCopy(ctx, p, folder, "<1@example.com>", []byte(copied))
		}), "done", "")
	}
	equal(t, "Sent", strings.ToLower(fmt.Sprint(r.Folder("Sent"))), strings.ToLower("[{"+copied+` [\Seen]}]`))
	r.deliver("a")
	r.list(0, "a")
}
