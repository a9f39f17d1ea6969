package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/operator/terminal"
)

// A printer is a stream on which others' text stays text: it writes each control or invisible character, but for
// line feed and tab, as \uXXXX. In JSON that means the same. Its first error sticks.
type printer struct {
	mu  sync.Mutex
	to  io.Writer
	err error

	holding bool
	held    strings.Builder
}

const maxHeld = 1 << 20 // bytes; more than that comes through

// hold keeps what is written back, until the function that it returns is called.
func (p *printer) hold() (release func()) {
	set := func(holding bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holding = holding
		p.flush()
	}
	set(true)
	return func() { set(false) }
}

func (p *printer) flush() {
	if p.holding && p.held.Len() < maxHeld {
		return
	}
	if p.err == nil && p.held.Len() > 0 {
		_, p.err = io.WriteString(p.to, p.held.String())
	}
	p.held.Reset()
}

func (p *printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held.WriteString(review.Visible(string(data)))
	p.flush()
	return len(data), p.err
}

func (p *printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

// line prints one line, whatever its arguments hold.
func (p *printer) line(format string, args ...any) {
	p.printf("%s\n", strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`))
}

func (p *printer) json(v any) {
	enc := json.NewEncoder(p)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil && p.err == nil {
		p.err = err
	}
}

// typed prints an object with the member "type" first, so that a stream can mix several sorts.
func (p *printer) typed(name string, object any) {
	var text strings.Builder
	inner := &printer{to: &text}
	inner.json(object)
	members := strings.TrimPrefix(text.String(), "{")
	if members != "}\n" {
		members = "," + members
	}
	p.json(json.RawMessage(`{"type":` + strconv.Quote(name) + members))
}

// quote sets a text of several lines apart, so that no line of it can pass for Writ's own.
func (p *printer) quote(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		p.line("    | %s", line)
	}
}

// reasons prints why an action was not simply done, and what to try.
func (p *printer) reasons(d action.Decision) { p.report("reasons", d) }

// print prints a result: the value under --json, and else the line.
func (c *cli) print(value any, format string, args ...any) {
	if c.json {
		c.out.json(value)
	} else {
		c.out.line(format, args...)
	}
}

func (c *cli) confirm(status, sentence string) {
	c.print(map[string]string{"status": status}, "%s", sentence)
}

var when, span, number = terminal.When, review.Span, review.Number
