package remote

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/writ-engine/writ/engine"
)

// SentFolder returns the name of the folder that the server flags as \Sent, or else the usual one.
func (in *Inbox) SentFolder(ctx context.Context, p engine.Permit) (string, error) {
	folder := "Sent"
	err := in.with(ctx, p, func(s *session) error {
		return within(ctx, in.maxSilence, s.conn, func() error {
			mustAsk := s.Caps().Has(imap.CapSpecialUse) && s.Caps().Has(imap.CapListExtended)
			folders, err := s.List("", "*", &imap.ListOptions{ReturnSpecialUse: mustAsk}).Collect()
			for _, f := range folders {
				if slices.Contains(f.Attrs, imap.MailboxAttrSent) {
					folder = f.Mailbox
				}
			}
			return err
		})
	})
	return folder, err
}

// FileCopy puts a message in the folder, unless the server or an earlier try has put it there.
func (in *Inbox) FileCopy(ctx context.Context, p engine.Permit, folder, messageID string, data []byte) error {
	return in.with(ctx, p, func(s *session) error {
		return within(ctx, in.maxSilence, s.conn, func() error {
			s.validity = 0 // INBOX is no longer open
			_, err := s.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
			var copies []imap.UID
			if _, missing := errors.AsType[*imap.Error](err); missing {
				err = s.Create(folder, nil).Wait()
			} else if err == nil {
				copies, err = s.search(withMessageID(messageID))
			}
			if err != nil || len(copies) > 0 {
				return err
			}
			w := s.Append(folder, int64(len(data)), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}, Time: time.Now()})
			_, err = w.Write(data)
			if err := errors.Join(err, w.Close()); err != nil {
				return err
			}
			_, err = w.Wait()
			return err
		})
	})
}

// SentHeader returns the header of the message in the sent folder that has this Message-ID, or nil.
func (in *Inbox) SentHeader(ctx context.Context, p engine.Permit, messageID string) (header []byte, err error) {
	folder, err := in.SentFolder(ctx, p)
	if err != nil {
		return nil, err
	}
	err = in.with(ctx, p, func(s *session) error {
		return within(ctx, in.maxSilence, s.conn, func() error {
			header, err = s.headerOf(folder, messageID)
			if _, refused := errors.AsType[*imap.Error](err); refused { // as when there is no such folder
				return nil
			}
			return err
		})
	})
	return header, err
}

func (s *session) headerOf(folder, messageID string) ([]byte, error) {
	s.validity = 0 // INBOX is no longer open
	if _, err := s.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait(); err != nil {
		return nil, err
	}
	copies, err := s.search(withMessageID(messageID))
	if err != nil || len(copies) == 0 {
		return nil, err
	}
	header := &imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, Peek: true}
	messages, err := s.Fetch(imap.UIDSetNum(copies[0]), &imap.FetchOptions{
		UID: true, BodySection: []*imap.FetchItemBodySection{header},
	}).Collect()
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return messages[0].FindBodySection(header), nil
}

func withMessageID(id string) imap.SearchCriteria {
	return imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: id}}}
}
