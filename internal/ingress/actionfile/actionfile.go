// Package actionfile splits a stream into actions: JSON lines, pretty-printed objects, or arrays of either. It passes
// each on as it comes, so a program can wait for a decision before it writes the next action. It leaves it to the
// engine to refuse what is no action. Start with [Read].
package actionfile

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ-engine/writ/engine/action"
)

// An array is read whole before any of it is passed on, so that a fault at its end leaves nothing half done.
const maxDocument = 64 << 20

var (
	errInterrupted = errors.New("interrupted")
	errTooLarge    = errors.New("it is larger than 64 MiB, or has a line of more than 1 MiB")
)

// Read passes on each action in turn. A bad line among JSON lines is passed on as it is, and spoils no other. A fault
// in JSON that spans several lines ends the reading, since there is no telling where the next action begins.
func Read(ctx context.Context, in io.Reader, do func([]byte) error) error {
	// A read of stdin cannot be interrupted, but a read of a pipe can.
	piped, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		w.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(errInterrupted) })()
	defer piped.Close()

	input := &lines{from: bufio.NewReaderSize(piped, action.MaxSize+len("\r\n"))}
	for {
		actions, err := nextActions(input)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, a := range actions {
			if ctx.Err() != nil {
				return errInterrupted
			} else if err := do(a); err != nil {
				return err
			}
		}
	}
}

func nextActions(input *lines) ([]json.RawMessage, error) {
	first, err := input.next()
	if err != nil {
		return nil, err
	}
	value := first.text
	if first.opensDocument() {
		if value, err = readDocument(first, input); err != nil {
			return nil, err
		}
	} else if bare := bytes.TrimSuffix(value, []byte(",")); json.Valid(bare) {
		value = bare // or else only the last line of a list without its brackets would be taken
	}
	var elements []json.RawMessage
	if value[0] == '[' && json.Unmarshal(value, &elements) == nil && len(elements) > 0 && elements[0][0] == '{' {
		return elements, nil
	}
	return []json.RawMessage{value}, nil
}

// readDocument returns the JSON that begins on a line and goes on below it. If the lines below are JSON lines instead,
// it puts them back and returns the first line alone.
func readDocument(first line, input *lines) ([]byte, error) {
	source := &document{input: input, read: []line{first}, rest: slices.Concat(first.text, []byte("\n"))}
	decoder := json.NewDecoder(source)
	var value json.RawMessage
	err := decoder.Decode(&value)
	below, last := source.read[1:], source.read[len(source.read)-1]
	if err == nil {
		buffered, _ := io.ReadAll(decoder.Buffered()) // it reads from memory
		last.text = bytes.Trim(append(buffered, source.rest...), ", \t\n")
		if len(last.text) > 0 {
			input.putBack(last)
		}
		return value, nil
	}
	if errors.Is(err, errInterrupted) {
		return nil, err
	}
	twoBadLines := first.text[0] == '{' && len(below) == 1 && !last.indented
	if twoBadLines || !slices.ContainsFunc(below, line.continuesDocument) {
		input.putBack(below...)
		return first.text, nil
	}
	return nil, fmt.Errorf("line %d: the JSON that begins on line %d is faulty (%w), so no action from there on was "+
		"taken: correct it, or write one action a line", last.number, first.number, err)
}

// A document hands the decoder one line at a time, so that it reads no further than it must.
type document struct {
	input *lines
	read  []line
	rest  []byte // of the last line
	size  int
}

func (d *document) Read(p []byte) (int, error) {
	if len(d.rest) == 0 {
		next, err := d.input.next()
		if err != nil {
			return 0, err
		}
		d.read, d.size = append(d.read, next), d.size+len(next.text)
		if next.cut || d.size > maxDocument {
			return 0, errTooLarge
		}
		d.rest = slices.Concat(next.text, []byte("\n"))
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}
