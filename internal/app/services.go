package app

import (
	"fmt"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/config"
)

// The sections that can have a fault.
const (
	Model    = "model"
	Mail     = "mail"
	Contacts = "contacts"
	Calendar = "calendar"
	Search   = "search"
	Moltbook = "moltbook"
	Notices  = "notices"
)

// A service gives an engine the kinds of one section of writ.yaml. If it has a fault, each kind of that section which
// it does not return denies every action, and says why.
type service struct {
	section    string
	wire       func(*Wiring) ([]engine.Kind, error)
	configured func(*config.Config) bool // if it is optional: its absence is then no fault
}

// services is the table of them, in the order in which they are wired.
var services = []service{
	{wire: (*Wiring).requests},
	{section: Model, wire: (*Wiring).model},
	{section: Mail, wire: (*Wiring).mail},
	{section: Contacts, wire: (*Wiring).addressBook},
	{section: Calendar, wire: (*Wiring).calendar, configured: (*config.Config).HasCalendar},
	{section: Search, wire: (*Wiring).search, configured: (*config.Config).HasSearch},
	{section: Moltbook, wire: (*Wiring).moltbook},
	{section: Notices, wire: (*Wiring).notices},
	{wire: (*Wiring).tools}, // after each that holds a secret, which a tool's answer must not show
	{wire: (*Wiring).login}, // after each that has an account
}

func (w *Wiring) requests() ([]engine.Kind, error) {
	kind := web.Kinds(w.plain)[0]
	kind.Adapter = w.project.Servers(w.Ledger).NoteDirect(kind.Adapter)
	return []engine.Kind{kind}, nil
}

func (w *Wiring) model() (_ []engine.Kind, err error) {
	c := w.project.Model
	if c.JudgePrompt, err = readPrompt("judge", w.project.Prompts.Judge); err != nil {
		return nil, err
	}
	return model.Kinds(c, w.plain)
}

func (w *Wiring) search() ([]engine.Kind, error) { return search.Kinds(w.project.Search, w.plain) }

func readPrompt(role, path string) (string, error) {
	prompt, err := config.ReadText("prompts."+role, path)
	if err != nil {
		return "", fmt.Errorf("%w: `writ prompt %s` prints one to start from", err, role)
	}
	return prompt, nil
}
