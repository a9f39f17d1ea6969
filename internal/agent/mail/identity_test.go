package mail_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/writ-engine/writ/engine/action"
)

func TestANewMessageUnderAnOldFileNameIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening())
	s.run("open sent")
	must(t, os.Remove(s.path("inbox", "cur", "open:2,")))
	s.deliverFile("open", letter{id: "other"}.String(), 0)
	es, err := s.once()
	must(t, err)
	contains(t, "what the operator was told", es.String(), " sent")
	equal(t, "the answered message", s.lastReply().Get("In-Reply-To"), messageID("other"))
	s.did(2, 2, 2)
}

func TestAFileNameIsReusedOnlyByOtherBytes(t *testing.T) {
	t.Parallel()
	s, _ := held(t)
	must(t, os.Rename(s.path("inbox", "cur", "open:2,"), s.path("inbox", "new", "open")))
	s.run("open held autonomy.approve")
	equal(t, "the filed mail", s.files("inbox", "cur"), []string{"open:2,"})
	s.did(1, 1, 0)

	must(t, os.Rename(s.path("inbox", "cur", "open:2,"), s.path("inbox", "cur", "open:2,S")))
	s.deliverFile("open", letter{id: "other"}.String(), 0)
	_, err := s.once()
	must(t, err)
	equal(t, "holds that wait", len(s.summary().Waiting), 2)
}

func TestAStrangerWhoIsReadInAnotherRunDoesNotShutTheInbox(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(letter{id: "standing", from: stranger, cc: []string{owner}})
	read := s.assistant.Agent.Submit(t.Context(), action.New(action.MailRead, action.MailReadParams{ID: "standing"}, ""))
	equal(t, "the outcome", read.Outcome, action.Done)
	s.run("standing closed contacts.unknown_sender mail.not_invited")
	s.deliver(opening())
	s.run("open sent")
}

func TestAnAdmissionThatWasCutOffKeepsItsThreadWhenItsParentArrives(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	db, err := sql.Open("sqlite3", s.path("state", "writ.db"))
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TRIGGER cut BEFORE INSERT ON state WHEN new.key LIKE 'thread/%'
		BEGIN SELECT raise(FAIL, 'cut'); END`)
	must(t, err)
	s.deliver(letter{id: "second", re: messageID("open")})
	s.runBroken("cut")
	_, err = db.ExecContext(t.Context(), `DROP TRIGGER cut`)
	must(t, err)

	s.deliver(opening())
	s.run("open sent", "second sent")
	s.charged(2)
}

func TestAReplyWhoseKeyIsReservedIsNeverDraftedAnew(t *testing.T) {
	t.Parallel()
	s, id := held(t)
	must(t, s.ledger.Approve(t.Context(), id, operator))
	must(t, os.WriteFile(s.path("outbox"), nil, 0o600))
	s.runBroken("mail.outbox", "open deferred mail.send failed")
	must(t, os.Remove(s.path("outbox")))
	must(t, s.ledger.TakeBack(t.Context(), id, operator))
	s.run("open closed autonomy.rejected")
	must(t, s.retry("open"))
	s.run("open closed autonomy.rejected")
	s.did(1, 1, 0)
}
