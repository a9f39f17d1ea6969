package remote

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// Dovecot hangs up on whoever fetches a message that it cannot read. Such a message is remembered and fetched apart
// from the others, or it would hold up all that came after it.

const maxHangUps = 3 // in one action; providers lock out whoever keeps signing in

var errHungUp = errors.New("the connection broke while a message was fetched")

// A slot names a message for as long as the inbox keeps its numbering.
type slot struct {
	validity uint32
	uid      imap.UID
}

// suspect remembers the first message of a batch that had not come whole when the connection broke. The error wraps
// errHungUp only if that is news, and another try would so get further.
func (in *Inbox) suspect(s *session, batch []imap.UID, got []*imapclient.FetchMessageBuffer, cause error) error {
	missing := slices.DeleteFunc(slices.Clone(batch), func(uid imap.UID) bool {
		return slices.ContainsFunc(got, func(m *imapclient.FetchMessageBuffer) bool { return m.UID == uid && isWhole(m) })
	})
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(missing) == 0 || in.suspects[slot{s.validity, slices.Min(missing)}] {
		return fmt.Errorf("%s, which may be damaged on the server: %w", errHungUp.Error(), cause)
	}
	in.suspects[slot{s.validity, slices.Min(missing)}] = true
	return fmt.Errorf("%w: %w", errHungUp, cause)
}

// The library takes a header that was cut off for a short one.
func isWhole(m *imapclient.FetchMessageBuffer) bool {
	if len(m.BodySection) != 1 {
		return false
	}
	top := m.BodySection[0].Bytes
	return int64(len(top)) == topOfHeader.Partial.Size || bytes.HasSuffix(top, []byte("\r\n\r\n"))
}

func (in *Inbox) splitSuspects(s *session, uids []imap.UID) (intact, suspects []imap.UID) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, uid := range uids {
		if in.suspects[slot{s.validity, uid}] {
			suspects = append(suspects, uid)
		} else {
			intact = append(intact, uid)
		}
	}
	return intact, suspects
}
