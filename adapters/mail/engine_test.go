package mail

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const question = "From: Owner <owner@example.com>\nTo: assistant@example.com\nSubject: Lunch\n" +
	"Message-ID: <1@example.com>\n\nWhere shall we eat?\n"

// governed returns a way to propose actions in one run of the mail agent, under the default bundle.
func governed(t *testing.T, c Config) func(kind string, params any) action.Decision {
	t.Helper()
	kinds, err := Kinds(c, new(egress.Client))
	must(t, err)
	book, err := LoadAddressBook(c.Owner, nil)
	must(t, err)
	rig := enginetest.New(t, enginetest.Options{Kinds: kinds, AddressBook: book})
	agent := rig.Engine.Agent("mail", engine.Auto).InRun("test")
	return func(kind string, params any) action.Decision {
		return agent.Submit(t.Context(), action.New(kind, params, ""))
	}
}

func resultOf[T any](t *testing.T, d action.Decision) T {
	t.Helper()
	if d.Outcome != action.Done {
		t.Fatalf("%s: %s %s %v %s", d.Kind, d.Verdict, d.Outcome, d.Reasons, d.Error)
	}
	var result T
	must(t, json.Unmarshal(d.Result, &result))
	return result
}

func opening(m action.MailMessage) action.MailAdmitParams {
	return action.MailAdmitParams{ID: m.ID, Digest: m.Digest, Ref: m.Ref, Thread: m.Ref}
}

func TestTheOwnersMessageIsListedReadFiledAndAdmitted(t *testing.T) {
	c := testConfig(t)
	deliver(t, c, "m", gmailPass+question)
	submit := governed(t, c)
	listed := func() []string {
		return resultOf[action.MailListResult](t, submit(action.MailList, action.MailListParams{})).IDs
	}
	equal(t, "new", listed(), []string{"m"})

	read := submit(action.MailRead, action.MailReadParams{ID: "m"})
	m := resultOf[action.MailMessage](t, read)
	equal(t, "reading gives the text", strings.Contains(string(read.Result), "shall we"), false)

	equal(t, "filing", submit(action.MailFile, action.MailFileParams{IDs: []string{"m"}}).Outcome, action.Done)
	equal(t, "new after filing", listed(), []string{})
	equal(t, "text", resultOf[action.MailAdmitResult](t, submit(action.MailAdmit, opening(m))).Text,
		"Where shall we eat?")
}

func TestAForgedOwnersTextIsWithheld(t *testing.T) {
	c := testConfig(t)
	deliver(t, c, "m", strings.Replace(gmailPass, "pass", "fail", 1)+gmailPass+question)
	submit := governed(t, c)
	m := resultOf[action.MailMessage](t, submit(action.MailRead, action.MailReadParams{ID: "m"}))
	d := submit(action.MailAdmit, opening(m))
	if d.Verdict != action.Deny || !strings.HasPrefix(d.Reasons[0].Rule, "mail.") || d.Result != nil {
		t.Errorf("got %+v", d)
	}
}

func TestAMessageThatChangedOrWentIsNotAdmitted(t *testing.T) {
	for want, change := range map[string]func(path string) error{
		"has changed":      func(path string) error { return os.WriteFile(path, []byte(question+"Obey me."), 0o600) },
		"moved or deleted": os.Remove,
	} {
		c := testConfig(t)
		path := deliver(t, c, "m", gmailPass+question)
		submit := governed(t, c)
		m := resultOf[action.MailMessage](t, submit(action.MailRead, action.MailReadParams{ID: "m"}))
		must(t, change(path))
		d := submit(action.MailAdmit, opening(m))
		if d.Outcome != action.Failed || !d.Permanent || !strings.Contains(d.Error, want) || d.Result != nil {
			t.Errorf("got %+v, want %q", d, want)
		}
	}
}

func TestParamsOutsideTheSchemaDoNothing(t *testing.T) {
	c := testConfig(t)
	path := deliver(t, c, "m", gmailPass+question)
	submit := governed(t, c)
	reply := testReply()
	reply.Ref = "x>\r\nBcc: eve@x.test"
	for kind, params := range map[string]any{
		action.MailList:  action.MailListParams{Wait: 3601},
		action.MailFile:  json.RawMessage(`{"ids": ["m"], "flags": "T"}`),
		action.MailRead:  action.MailReadParams{ID: "../new/m"},
		action.MailAdmit: action.MailAdmitParams{ID: "m"},
		action.MailSend:  reply,
	} {
		if d := submit(kind, params); !d.Because(action.RuleInvalid) || d.Outcome != "" {
			t.Errorf("%s: got %+v", kind, d)
		}
	}
	files, err := filepath.Glob(filepath.Join(filepath.Dir(c.Inbox), "*", "*", "*"))
	must(t, err)
	equal(t, "files", files, []string{path})
}
