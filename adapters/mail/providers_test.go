package mail

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

func TestAPersonsMailThroughAnExchangeListIsAdmitted(t *testing.T) {
	c := testConfig(t)
	submit := governed(t, c)
	for i, tt := range []struct {
		header   string
		admitted bool
	}{
		{"X-Auto-Response-Suppress: DR, OOF, AutoReply", true},
		{"X-Auto-Response-Suppress: All", true},
		{"X-Auto-Response-Suppress: All\nX-MS-Exchange-Inbox-Rules-Loop: owner@example.com", false},
	} {
		id := fmt.Sprint("m", i)
		deliver(t, c, id, gmailPass+tt.header+"\n"+strings.Replace(question, "<1@", "<"+id+"@", 1))
		m := resultOf[action.MailMessage](t, submit(action.MailRead, action.MailReadParams{ID: id}))
		d := submit(action.MailAdmit, opening(m))
		equal(t, tt.header, []bool{d.Result != nil, d.Because("mail.automatic")}, []bool{tt.admitted, !tt.admitted})
	}
}

func TestTheCharsetNamesThatMailProgramsWriteAreRead(t *testing.T) {
	for _, tt := range []struct{ charset, encoded, want string }{
		{"unknown-8bit", "Lunch", "Lunch"},
		{"UNKNOWN-8BIT", "Gr=C3=BC=C3=9Fe", "Grüße"},
		{"x-unknown", "Lunch", "Lunch"},
		{"cp949", "=C7=D1=8Cc", "한똠"},
		{"CP932", "=93=FA=96{", "日本"},
		{"cp936", "=D6=D0", "中"},
		{"cp950", "=A4=A4", "中"},
		{"cp874", "=A1", "ก"},
		{"latin-1", "caf=E9", "café"},
	} {
		m, text := observe(fmt.Appendf(nil, "Subject: =?%s?q?%s?=\nContent-Type: text/plain; charset=%[1]s\n"+
			"Content-Transfer-Encoding: quoted-printable\n\n%[2]s", tt.charset, tt.encoded), assistant, gmail)
		equal(t, tt.charset, []string{m.Problem, m.Subject, text}, []string{"", tt.want, tt.want})
	}
}

func TestAnAnswerToAReplyWhoseMessageIDWasRewrittenFindsItsThread(t *testing.T) {
	const rewritten = "<AM9P1MB0001@AM9P1MB0001.EURP1.PROD.OUTLOOK.COM>"
	server, c := mailtest.New(t, mailtest.Script{}), testConfig(t)
	c.Inbox, c.Password = server.IMAPS, mailtest.Password
	kinds, err := Kinds(c, &egress.Client{RootCAs: mailtest.Roots()})
	must(t, err)
	settings := fmt.Sprintf("agents: {mail: {origins: [%q]}}", server.IMAPS)
	agent := enginetest.New(t, enginetest.Options{Kinds: kinds, Settings: settings}).Engine.Agent("mail", engine.Auto)
	inbox := agent.InRun("inbox")
	parentsOf := func(threading string) []string {
		t.Helper()
		server.Deliver("From: owner@example.com\n"+threading+"\n\nmute\n", time.Now())
		list := inbox.Submit(t.Context(), action.New(action.MailList, action.MailListParams{Latest: 1}, ""))
		read := action.MailReadParams{ID: resultOf[action.MailListResult](t, list).IDs[0]}
		return resultOf[action.MailMessage](t, agent.Submit(t.Context(), action.New(action.MailRead, read, ""))).Parents
	}
	equal(t, "with no sent folder", parentsOf("in-reply-to: "+rewritten), []string{refOf(rewritten)})

	answered := refOf("<1@example.com>")
	server.File("Sent", "Message-ID: "+rewritten+"\nX-Microsoft-Original-Message-ID: "+replyID(answered, assistant)+
		"\nIn-Reply-To: <1@example.com>\n\nAt noon.\n", time.Now())
	for _, threading := range []string{
		"In-Reply-To: " + rewritten, "References: " + rewritten, "References: <1@example.com> " + rewritten,
	} {
		equal(t, threading, parentsOf(threading), []string{refOf(rewritten), answered})
	}
}
