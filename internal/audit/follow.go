// Package audit hands the record to those who keep it elsewhere: as a feed of events, and as signed checkpoints.
//
// A [Reader] passes each event on before it saves its position, so a crash never skips one. It repeats none either
// if it is told what was stored last, which [OpenOutput] finds.
//
// A checkpoint vouches only for what came before it, and only if it is kept where the ledger's host cannot change it.
package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/disk"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	pollEvery = 250 * time.Millisecond
	patience  = time.Minute // with a ledger that cannot be read
)

// A Reader reads a ledger's feed.
type Reader struct {
	Ledger *ledger.Ledger
	Feed   ledger.Feed
	Log    *zap.Logger

	After      ledger.Cursor
	Last       int    // begin with the last so many events, if it is positive
	CursorFile string // keeps the position; one that is there comes before After, Last and Feed.Since
	Follow     bool   // wait for more, until the context ends

	// Stored is the last event that the receiver is known to have. A crash may have left the cursor's file behind it.
	Stored ledger.Cursor
}

// Read passes each page's events to deliver, which must have stored them when it returns.
func (r Reader) Read(ctx context.Context, deliver func([]ledger.Event) error) error {
	at, err := r.start(ctx)
	if err != nil {
		return err
	}
	if r.Stored.Seq > at.Seq {
		// If it is of another history, a person has set the cursor back to go on after a restore.
		if _, err := r.Ledger.Events(ctx, r.Stored, ledger.Feed{}); err == nil {
			at = r.Stored
		} else if !errors.Is(err, ledger.ErrOtherHistory) {
			return err
		}
	}
	for first := true; ; first = false {
		page, err := r.Ledger.Events(ctx, at, r.Feed)
		if err != nil && r.Follow && !first {
			page, err = r.retry(ctx, at, err)
		}
		if r.Follow && ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if len(page.Events) > 0 {
			if err := deliver(page.Events); err != nil {
				return err
			}
		}
		if page.Next != at {
			if err := r.save(page.Next); err != nil {
				return err
			}
		}
		at = page.Next
		if len(page.Events) > 0 || page.More { // the feed has begun, and a clock that is set back must not hide any of it
			r.Feed.Since = time.Time{}
		}
		if !page.More && (!r.Follow || !pause(ctx, pollEvery)) {
			return nil
		}
	}
}

// start finds the first position. It saves it, so that a file that cannot be written fails before any event is out.
func (r *Reader) start(ctx context.Context) (at ledger.Cursor, err error) {
	if r.CursorFile != "" {
		text, err := secret.ReadText(r.CursorFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return at, err
		} else if text != "" {
			if at, err = ledger.ParseCursor(text); err != nil { // it may be any file, so its text is not quoted
				return at, fmt.Errorf("%s holds no position: write SEQ or SEQ:HASH in it, or name a new file", r.CursorFile)
			}
			r.Feed.Since = time.Time{}
			return at, r.save(at)
		}
		if err := r.write(""); err != nil {
			return at, err
		}
	}
	if r.Stored.Seq > 0 {
		r.Feed.Since = time.Time{}
		return r.Stored, nil
	} else if r.Last > 0 {
		return r.Ledger.Tail(ctx, r.Last, r.Feed)
	}
	return r.After, nil
}

func (r Reader) save(at ledger.Cursor) error {
	if r.CursorFile == "" {
		return nil
	}
	return r.write(at.String() + "\n")
}

func (r Reader) write(text string) error {
	return disk.Replace(r.CursorFile, 0o600, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

// retry outlasts a database that restarts. It says when it begins to wait, and gives up after a while.
func (r Reader) retry(ctx context.Context, at ledger.Cursor, err error) (ledger.Page, error) {
	var page ledger.Page
	if errors.Is(err, ledger.ErrOtherHistory) || ctx.Err() != nil {
		return page, err
	}
	r.Log.Warn("the ledger cannot be read: trying again for a minute", zap.Error(err))
	for end := time.Now().Add(patience); time.Now().Before(end) && pause(ctx, pollEvery); {
		if page, err = r.Ledger.Events(ctx, at, r.Feed); err == nil {
			r.Log.Info("the ledger can be read again")
			return page, nil
		} else if errors.Is(err, ledger.ErrOtherHistory) {
			return page, err
		}
	}
	return page, fmt.Errorf("the ledger still cannot be read: %w; go on with --after %s", err, at)
}

// pause reports whether the context has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
