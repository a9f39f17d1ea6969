package mail

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	netmail "net/mail"
	"net/textproto"
	"strings"

	"github.com/writ-engine/writ/adapters/mail/internal/body"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxHeader    = 512 << 10 // bytes
	maxSenders   = 4
	maxAddresses = 100 // in To and Cc together
)

// Programs disagree on which copy of these headers counts.
var singleHeaders = []string{"From", "To", "Cc", "Subject", "Message-ID", "In-Reply-To", "References"}

// observe returns the facts of a message and its visible text. After a problem it still reports what it could see.
func observe(data []byte, self action.MailAddress, r receiver) (action.MailMessage, string) {
	m := blank(data)
	header, rest, err := readHeader(data)
	if err != nil {
		m.Problem = err.Error()
		return m, ""
	}
	for _, name := range singleHeaders {
		if len(header.Values(name)) > 1 {
			m.Repeated = append(m.Repeated, name)
		}
	}
	m.Auth = r.authenticate(header, data)
	observeThread(&m, header, self)
	fromErr := observeFrom(&m, header)
	recipientsErr := observeRecipients(&m, header, self)
	content, bodyErr := body.Read(header, rest)
	m.Automatic = automaticSigns(header, content, m.From, self)
	if err := cmp.Or(fromErr, recipientsErr, bodyErr); err != nil {
		m.Problem = err.Error()
		return m, ""
	}
	if word := commandLine.FindStringSubmatch(content.Text); word != nil {
		m.Command = lower(word[1])
	}
	return m, content.Text
}

// A command is one of two words, so nothing of a refused message's text is kept with it.
var commandLine = lazyregexp.New(`^[\s\pZ]*/?(?i:(mute|unmute))[.!]?[ \t\r\pZ]*(?:\n|$)`)

// blank returns the facts of a message of which nothing is known. Policy sees empty lists, never null.
func blank(data []byte) action.MailMessage {
	sum := digest(data)
	return action.MailMessage{
		Digest: sum, Ref: sum[:refLength], Parents: []string{},
		From: []action.MailAddress{}, Recipients: []action.MailAddress{},
		Repeated: []string{}, Automatic: []string{},
		Auth:  noAuth("the header was not read"),
		Reply: action.MailThreading{References: []string{}},
	}
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// readHeader does not pass on the parser's errors, since they quote lines that may be the body's.
func readHeader(data []byte) (textproto.MIMEHeader, io.Reader, error) {
	limited := &io.LimitedReader{R: bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))), N: maxHeader}
	message, err := netmail.ReadMessage(limited)
	if limited.N == 0 {
		return nil, nil, errors.New("its header is larger than 512 KiB")
	}
	if err != nil {
		return nil, nil, errors.New("it does not begin with a well-formed mail header")
	}
	limited.N = math.MaxInt64
	// "From :" is an obsolete spelling that other programs honour, so it must not hide a second From.
	header := textproto.MIMEHeader(message.Header)
	for name, values := range header {
		if trimmed := strings.TrimRight(name, " \t"); trimmed != name {
			for _, value := range values {
				header.Add(trimmed, value)
			}
		}
	}
	return header, message.Body, nil
}

// observeFrom reports all the senders or none: leaving one out could make two look like one.
func observeFrom(m *action.MailMessage, header textproto.MIMEHeader) error {
	entries, err := addressEntries(header.Values("From")...)
	if err != nil {
		return fmt.Errorf("its From header has %w", err)
	}
	if len(entries) > maxSenders {
		return fmt.Errorf("it has more than %d senders", maxSenders)
	}
	for _, entry := range entries {
		address, err := entryAddress(entry)
		if err != nil {
			m.From = m.From[:0]
			return fmt.Errorf("its From header is malformed: %w", err)
		}
		m.From = append(m.From, address)
	}
	return nil
}

// observeRecipients leaves out entries that hold no address, such as "Undisclosed" <>: nobody can write to them.
func observeRecipients(m *action.MailMessage, header textproto.MIMEHeader, self action.MailAddress) error {
	seen := map[string]bool{self.Party: true}
	for _, name := range []string{"To", "Cc"} {
		entries, err := addressEntries(header.Values(name)...)
		if err != nil {
			return fmt.Errorf("its %s header has %w", name, err)
		}
		for _, entry := range entries {
			address, err := entryAddress(entry)
			m.Addressed = m.Addressed || address.Party == self.Party
			if err != nil || seen[address.Party] {
				continue
			}
			if len(m.Recipients) == maxAddresses {
				return fmt.Errorf("it has more than %d recipients", maxAddresses)
			}
			m.Recipients, seen[address.Party] = append(m.Recipients, address), true
		}
	}
	return nil
}
