// Package demo runs an agent in a scratch project. The engine, the bundle and the adapters are the real ones. Only the
// model and the platform are scripted, and every line of a report comes from a real decision. A demo leaves nothing
// behind, and opens no socket outside a sandbox.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

const (
	modelName = "qwen2.5:7b" // as a fresh project has it
	settings  = "policies/settings/data.yaml"
)

// A stage is a fresh project whose tiers need not be earned, with a server for all of its connections.
type stage struct {
	*app.Project
	ledger *ledger.Ledger
	ahead  atomic.Int64 // how far its clock was moved
	report strings.Builder
}

// An edit replaces the first occurrence of a text in one of the project's files. With no such text it makes one.
type edit struct{ file, old, replacement string }

// perform sets the stage and calls play. The report goes to out only if the play comes to its end.
func (s *stage) perform(
	ctx context.Context, out io.Writer, world http.Handler, play func(context.Context) error, edits ...edit,
) (err error) {
	dir, err := os.MkdirTemp("", "writ-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	err = scaffold.Init(dir, scaffold.Mailbox{})
	for _, e := range append(edits, edit{settings, "must_earn: true", "must_earn: false"}) {
		name := filepath.Join(dir, e.file)
		text, readErr := os.ReadFile(name)
		if e.old == "" {
			readErr = nil
		}
		text = bytes.Replace(text, []byte(e.old), []byte(e.replacement), 1)
		err = errors.Join(err, readErr, os.WriteFile(name, text, 0o600)) //nolint:gosec // the names are constants
	}
	if err != nil {
		return err
	}
	if s.Project, err = app.Load(app.Options{Config: filepath.Join(dir, "writ.yaml"), NoEnv: true}); err != nil {
		return err
	}
	server := serve(world)
	defer server.Close()
	s.Dialer.Connect, s.Now = server.connect, s.now
	if s.ledger, err = s.OpenLedger(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.ledger.Close()) }()
	if err := play(ctx); err != nil {
		return err
	}
	_, err = io.WriteString(out, s.report.String())
	return err
}

func (s *stage) now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

// say adds a line to the report of the present scene.
func (s *stage) say(format string, args ...any) {
	s.report.WriteString(wrap("   "+fmt.Sprintf(format, args...)) + "\n")
}

// setback says why an action was not done.
func setback(d action.Decision) string {
	switch d.Verdict {
	case action.Hold:
		return fmt.Sprintf("held    %s: %s", d.Reasons[0].Rule, d.Reasons[0].Message)
	case action.Deny:
		return fmt.Sprintf("denied  %s: %s", d.Reasons[0].Rule, d.Reasons[0].Message)
	}
	return fmt.Sprintf("%s  %s", d.Outcome, d.Error)
}

// wrap breaks a line that is wider than the screen at spaces, and indents the rest to stand under its text.
func wrap(line string) string {
	const width, indent = 100, "           "
	if len(line) <= width {
		return line
	}
	at := strings.LastIndex(line[:width+1], " ")
	if at < len(indent) {
		return line
	}
	return line[:at] + "\n" + wrap(indent+line[at+1:])
}
