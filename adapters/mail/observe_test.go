package mail

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine/action"
)

func seen(header string) action.MailMessage {
	m, _ := observe([]byte(header+"\n\nprivate text\n"), assistant, gmail)
	return m
}

func parties(addresses []action.MailAddress) string {
	var list []string
	for _, a := range addresses {
		list = append(list, a.Party)
	}
	return strings.Join(list, " ")
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestSendersAreAddressesAndNeverNames(t *testing.T) {
	for header, want := range map[string]string{
		`From: "owner@example.com" <eve@x.test>`:                 "eve@x.test",
		`From: =?utf-8?q?=3Cowner=40example.com=3E?= <e@x.test>`: "e@x.test",
		`From: (<owner@example.com> \) ) eve(a)@(b)x.test (c)`:   "eve@x.test",
		"From: J\xf6 Q. Public <Jo@X.test>":                      "jo@x.test",
		"From: jo@x.test <jo@x.test>":                            "jo@x.test",
		"From: a@x.test, b@x.test":                               "a@x.test b@x.test",
		"From: a@x.test\nFROM : b@x.test":                        "a@x.test b@x.test",
		"\uFEFFFrom: a@x.test\nX odd/(name): 1":                  "a@x.test",
		"Sender: a@x.test\nReply-To: a@x.test":                   "",
	} {
		m := seen(header)
		equal(t, header, []string{parties(m.From), m.Problem}, []string{want, ""})
	}
}

func TestADoubtfulFromNamesNobody(t *testing.T) {
	for _, from := range []string{
		"eve@x.test <owner@example.com>", "<owner@example.com> <eve@x.test>", "eve@x.test: owner@example.com;",
		"own(x)er@example.com", "owner@example.com@x.test", "owner@example.com, eve", "<owner@example.com",
		"owner@example.com (", `"owner@example.com`, "<@x.test:owner@example.com>", "<>", numbered("a%d@x.test,", 101),
	} {
		if m := seen("From: " + from); m.Problem == "" || len(m.From) != 0 {
			t.Errorf("%.60s: from %v, problem %q", from, m.From, m.Problem)
		}
	}
}

func TestRecipients(t *testing.T) {
	m := seen("To: Team (all): A@x.test, \"B, b\" <b@x.test>;, \"Undisclosed\" <>\n" +
		"Cc: Nobody:;, a@X.test, Assistant@example.com, Doe, Jo <jö@bücher.test>\nBcc: c@x.test")
	equal(t, "recipients", parties(m.Recipients), "a@x.test b@x.test jö@xn--bcher-kva.test")
	equal(t, "as written", m.Recipients[0].Address, "A@x.test")
	equal(t, "addressed", m.Addressed, true)
	blind := seen("To: \"assistant@example.com\" <a@x.test>\nBcc: assistant@example.com")
	equal(t, "a blind copy", blind.Addressed, false)
	equal(t, "100 recipients", seen("To: "+numbered("a%d@x.test,", 100)).Problem, "")
}

func TestRepeatedHeaders(t *testing.T) {
	once := "From: a@x.test\nTo: a@x.test\nCc:\nSubject: a\nMessage-Id: <a@x>\nIn-Reply-To:\nReferences:\nReceived: a"
	equal(t, "once", seen(once).Repeated, []string{})
	equal(t, "twice", seen(once+"\n"+strings.ToUpper(once)).Repeated, singleHeaders)
}

func TestProblems(t *testing.T) {
	for header, want := range map[string]string{
		"private text":                         "well-formed mail header",
		"X: " + strings.Repeat("x", maxHeader): "larger than 512 KiB",
		"To: " + numbered("a%d@x.test,", 101):  "more than 100 recipients",
		`Cc: "a@x.test`:                        "Cc header has an unbalanced",
		"Content-Type: multipart/mixed":        "MIME parts",
	} {
		m, text := observe([]byte(header+"\n\nprivate text"), assistant, gmail)
		if !strings.Contains(m.Problem, want) || strings.Contains(m.Problem+text, "private") {
			t.Errorf("%.40s: problem %q and text %q, want %q", header, m.Problem, text, want)
		}
	}
}

func TestOnlyGmailsTopHeaderVouches(t *testing.T) {
	const name, gmail = "Authentication-Results: ", "Authentication-Results: mx.google.com; "
	const pass = "dmarc=pass header.from=example.com"
	for header, want := range map[string]string{
		gmail + "\n dkim=pass header.i=@Mail.Example.com header.b=a/b=;\n spf=pass (a; b) smtp.mailfrom=x.test;\n" +
			" DMARC=Pass (p=NONE (nested)) header.from=Example.COM;": "[example.com] [mail.example.com]",
		gmail + `dkim=pass header.i=@x.test header.d="bücher.test"`:         "[] [xn--bcher-kva.test]",
		gmail + `dkim=pass header.i="a@example.com"@x.test`:                 "[] [x.test]",
		name + "MX.Google.com 1; " + pass:                                   "[example.com] []",
		gmail + "dmarc=fail header.from=example.com\n" + gmail + pass:       "[] []",
		name + "x.test; none\n" + gmail + pass:                              "[] []",
		name + "mx.google.com.x.test; " + pass:                              "[] []",
		name + "(mx.google.com) x.test; " + pass:                            "[] []",
		name + pass:                                                         "[] []",
		"ARC-" + gmail + pass:                                               "[] []",
		gmail + "spf=pass (; " + pass + ";) smtp.mailfrom=example.com":      "[] []",
		gmail + `spf=pass smtp.mailfrom="\"; ` + pass + `;"@x.test`:         "[] []",
		gmail + "spf=none (a); " + pass + "; b)":                            "[] []",
		gmail + "spf=none " + pass:                                          "[] []",
		gmail + "dmarc=bestguesspass header.from=example.com; dkim=pass":    "[] []",
		gmail + "dmarc=pass header.from=x.test header.from=example.com":     "[] []",
		gmail + numbered("dkim=pass header.d=a%d.test;", maxResults) + pass: "[] []",
	} {
		auth := seen(header).Auth
		equal(t, header, fmt.Sprint(auth.DMARC, auth.DKIM), want)
		equal(t, header+" has a note", auth.Note != "", true)
	}
}

func TestAutomaticSigns(t *testing.T) {
	for header, want := range map[string]string{
		"Auto-Submitted: No (a person); x=y":                        "",
		"Precedence: first-class\nReturn-Path: <a@x.test>":          "",
		"X-Auto-Response-Suppress: DR, NDR\nFrom: arnoreply@x.test": "",
		"Auto-Submitted: no\nAuto-Submitted: auto-replied; x=y":     "Auto-Submitted",
		"Return-Path: < >":                                              "Return-Path: <>",
		"X-Failed-Recipients: a@x.test":                                 "X-Failed-Recipients",
		"List-ID: <a.x.test>\nList-Post: NO\nList-Unsubscribe:":         "List-Id, List-Post, List-Unsubscribe",
		"X-Autoreply: yes":                                              "X-Autoreply",
		"Precedence: Bulk":                                              "Precedence",
		"X-Auto-Response-Suppress: All\nSubject: Automatic reply: Hi":   "X-Auto-Response-Suppress",
		"X-Apple-Action: VACATION":                                      "X-Apple-Action",
		"Content-Type: multipart/report":                                "multipart/report",
		"Content-Type: text/calendar; method=REQUEST":                   "calendar invitation",
		"From: MAILER-DAEMON@x.test":                                    "unattended sender",
		"From: postmaster@x.test":                                       "unattended sender",
		"From: no-reply+1@x.test":                                       "unattended sender",
		"From: Assistant@example.com":                                   "from the assistant",
		"Message-ID: " + replyID(refOf("<question@x.test>"), assistant): "an assistant's Message-ID",
	} {
		equal(t, header, strings.Join(seen(header).Automatic, ", "), want)
	}
}

func TestRefsStandForMessageIDs(t *testing.T) {
	want := digest([]byte("<A@x>"))[:32]
	for _, header := range []string{"Message-ID: <A@x>", "Message-Id:\n (<b@x>) <A@x>", "Message-ID: A@x"} {
		equal(t, header, seen(header).Ref, want)
	}
	m := seen("Subject: no ID")
	equal(t, "without one", []string{m.Ref, m.Reply.InReplyTo}, []string{m.Digest[:32], ""})
}

func TestParentsAreNearestFirst(t *testing.T) {
	ours := replyID(refOf("<2@x>"), assistant)
	theirs := replyID(refOf("<3@x>"), action.MailAddress{Party: "other@example.com"})
	m := seen("Message-ID: <me@x>\nIn-Reply-To: " + ours + "\nReferences: <1@x>,<2@x><me@x> " + theirs)
	equal(t, "parents", m.Parents, []string{refOf("<2@x>"), refOf(theirs), refOf("<1@x>")})
}

func TestReplyReferences(t *testing.T) {
	for header, want := range map[string]string{
		"X: none":                  "<me@x>",
		"In-Reply-To: <1@x>":       "<1@x> <me@x>",
		"In-Reply-To: <1@x> <2@x>": "<me@x>",
		"In-Reply-To: <2@x>\nReferences: <1@x> <é>": "<1@x> <me@x>",
	} {
		equal(t, header, strings.Join(seen("Message-ID: <me@x>\n"+header).Reply.References, " "), want)
	}
	m := seen("Message-ID: <me@x>\nReferences: " + numbered("<%d@x>", 100))
	equal(t, "counts", []int{len(m.Parents), len(m.Reply.References)}, []int{20, 20})
	equal(t, "ends", append(m.Reply.References[:2:2], m.Reply.References[19]), []string{"<0@x>", "<82@x>", "<me@x>"})
}

func TestReplySubject(t *testing.T) {
	for subject, want := range map[string]string{
		"":                                  "Re:",
		"RE: re:Re : Regards":               "Re: Regards",
		"=?iso-8859-1?Q?=8050?=":            "Re: €50",
		"=?iso-8859-2?q?=B3=F3d=BC?=":       "Re: łódź",
		"=?utf-8?q?a=0D=0ABcc:_b=00?= \xff": "Re: a Bcc: b \uFFFD",
		"=?martian?q?a?=":                   "Re: = ?martian?q?a?=",
		strings.Repeat("é", 1000):           "Re: " + strings.Repeat("é", maxSubject),
	} {
		equal(t, subject, seen("Subject: "+subject).Reply.Subject, want)
	}
}

func FuzzFactsAreSmallAndCanBeAnswered(f *testing.F) {
	f.Add("")
	f.Add(gmailPass +
		"From: A (b) <a@x.test>\nTo: G: \"b\" <b@x.test>;\nSubject: =?utf-8?q?a?=\nMessage-ID: <a@x>\n\nhi")
	f.Add("References: <a@x>\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<p>a\n--b--")
	f.Fuzz(func(t *testing.T, data string) {
		m, text := observe([]byte(data), assistant, gmail)
		fact, err := json.Marshal(m)
		must(t, err)
		if len(fact) > 1<<20 || strings.Contains(string(fact), `":null`) && !strings.Contains(data, "null") {
			t.Errorf("the fact is %.2000s", fact)
		}
		if !utf8.ValidString(text) || strings.Contains(text, "\r") || len(m.Ref) != 32 {
			t.Errorf("the text is %q and the ref %q", text, m.Ref)
		}
		reply := action.MailSendParams{Ref: m.Ref, Headers: m.Reply}
		for _, a := range append(m.From, m.Recipients...) {
			reply.To = append(reply.To, a.Address)
		}
		_, err = describe(t, action.MailSend, reply)
		must(t, err)
		_, err = compose(reply, assistant, m.Arrived)
		must(t, err)
	})
}
