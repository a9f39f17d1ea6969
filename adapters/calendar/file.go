package calendar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/writ-engine/writ/adapters/calendar/internal/ics"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB: export fewer years", ics.MaxSize>>20)

func fileReader(path string, maxAge time.Duration) reader {
	return reader{busy: func(_ context.Context, _ engine.Permit, q ics.Query) ([]action.Interval, error) {
		info, err := os.Stat(path) // before it is opened, since opening a pipe would wait for ever
		switch {
		case err != nil:
			return nil, unreadable(err)
		case !info.Mode().IsRegular():
			return nil, errors.New("it is not a regular file: name one .ics file")
		case info.Size() > ics.MaxSize:
			return nil, errTooLarge
		case time.Since(info.ModTime()) > maxAge && q.To.After(info.ModTime()):
			return nil, fmt.Errorf("it is stale, last written on %s: export it again, or raise calendar.max_age",
				info.ModTime().In(q.Zone).Format("2006-01-02 at 15:04"))
		}
		f, err := os.Open(path)
		if err != nil {
			return nil, unreadable(err)
		}
		defer func() { _ = f.Close() }()
		data, err := io.ReadAll(io.LimitReader(f, ics.MaxSize+1))
		switch {
		case err != nil:
			return nil, unreadable(err)
		case len(data) > ics.MaxSize: // it grew meanwhile
			return nil, errTooLarge
		}
		return q.Busy(data)
	}}
}

func unreadable(err error) error {
	if e, ok := errors.AsType[*os.PathError](err); ok {
		err = e.Err // the source's name already has the path
	}
	return fmt.Errorf("it cannot be read: %w: check the path and its permissions", err)
}
