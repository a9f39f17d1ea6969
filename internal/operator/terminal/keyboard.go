package terminal

import (
	"bufio"
	"context"
	"errors"
	"strings"
	"time"
)

// A keyboard reads a line only when it is asked for one, so that an editor can have the terminal in between.
type keyboard struct {
	from    *bufio.Reader
	reading chan typed // while a read is under way; one that was given up serves the next question
	dropped bool       // lines were discarded, and the person has not been told
}

type typed struct {
	line string
	err  error
}

var errNothingTyped = errors.New("nothing was typed")

// line waits for a line, but no longer than its patience.
func (k *keyboard) line(ctx context.Context, patience time.Duration) (string, error) {
	if k.reading == nil {
		k.reading = make(chan typed, 1)
		go func(to chan<- typed) {
			line, err := k.from.ReadString('\n')
			to <- typed{line, err}
		}(k.reading)
	}
	select {
	case t := <-k.reading:
		k.reading = nil
		return t.line, t.err
	case <-time.After(patience):
		return "", errNothingTyped
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// discard drops the lines that were typed before there was a question, so that none answers a hold unseen.
func (k *keyboard) discard(ctx context.Context) error {
	for {
		line, err := k.line(ctx, 100*time.Millisecond)
		if errors.Is(err, errNothingTyped) {
			return nil
		} else if err != nil {
			return err
		}
		k.dropped = k.dropped || strings.TrimSpace(line) != ""
	}
}
