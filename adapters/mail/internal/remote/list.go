package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const (
	maxOld = 100 // messages that can share the second in which a cursor starts
	// After a renumbering, mail of this age is listed again. Agents remember an id for longer, and give up sooner.
	rescanDays = 8
)

// List names up to limit messages after the cursor, and waits for one if there is none.
func (in *Inbox) List(
	ctx context.Context, p engine.Permit, params action.MailListParams, limit int,
) (list action.MailListResult, err error) {
	deadline := time.Now().Add(time.Duration(params.Wait) * time.Second)
	err = in.with(ctx, p, func(s *session) error {
		for {
			if err := s.transfer(ctx, in.maxSilence, func() (err error) {
				list, err = in.look(s, params, limit)
				return err
			}); err != nil {
				return err
			}
			// A cursor that has moved is returned at once: until it is stored, a crash would start at another place.
			left, was, is := until(deadline), params.Cursor, list.Cursor
			if left <= 0 || params.Latest > 0 || was.Mailbox != is.Mailbox || was.Validity != is.Validity || was.UID != is.UID {
				return nil
			}
			if err := s.idle(ctx, min(left, in.recheck), in.maxSilence); err != nil {
				return err
			}
		}
	})
	if cause, needsPerson := errors.AsType[setupError](err); needsPerson {
		return list, fmt.Errorf("%w: %s: %w", engine.ErrRefused, in.origin, cause)
	}
	return list, err
}

func (in *Inbox) look(s *session, params action.MailListParams, limit int) (action.MailListResult, error) {
	list := action.MailListResult{IDs: []string{}}
	box, err := s.examine()
	if err != nil {
		return list, err
	}
	if params.Latest > 0 {
		places, err := in.newest(s, box, min(params.Latest, limit))
		for _, at := range places {
			list.IDs = append(list.IDs, at.id)
		}
		return list, err
	}
	c := params.Cursor
	if mailbox := fmt.Sprintf("%x", sha256.Sum256([]byte(in.origin+" "+in.access.User)))[:16]; c.Mailbox != mailbox {
		list.Cursor, err = in.start(s, box)
		list.Cursor.Mailbox = mailbox
		return list, err
	}
	// A mailbox that was restored from a backup keeps its UIDVALIDITY, and gives out UIDs a second time.
	if rewound := box.UIDNext > 0 && uint32(box.UIDNext) <= c.UID; rewound || c.Validity != box.UIDValidity {
		in.forget()
		if c, err = s.renumber(box, c); err != nil {
			return list, err
		}
	}
	uids, err := s.search(imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(c.UID) + 1}}}})
	if err != nil {
		return list, err
	}
	// n:* names the newest message even when its UID is below n.
	uids = slices.DeleteFunc(uids, func(uid imap.UID) bool { return uint32(uid) <= c.UID })
	slices.Sort(uids)
	if len(uids) > limit {
		uids, list.More = uids[:limit], true
	}
	intact, _ := in.splitSuspects(s, uids)
	places, err := in.identify(s, intact)
	if err != nil && !errors.Is(err, errIncomplete) {
		return list, err
	}
	for _, uid := range uids {
		i, found := slices.BinarySearchFunc(places, uid, func(at place, uid imap.UID) int { return cmp.Compare(at.uid, uid) })
		if !found {
			list.IDs = append(list.IDs, fmt.Sprintf(numberedID, c.Validity, uid))
		} else if at := places[i]; !at.arrived.Before(c.Since) && !slices.Contains(c.Old, at.id) {
			list.IDs = append(list.IDs, at.id)
		}
		c.UID = uint32(uid)
	}
	list.Cursor = c
	return list, nil
}

func (in *Inbox) newest(s *session, box *imap.SelectData, n int) ([]place, error) {
	if box.NumMessages == 0 {
		return nil, nil
	}
	first := uint32(max(1, int64(box.NumMessages)-int64(n)+1)) //nolint:gosec // it is at most NumMessages
	uids, err := s.search(imap.SearchCriteria{SeqNum: []imap.SeqSet{{{Start: first, Stop: box.NumMessages}}}})
	if err != nil {
		return nil, err
	}
	intact, _ := in.splitSuspects(s, uids)
	places, err := in.identify(s, intact)
	if errors.Is(err, errIncomplete) {
		err = nil
	}
	return places, err
}

// start puts a cursor after all that is there. Its time is a message's, since this machine's clock may be ahead.
func (in *Inbox) start(s *session, box *imap.SelectData) (action.MailCursor, error) {
	c := action.MailCursor{Validity: box.UIDValidity, UID: uint32(max(box.UIDNext, 1) - 1)}
	places, err := in.newest(s, box, maxOld)
	for _, at := range places {
		c.UID = max(c.UID, uint32(at.uid)) // a server may leave out UIDNEXT
		// A message that was imported with a date in the future must not make all mail old until then.
		if at.arrived.After(c.Since) && at.arrived.Before(time.Now()) {
			c.Since = at.arrived
		}
	}
	for _, at := range places {
		if !at.arrived.Before(c.Since) {
			c.Old = append(c.Old, at.id)
		}
	}
	return c, err
}

// renumber puts the cursor before the recent mail. Of that, what was listed before still has its id.
func (s *session) renumber(box *imap.SelectData, c action.MailCursor) (action.MailCursor, error) {
	uids, err := s.search(imap.SearchCriteria{Since: time.Now().AddDate(0, 0, -rescanDays)})
	c.Validity, c.UID = box.UIDValidity, uint32(max(slices.Min(append(uids, box.UIDNext)), 1)-1)
	return c, err
}
