// Package demo runs an agent in a scratch project. The engine, the bundle and the adapters are the real ones. Only the
// model and the platform are scripted, and every line of a report comes from a real decision. A demo leaves nothing
// behind, and opens no socket.
package demo

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

const (
	modelName = "qwen2.5:7b" // as a fresh project has it
	settings  = "policies/settings/data.yaml"
)

// stage calls play with a fresh project whose tiers need not be earned, and a server for all of its connections.
func stage(world http.Handler, play func(dir string, server *pipeServer) error) (err error) {
	dir, err := os.MkdirTemp("", "writ-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := errors.Join(
		scaffold.Init(dir, scaffold.Mailbox{}), edit(dir, settings, "must_earn: true", "must_earn: false"),
	); err != nil {
		return err
	}
	server := serve(world)
	defer server.Close()
	return play(dir, server)
}

func edit(dir, name, old, replacement string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	text, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	return root.WriteFile(name, bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o600)
}

func load(dir string, tier engine.Tier, server *pipeServer) (*app.Project, error) {
	p, err := app.Load(app.Options{Config: filepath.Join(dir, "writ.yaml"), Tier: tier, NoEnv: true})
	if err == nil {
		p.Dialer.Connect = server.connect
	}
	return p, err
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
