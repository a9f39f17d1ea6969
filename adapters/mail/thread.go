package mail

import (
	"mime"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-message/charset"

	"github.com/writ-engine/writ/adapters/mail/internal/body"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	refLength  = 32  // hex digits
	maxThread  = 20  // parents of a message, and references of a reply
	maxSubject = 400 // characters
)

var (
	messageIDForm = lazyregexp.New(`^<[!-;=?-~]{1,510}>$`)
	replyIDForm   = lazyregexp.New(`^<([0-9a-f]{32})\.writ-[0-9a-f]+@[^>]+>$`)
	replyPrefixes = lazyregexp.New(`^(?i:re ?: ?)+`)
)

// replyID is the Message-ID of the reply to a message. Since it holds that message's ref, an answer to the reply
// finds its thread with no record of what was sent. The hash keeps two assistants in one domain apart.
func replyID(ref string, self action.MailAddress) string {
	_, domain, _ := strings.Cut(self.Party, "@")
	return "<" + ref + ".writ-" + digest([]byte(self.Party))[:8] + "@" + domain + ">"
}

func refOf(id string) string { return digest([]byte(id))[:refLength] }

// parentRef is refOf, except that a reply of the assistant's stands for the message that it answered.
func parentRef(id string, self action.MailAddress) string {
	if match := replyIDForm.FindStringSubmatch(id); match != nil && id == replyID(match[1], self) {
		return match[1]
	}
	return refOf(id)
}

func observeThread(m *action.MailMessage, header textproto.MIMEHeader, self action.MailAddress) {
	inReplyTo, references := messageIDs(header.Get("In-Reply-To")), messageIDs(header.Get("References"))
	id := ownID(header)
	if id != "" {
		m.Ref = refOf(id)
	}
	for _, parent := range slices.Backward(slices.Concat(references, inReplyTo)) {
		if ref := parentRef(parent, self); ref != m.Ref && !slices.Contains(m.Parents, ref) {
			// The last place goes to the first message, which may be the only one of a muted thread that was admitted.
			m.Parents = append(m.Parents[:min(len(m.Parents), maxThread-1)], ref)
		}
	}

	if len(references) == 0 && len(inReplyTo) == 1 {
		references = inReplyTo
	}
	if id != "" {
		references = append(references, id)
	}
	if extra := len(references) - maxThread; extra > 0 {
		references = slices.Delete(references, 1, 1+extra) // the first names the thread
	}
	m.Subject = subject(header)
	m.Reply = action.MailThreading{Subject: replySubject(m.Subject), InReplyTo: id, References: references}
}

// ownID returns the Message-ID in its angle brackets, which some programs leave out, or "" if there is none.
func ownID(header textproto.MIMEHeader) string {
	value := header.Get("Message-ID")
	if ids := append(messageIDs(value), messageIDs("<"+value+">")...); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

// messageIDs returns the well-formed IDs in a header. Others are passed over, since a reply could not repeat them.
func messageIDs(value string) []string {
	ids := []string{}
	tokens, _ := tokenize(value, "<>")
	for i := 2; i < len(tokens); i++ {
		if id := tokens[i-2] + tokens[i-1] + tokens[i]; messageIDForm.MatchString(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// subject returns the subject on one line. One in an unknown charset stays as it was written.
func subject(header textproto.MIMEHeader) string {
	text := header.Get("Subject")
	if decoded, err := (&mime.WordDecoder{CharsetReader: charset.Reader}).DecodeHeader(text); err == nil {
		text = body.Windows1252(decoded)
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return r == ' ' || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
	})
	return cut(strings.Join(words, " "), maxSubject)
}

// replySubject breaks up what is left of encoded words, or the recipient would read a text that policy never saw.
func replySubject(subject string) string {
	subject = strings.ReplaceAll(replyPrefixes.ReplaceAllString(subject, ""), "=?", "= ?")
	return strings.TrimSpace("Re: " + cut(subject, maxSubject))
}
