package terminal

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const barWidth = 30

// A Bar shows progress on a terminal, and nothing anywhere else.
type Bar struct {
	to    *os.File
	drawn time.Time
	shown bool
}

// NewBar returns a bar on a stream.
func NewBar(to *os.File) *Bar {
	if !term.IsTerminal(int(to.Fd())) {
		to = nil
	}
	return &Bar{to: to}
}

// Show draws the bar, at most ten times a second.
func (b *Bar) Show(done, all int64) {
	if b.to == nil || time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	full := int(barWidth * done / max(done, all, 1))
	fmt.Fprintf(b.to, "\r[%-*s] %d of %d", barWidth, strings.Repeat("=", full), done, all)
	b.drawn, b.shown = time.Now(), true
}

// Clear frees the line.
func (b *Bar) Clear() {
	if b.shown {
		fmt.Fprint(b.to, "\r\x1b[K")
	}
	b.shown = false
}
