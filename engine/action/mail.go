package action

import "time"

// The kinds of the mail adapter. Only [MailSend] writes.
const (
	MailList  = "mail.list"  // names the new messages
	MailFile  = "mail.file"  // takes a Maildir's messages off that list; they can still be read
	MailRead  = "mail.read"  // observes one message, without giving out its text
	MailAdmit = "mail.admit" // gives out the text of the message that this run read
	MailMute  = "mail.mute"  // mutes or unmutes a thread, as the message that this run read asks
	MailSend  = "mail.send"  // replies to the message that this run admitted
	MailCheck = "mail.check" // goes as far toward sending as it can without a message
)

// MailListParams are the params of [MailList].
type MailListParams struct {
	Wait int `json:"wait,omitempty"` // seconds to wait while there is no new message, at most 3600
	// Cursor is the one that the last list gave. On IMAP, a list without one names nothing and only sets a start.
	Cursor MailCursor `json:"cursor,omitzero"`
	// Latest asks for so many of the newest messages instead, new or not. It does not wait, and gives no cursor.
	Latest int `json:"latest,omitempty"`
}

// A MailCursor says how far an IMAP inbox was listed. A Maildir has none: its new/ is the list.
type MailCursor struct {
	Mailbox  string `json:"mailbox"`  // a digest of server and user; in another mailbox the cursor counts for nothing
	Validity uint32 `json:"validity"` // UIDVALIDITY
	UID      uint32 `json:"uid"`      // the last that was listed
	// What was there at the first start is never listed, even under a new UID: all that arrived before Since, and the
	// messages in Old, which arrived in that very second.
	Since time.Time `json:"since,omitzero"`
	Old   []string  `json:"old,omitempty"`
}

// MailListResult names up to 1,000 new messages, oldest first.
type MailListResult struct {
	IDs    []string   `json:"ids"`
	Cursor MailCursor `json:"cursor,omitzero"`
	More   bool       `json:"more,omitempty"` // the cursor has not reached the end of the inbox
}

// MailFileParams are the params of [MailFile], which has no result.
type MailFileParams struct {
	IDs []string `json:"ids"`
	// Earlier gives, for those of the IDs that were handled before, the digest of the message that had it. A message
	// with other bytes stays new, and is listed again under an id of its own.
	Earlier map[string]string `json:"earlier,omitempty"`
}

// MailReadParams are the params of [MailRead], whose result is a [MailMessage].
type MailReadParams struct {
	ID string `json:"id"`
}

// A MailAddress is an address as it was written, without its display name, and as it is compared.
type MailAddress struct {
	Address string `json:"address"`
	Party   string `json:"party"`
}

// A MailMessage is what the adapter observed of one message. Policy reads it as the run's fact "message", and the
// party in From, if there is exactly one, as the run's fact "sender".
type MailMessage struct {
	ID      string    `json:"id"`      // names this delivery in the inbox
	Digest  string    `json:"digest"`  // SHA-256 of its bytes, in hex
	Arrived time.Time `json:"arrived"` // by the mailbox, not by the Date header
	// Problem says why the message cannot be read. The fields below it may then be empty.
	Problem string `json:"problem"`

	// Ref is 32 hex digits that stand for the Message-ID, so they are the same for a message delivered twice.
	Ref string `json:"ref"`
	// Parents are the refs of the messages that it answers, nearest first: at most 19, and the thread's first. A
	// reply of the assistant's appears as the ref of the message that it answered.
	Parents []string `json:"parents"`

	From       []MailAddress `json:"from"`       // every address of every From header
	Recipients []MailAddress `json:"recipients"` // To and Cc, each party once, without the assistant
	Addressed  bool          `json:"addressed"`  // the assistant is in To or Cc
	Repeated   []string      `json:"repeated"`   // headers that may stand once and stand more often
	Automatic  []string      `json:"automatic"`  // each sign that no person wrote it
	Auth       MailAuth      `json:"auth"`
	Subject    string        `json:"subject"`
	Command    string        `json:"command"` // "mute" or "unmute" if the first line of its text is that word
	Reply      MailThreading `json:"reply"`   // the headers that a reply must have
}

// MailTooLarge is the problem of a message of which nothing was read, not even its sender.
const MailTooLarge = "it is larger than 25 MB"

// MailAuth is what the receiver's own Authentication-Results header vouches for.
type MailAuth struct {
	DMARC []string `json:"dmarc"` // header.from of each dmarc=pass
	DKIM  []string `json:"dkim"`  // the signing domain of each dkim=pass
	// Internal says that it has the shape of mail that never left the assistant's Workspace or Microsoft tenant.
	Internal bool   `json:"internal"`
	Note     string `json:"note"` // for the operator: what the header said, or why there is none to believe
}

// MailThreading holds the headers that put a reply in its thread. Message-IDs keep their angle brackets.
type MailThreading struct {
	Subject    string   `json:"subject"`
	InReplyTo  string   `json:"in_reply_to"`
	References []string `json:"references"`
}

// MailAdmitParams are the params of [MailAdmit], and of [MailMute], which has no result. They are claims, and policy
// checks each against the facts.
type MailAdmitParams struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Ref    string `json:"ref"`
	Parent string `json:"parent"` // an admitted message that it answers; empty when it opens a thread
	Thread string `json:"thread"` // the ref of the message that opened the thread
}

// MailAdmitResult is the visible text of a message, cut to 32,000 characters.
type MailAdmitResult struct {
	Text string `json:"text"`
}

// MailSendParams are the params of [MailSend].
type MailSendParams struct {
	Ref     string        `json:"ref"` // the message that it answers
	Thread  string        `json:"thread"`
	To      []string      `json:"to"`
	Cc      []string      `json:"cc,omitempty"`
	Headers MailThreading `json:"headers"`
	Body    string        `json:"body"`
}

// MailSendResult names the reply that was sent.
type MailSendResult struct {
	MessageID string `json:"message_id"`
	// Warnings say what went wrong although the reply left: a guest's address was refused, or no copy is in Sent.
	Warnings []string `json:"warnings,omitempty"`
}

// MailCheckResult is the result of [MailCheck], which has no params.
type MailCheckResult struct {
	Sent string `json:"sent"` // the folder in which Writ would file a copy; empty if it files none
}
