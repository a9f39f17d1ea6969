package actionfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// A line is one that is not blank, without the space around it.
type line struct {
	number   int
	text     []byte
	indented bool
	cut      bool // it is past the limit, and text is just enough of it to be refused
}

// opensDocument reports whether the line begins JSON that a person or a formatter has spread over several lines. Any
// other unfinished line is passed on at once, as one that was cut off.
func (l line) opensDocument() bool {
	begins, ends := l.text[0], l.text[len(l.text)-1]
	if l.cut || begins != '[' && (begins != '{' || ends != '{' && ends != '[' && ends != ',') {
		return false
	}
	return errors.Is(json.NewDecoder(bytes.NewReader(l.text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// continuesDocument reports whether the line looks like a part of something larger, and not like a JSON line.
func (l line) continuesDocument() bool { return l.indented || l.text[0] != '{' || !json.Valid(l.text) }

type lines struct {
	from     *bufio.Reader
	returned []line
	number   int
	skipping bool // the rest of a line that was cut
}

func (ls *lines) putBack(read ...line) { ls.returned = slices.Concat(read, ls.returned) }

// next returns a line that is past the limit without waiting for its end. After the last line it returns [io.EOF].
func (ls *lines) next() (line, error) {
	if len(ls.returned) > 0 {
		l := ls.returned[0]
		ls.returned = ls.returned[1:]
		return l, nil
	}
	for {
		text, err := ls.from.ReadSlice('\n')
		skipped, cut := ls.skipping, errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !cut && (len(text) == 0 || !errors.Is(err, io.EOF)) {
			return line{}, err
		}
		ls.skipping = cut
		if skipped {
			continue
		}
		ls.number++
		indented := text[0] == ' ' || text[0] == '\t'
		if !cut {
			text = bytes.TrimSpace(text)
		}
		if len(text) > 0 {
			return line{ls.number, bytes.Clone(text), indented, cut}, nil
		}
	}
}
