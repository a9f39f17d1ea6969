package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/writ-engine/writ/adapters/mail/internal/maildir"
	"github.com/writ-engine/writ/engine"
)

const (
	defaultRecheck = 5 * time.Minute
	pollEvery      = 30 * time.Second // for a server without IDLE
	maxPlaces      = 50_000
	fetchBatch     = 500 // keeps a command within the 8,000 bytes that servers accept

	numberedID = "uid.%d.%d" // UIDVALIDITY and UID, for a message whose header the server would not give
)

// An Inbox is the INBOX of an IMAP account. It is safe for concurrent use.
//
// A message's id is its arrival and a digest of the top of its header. Unlike a UID, that outlasts a change of
// UIDVALIDITY or a trip to another folder, so the message is still found and is not taken for a new one.
type Inbox struct {
	*Server
	recheck, maxSilence time.Duration

	mu       sync.Mutex
	kept     *session
	places   map[string]place // by id; it only saves a search
	suspects map[slot]bool
}

// A place is where a message was last seen.
type place struct {
	id       string
	arrived  time.Time
	size     int64
	validity uint32
	uid      imap.UID
}

// NewInbox returns the server's inbox. While it waits for mail, it makes sure of the connection at every recheck.
func NewInbox(s *Server, recheck time.Duration) *Inbox {
	recheck = cmp.Or(recheck, defaultRecheck)
	return &Inbox{
		Server: s, recheck: recheck, maxSilence: min(commandTimeout, recheck),
		places: map[string]place{}, suspects: map[slot]bool{},
	}
}

var (
	// The server's own trace lines stand here, so two deliveries of one message differ.
	topOfHeader = &imap.FetchItemBodySection{
		Specifier: imap.PartSpecifierHeader, Peek: true, Partial: &imap.SectionPartial{Size: 4096},
	}
	errIncomplete = errors.New("it could not fetch every message")
)

// identify returns the places of those messages that are still there, in the order of their UIDs. With errIncomplete
// it returns all that the server could fetch, so that one damaged message holds up no other.
func (in *Inbox) identify(s *session, uids []imap.UID) (places []place, incomplete error) {
	for batch := range slices.Chunk(uids, fetchBatch) {
		messages, err := s.Fetch(imap.UIDSetNum(batch...), &imap.FetchOptions{
			UID: true, InternalDate: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{topOfHeader},
		}).Collect()
		if _, refused := errors.AsType[*imap.Error](err); refused {
			incomplete = fmt.Errorf("%w: %w", errIncomplete, err)
		} else if err != nil {
			return nil, in.suspect(s, batch, messages, err)
		}
		for _, m := range messages {
			if m.InternalDate.IsZero() || len(m.BodySection) != 1 {
				incomplete = errIncomplete
				continue
			}
			sum := sha256.Sum256(m.BodySection[0].Bytes)
			id := fmt.Sprintf("%d.%x", m.InternalDate.Unix(), sum[:12])
			places = append(places, place{id, m.InternalDate.UTC(), m.RFC822Size, s.validity, m.UID})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.uid, b.uid) })
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.places) > maxPlaces {
		clear(in.places)
		clear(in.suspects)
	}
	for _, at := range places {
		in.places[at.id] = at
	}
	return places, incomplete
}

func (in *Inbox) forget() {
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.places)
	clear(in.suspects)
}

// A Message is one delivery, the same from a server as from a folder.
type Message = maildir.Message

// Read returns a message, without fetching one that is larger than limit. When there is no such message the error
// wraps [engine.ErrRefused].
func (in *Inbox) Read(ctx context.Context, p engine.Permit, id string, limit int64) (m Message, err error) {
	err = in.with(ctx, p, func(s *session) error {
		return s.transfer(ctx, in.maxSilence, func() (err error) {
			if s.validity == 0 {
				if _, err := s.examine(); err != nil {
					return err
				}
			}
			in.mu.Lock()
			at, found := in.places[id]
			in.mu.Unlock()
			if found && at.validity == s.validity {
				m, found, err = s.fetch(at, limit)
				if found {
					return err
				}
			}
			at, found, err = in.find(s, id)
			if found {
				m, found, err = s.fetch(at, limit)
			}
			if err == nil && !found {
				return fmt.Errorf("%w: the message %q is not in the inbox: it was moved or deleted", engine.ErrRefused, id)
			}
			return err
		})
	})
	return m, err
}

// find looks for a message among those of its day, which the server reckons in a zone of its own.
func (in *Inbox) find(s *session, id string) (place, bool, error) {
	if _, err := s.examine(); err != nil {
		return place{}, false, err
	}
	var validity uint32
	var uid imap.UID
	if _, err := fmt.Sscanf(id, numberedID, &validity, &uid); err == nil && validity == s.validity && uid > 0 {
		places, err := in.identify(s, []imap.UID{uid})
		return append(places, place{})[0], len(places) > 0, err
	}
	var arrived int64
	if _, err := fmt.Sscanf(id, "%11d.", &arrived); err != nil {
		return place{}, false, nil
	}
	day := time.Unix(arrived, 0).UTC()
	uids, err := s.search(imap.SearchCriteria{Since: day.AddDate(0, 0, -1), Before: day.AddDate(0, 0, 2)})
	if err != nil {
		return place{}, false, err
	}
	others := map[imap.UID]bool{}
	in.mu.Lock()
	for _, at := range in.places {
		if at.validity == s.validity && at.id != id {
			others[at.uid] = true
		}
	}
	in.mu.Unlock()
	intact, suspects := in.splitSuspects(s, slices.DeleteFunc(uids, func(uid imap.UID) bool { return others[uid] }))
	for _, uids := range [][]imap.UID{intact, suspects} { // a connection can also break on an intact message
		places, err := in.identify(s, uids)
		if i := slices.IndexFunc(places, func(at place) bool { return at.id == id }); i >= 0 {
			return places[i], true, nil
		} else if err != nil {
			return place{}, false, err
		}
	}
	return place{}, false, nil
}

func (s *session) fetch(at place, limit int64) (m Message, found bool, err error) {
	m = Message{Arrived: at.arrived, Size: at.size}
	if at.size > limit {
		return m, true, nil
	}
	whole := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: limit + 1}}
	messages, err := s.Fetch(imap.UIDSetNum(at.uid), &imap.FetchOptions{
		UID: true, BodySection: []*imap.FetchItemBodySection{whole},
	}).Collect()
	if err != nil || len(messages) == 0 {
		return m, false, err
	}
	data := messages[0].FindBodySection(whole)
	if len(data) == 0 && at.size > 0 { // it was deleted a moment ago, or a notice of its flags was taken for the answer
		return m, false, errIncomplete
	}
	m.Size = int64(len(data))
	if m.Size <= limit { // some servers only estimate a size
		m.Data = data
	}
	return m, true, nil
}
