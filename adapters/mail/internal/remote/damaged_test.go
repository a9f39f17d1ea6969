package remote

import (
	"testing"

	"github.com/emersion/go-imap/v2"

	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

func TestAMessageOnWhichTheServerHangsUpHoldsUpNoOther(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.damaged = []imap.UID{1, 4}
	r.deliver("damaged", "old")
	r.list(0)
	r.deliver("a", "damaged", "b")
	ids, d := r.try(0)
	ended(t, d, "done", "")
	equal(t, "the number listed", len(ids), 3)

	r.restart()
	for i, subject := range map[int]string{0: "a", 2: "b"} {
		m, d := r.read(ids[i], 1000)
		ended(t, d, "done", "")
		equal(t, "the message", string(m.Data), "Subject: "+subject+"\r\n\r\nHello.\r\n")
	}
	_, d = r.read(ids[1], 1000)
	ended(t, d, "failed", "may be damaged")
	r.deliver("c")
	r.list(0, "c")
}

func TestAServerThatHangsUpOnEveryMessageIsNotSignedInToForEach(t *testing.T) {
	r := newRig(t, mailtest.Script{}).reader()
	r.damaged = []imap.UID{1, 2, 3, 4, 5}
	r.list(0)
	r.restart()
	r.deliver("a", "b", "c", "d", "e")
	ids, d := r.try(0)
	ended(t, d, "failed", "connection broke")
	equal(t, "the number listed", len(ids), 0)
	equal(t, "sign-ins", len(r.Logins()), 1+maxHangUps)
}
