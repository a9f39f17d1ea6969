package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/writ-engine/writ/engine/ledger"
)

const eventStart = `{"seq":`

// OpenOutput opens a file of events to append to, and returns the position of its last one. It drops half a line that a
// crash has left, and refuses a file that ends in anything else.
func OpenOutput(path string) (f *os.File, last ledger.Cursor, err error) {
	if f, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, last, err
	}
	if last, err = repairEnd(f); err != nil {
		return nil, last, errors.Join(err, f.Close())
	}
	return f, last, nil
}

func repairEnd(f *os.File) (last ledger.Cursor, err error) {
	info, err := f.Stat()
	if err != nil {
		return last, err
	} else if !info.Mode().IsRegular() {
		return last, fmt.Errorf("%s is no regular file: name one, or leave --output out", f.Name())
	}
	line, rest, err := lastLine(f, info.Size())
	if err != nil {
		return last, err
	}
	foreign := len(line) > 0 && (!bytes.HasPrefix(line, []byte(eventStart)) || json.Unmarshal(line, &last) != nil)
	if n := min(len(rest), len(eventStart)); foreign || string(rest[:n]) != eventStart[:n] {
		return last, fmt.Errorf("%s does not end in an event, and was left as it is: name another file", f.Name())
	} else if n > 0 {
		err = os.Truncate(f.Name(), info.Size()-int64(len(rest)))
	}
	return last, err
}

// lastLine returns a file's last whole line, and what comes after it.
func lastLine(f *os.File, size int64) (line, rest []byte, err error) {
	for window := int64(4 << 10); ; window *= 4 {
		tail := make([]byte, min(window, size))
		if _, err := f.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, nil, err
		}
		end := bytes.LastIndexByte(tail, '\n') + 1
		if start := bytes.LastIndexByte(tail[:max(0, end-1)], '\n') + 1; start > 0 || window >= size {
			return tail[start:end], tail[end:], nil
		}
	}
}
