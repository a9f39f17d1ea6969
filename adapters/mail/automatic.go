package mail

import (
	"net/textproto"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/mail/internal/body"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

var unattendedSender = lazyregexp.New(
	`^(mailer-daemon|postmaster|(no|do[-_.]?not)[-_.]?reply)([-+_.].*)?@|[-+_.]no-?reply@`)

// automaticSigns names each sign that no person wrote the message. The names are fixed: none holds the sender's text.
func automaticSigns(
	header textproto.MIMEHeader, content body.Body, from []action.MailAddress, self action.MailAddress,
) []string {
	signs := []string{}
	note := func(sign string, seen bool) {
		if seen {
			signs = append(signs, sign)
		}
	}
	// A value is tested as its tokens in lower case, without comments.
	test := func(name string, sign func(tokens []string) bool) bool {
		return slices.ContainsFunc(header.Values(name), func(value string) bool {
			tokens, _ := tokenize(lower(value), "<>,;")
			return sign(tokens)
		})
	}
	has := func(name string, words ...string) bool {
		return test(name, func(tokens []string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(tokens, word) })
		})
	}

	note("Auto-Submitted", test("Auto-Submitted", func(t []string) bool { return len(t) == 0 || t[0] != "no" }))
	note("Return-Path: <>", test("Return-Path", func(t []string) bool { return strings.Join(t, "") == "<>" }))
	for _, name := range []string{"X-Failed-Recipients", "List-Id", "List-Post", "List-Unsubscribe", "X-Autoreply"} {
		note(name, len(header.Values(name)) > 0)
	}
	note("Precedence", has("Precedence", "bulk", "list", "junk", "auto_reply"))
	// This header only asks for no automatic replies. Exchange also adds it to a person's mail to a distribution list.
	note("X-Auto-Response-Suppress", has("X-Auto-Response-Suppress", "all", "oof", "autoreply") && byMailboxRule(header))
	note("X-Apple-Action", has("X-Apple-Action", "vacation"))
	note("multipart/report", content.Report)
	note("calendar invitation", content.Invitation)
	note("unattended sender", slices.ContainsFunc(from, func(a action.MailAddress) bool {
		return unattendedSender.MatchString(a.Party)
	}))
	note("from the assistant", slices.ContainsFunc(from, func(a action.MailAddress) bool {
		return a.Party == self.Party
	}))
	note("an assistant's Message-ID", replyIDForm.MatchString(ownID(header)))
	return signs
}

var outOfOffice = lazyregexp.New(`(?i)^(automatic reply|auto[- ]?reply|out of office( autoreply)?):`)

// byMailboxRule reports whether a message has what Exchange puts on the replies of a mailbox's rules. Its older
// versions send those without Auto-Submitted.
func byMailboxRule(header textproto.MIMEHeader) bool {
	return header.Get("X-MS-Exchange-Inbox-Rules-Loop") != "" ||
		header.Get("X-MS-Exchange-Generated-Message-Source") != "" || outOfOffice.MatchString(subject(header))
}
