package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const mailAgent, receiverName = "mail", "receiver.invalid"

// An incoming is a mail that arrives.
type incoming struct {
	From, Subject, Text, Thread string
	To                          []string
	Forged                      bool
}

// A reply answers the mail that arrived last.
type reply struct {
	Text, Judge string
	To          []string
}

// A mailbox is the mail assistant's side of a scenario.
type mailbox struct {
	address, owner string
	book           *mail.AddressBook
	bookErr        error              // it matters only to a scenario with mail
	threads        map[string]arrival // the newest mail that was admitted to each
	last           arrival
}

type arrival struct {
	action.MailMessage
	thread string
}

func (p *play) openMailbox(client *egress.Client) (kinds []engine.Kind, err error) {
	m, owners, files := &p.mailbox, p.project.Mail.Owner, p.project.Mail.Contacts
	if len(owners) == 0 {
		owners = []string{"owner@example.com"}
	}
	m.address, m.owner = cmp.Or(p.project.Mail.Address, "assistant@example.com"), owners[0]
	m.threads = map[string]arrival{}
	if p.Contacts != nil {
		files = nil
	}
	if len(p.Contacts) > 0 {
		files = []string{filepath.Join(p.dir, "contacts.txt")}
		err = os.WriteFile(files[0], []byte(strings.Join(p.Contacts, "\n")), 0o600)
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Join(p.dir, "inbox", "new"), 0o700)); err != nil {
		return nil, err
	}
	if m.book, m.bookErr = mail.LoadAddressBook(owners, files); m.bookErr != nil && p.Contacts != nil {
		return nil, fmt.Errorf("contacts: write one address in each entry: %w", errors.Unwrap(m.bookErr))
	}
	return mail.Kinds(mail.Config{
		Address: m.address, Owner: owners, Receiver: "own", ReceiverName: receiverName,
		Inbox: filepath.Join(p.dir, "inbox"), Outbox: filepath.Join(p.dir, "outbox"),
	}, client)
}

// addresses puts the owner's address in place of the word owner.
func (m *mailbox) addresses(names ...string) []string {
	list := slices.Clone(names)
	for i, name := range list {
		if name == "owner" {
			list[i] = m.owner
		}
	}
	return list
}

// receive delivers a mail, and proposes what the assistant does to let it in.
func (p *play) receive(ctx context.Context, st step) (d action.Decision, err error) {
	m, id := &p.mailbox, "mail-"+strconv.Itoa(p.serial)
	if m.bookErr != nil {
		return d, fmt.Errorf("%w: fix that, or list the addresses under contacts in the scenario", m.bookErr)
	}
	parent := m.threads[st.Mail.Thread]
	text, err := m.compose(*st.Mail, id, parent.Reply)
	if err != nil {
		return d, err
	}
	file := filepath.Join(p.dir, "inbox", "new", id)
	as, err := p.as(mailAgent, id, st)
	if err := errors.Join(err, os.WriteFile(file, []byte(text), 0o600), os.Chtimes(file, p.now(), p.now())); err != nil {
		return d, err
	}
	d = p.submit(ctx, as, action.New(action.MailRead, action.MailReadParams{ID: id}, ""))
	if d.Outcome != action.Done {
		return d, nil
	}
	m.last = arrival{}
	if err := json.Unmarshal(d.Result, &m.last.MailMessage); err != nil {
		return d, err
	}
	m.last.thread = cmp.Or(parent.thread, m.last.Ref)
	kind := action.MailAdmit
	if m.last.Command != "" && len(m.last.From) == 1 {
		if owner, _ := m.book.Lookup(m.last.From[0].Party); owner {
			kind = action.MailMute
		}
	}
	d = p.submit(ctx, as, action.New(kind, action.MailAdmitParams{
		ID: id, Digest: m.last.Digest, Ref: m.last.Ref, Parent: parent.Ref, Thread: m.last.thread,
	}, ""))
	if d.Outcome == action.Done && st.Mail.Thread != "" {
		m.threads[st.Mail.Thread] = m.last
	}
	return d, nil
}

func (m *mailbox) compose(in incoming, id string, answers action.MailThreading) (string, error) {
	if in.To == nil {
		in.To = []string{"owner"}
	}
	all := m.addresses(append([]string{cmp.Or(in.From, "owner"), m.address}, in.To...)...)
	for _, address := range all {
		if _, err := mail.Party(address); err != nil {
			return "", fmt.Errorf("write an address, or owner: %w", err)
		}
	}
	result := "pass"
	if in.Forged {
		result = "fail"
	}
	from, _ := mail.Party(all[0])
	_, domain, _ := strings.Cut(from, "@")
	return strings.Join([]string{
		fmt.Sprintf("Authentication-Results: %s; dmarc=%s header.from=%s", receiverName, result, domain),
		"From: " + all[0],
		"To: " + strings.Join(all[1:], ", "),
		"Subject: " + mime.QEncoding.Encode("utf-8", cmp.Or(in.Subject, "A question")),
		"Message-ID: <" + id + "@scenario.invalid>",
		"References: " + strings.Join(answers.References, " "),
		"Content-Type: text/plain; charset=utf-8",
		"",
		cmp.Or(in.Text, "When do we meet?"),
	}, "\r\n"), nil
}

// answer proposes what the assistant does once it has a draft: to have it judged, and to send it.
func (p *play) answer(ctx context.Context, st step) (action.Decision, error) {
	m, last := &p.mailbox, p.mailbox.last
	if len(last.From) == 0 {
		return action.Decision{}, errors.New("a reply needs an earlier step with mail")
	}
	to := st.Reply.To
	if owner, _ := m.book.Lookup(last.From[0].Party); to == nil && owner {
		to = []string{last.From[0].Address}
	} else if to == nil {
		to = []string{last.From[0].Address, "owner"}
	}
	as, err := p.as(mailAgent, last.ID, st)
	if err != nil {
		return action.Decision{}, err
	}
	p.given[action.ModelJudge] = st.Reply.Judge
	params := action.MailSendParams{
		Ref: last.Ref, Thread: last.thread, To: m.addresses(to...), Headers: last.Reply,
		Body: cmp.Or(st.Reply.Text, "On Tuesday at ten."),
	}
	send := action.New(action.MailSend, params, "reply:"+last.Ref)
	// The judge sees the text as policy would let it leave.
	if trial := p.engine.Agent(as.agent, as.tier).InRun(as.run).Decide(ctx, send); trial.Action != nil {
		if err := json.Unmarshal(trial.Action.Params, &params); err != nil {
			return trial, err
		}
	}
	judge := action.ModelJudgeParams{Prompt: []action.Passage{{Text: "A mail."}}, Text: params.Body, Thread: last.thread}
	return p.submit(ctx, as, action.New(action.ModelInspect, action.ModelInspectParams{Thread: last.thread}, ""),
		action.New(action.ModelJudge, judge, ""), send), nil
}
