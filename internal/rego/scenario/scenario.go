// Package scenario runs scenarios, and turns recorded decisions into Rego tests.
//
// A scenario goes through the real engine, the user's bundle and the adapters' own descriptions, on a scratch ledger
// with a clock of its own. Nothing is carried out: no adapter connects, and none holds a secret. Start with [Read] and
// [Bench.Run], or with [RegoTest].
package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/schema"
	"github.com/writ-engine/writ/policies"
)

// A Scenario is one YAML document, as policies/base/schemas/scenario/schema.json describes it.
type Scenario struct {
	Name       string
	Start      time.Time
	Agent      string
	Tier       engine.Tier
	Earned     bool
	Contacts   []string
	AccountAge span `json:"account_age"`
	Settings   map[string]any
	Kinds      map[string]standIn
	Steps      []json.RawMessage // each is decoded once for every repeat

	file string
	doc  *yaml.Node
}

// A step proposes at most one action, and may then answer a hold.
type step struct {
	Kind, Key       string
	Params          json.RawMessage
	Mail            *incoming
	Reply           *reply
	Post            *post
	Comment, Upvote *response
	Again           bool

	Agent string
	Tier  engine.Tier

	At           time.Time
	After, Every span
	Repeat       int

	Expect action.Verdict
	Rules  []string
	ActsAt string `json:"acts_at"`
	Review string
	By     string
}

// A span is a length of time, written as in the settings.
type span time.Duration

var spanForm = lazyregexp.New(`^(?:(\d{1,4})d)?((?:\d{1,5}(?:\.\d+)?[hms]){0,3})$`)

func (s *span) UnmarshalText(text []byte) error {
	parts := spanForm.FindStringSubmatch(string(text))
	if parts == nil || len(text) == 0 {
		return fmt.Errorf("%q is no length of time: write 90s, 15m, 24h or 7d", text)
	}
	days, _ := strconv.Atoi(parts[1]) // 0 if there are none
	rest, err := time.ParseDuration("0s" + parts[2])
	*s = span(time.Duration(days)*24*time.Hour + rest)
	return err
}

// Read returns the sound scenarios in a file, and the faults of the others. The name is only for messages.
func Read(name string, text []byte) (scenarios []Scenario, faults []load.Finding) {
	source, err := fs.ReadFile(policies.FS(), "base/schemas/scenario/schema.json")
	form, compileErr := schema.Compile(string(source), nil)
	if err := errors.Join(err, compileErr); err != nil {
		return nil, []load.Finding{{File: name, Message: err.Error()}}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		s := Scenario{file: name, doc: new(yaml.Node)}
		var value any
		err := decoder.Decode(s.doc)
		if err == nil {
			plainKeys(s.doc)
			err = s.doc.Decode(&value)
		}
		switch {
		case errors.Is(err, io.EOF) && len(scenarios)+len(faults) == 0:
			return nil, []load.Finding{{File: name, Line: 1, Message: "the file has no scenario: write steps, or remove it"}}
		case errors.Is(err, io.EOF):
			return scenarios, faults
		case err != nil:
			line, message := schema.SplitLine(schema.ExplainYAML(string(text), err))
			return scenarios, append(faults, load.Finding{File: name, Line: max(1, line), Message: message})
		case value == nil: // nothing follows a ---
			continue
		}
		found := s.decode(value, form)
		faults = append(faults, found...)
		if len(found) == 0 {
			scenarios = append(scenarios, s)
		}
	}
}

// plainKeys makes YAML fit JSON: a date stays the text that was written, and every key is a string.
func plainKeys(node *yaml.Node) {
	for i, child := range node.Content {
		if child.Tag == "!!timestamp" || (node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge") {
			child.Tag = "!!str"
		}
		plainKeys(child)
	}
}

func (s *Scenario) decode(value any, form schema.Schema) (faults []load.Finding) {
	data, err := json.Marshal(value)
	if err != nil {
		return []load.Finding{s.fault(err.Error())}
	}
	for _, f := range form.Faults(value) {
		faults = append(faults, s.fault(f.Message, f.Place...))
	}
	if len(faults) > 0 {
		return faults
	}
	s.Start, s.AccountAge = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC), span(30*24*time.Hour)
	if err := json.Unmarshal(data, s); err != nil {
		return []load.Finding{s.fault(err.Error(), "account_age")} // the schema has checked all else
	}
	expects := false
	for i := range s.Steps {
		st, err := s.step(i, 1)
		if err == nil {
			err = st.check()
		}
		expects = expects || st.Expect != ""
		if err != nil {
			faults = append(faults, s.fault(err.Error(), "steps", strconv.Itoa(i)))
		}
	}
	if !expects && len(faults) == 0 {
		return []load.Finding{s.fault("the scenario expects nothing: give a step an action and expect", "steps")}
	}
	return faults
}

func (s *Scenario) fault(message string, place ...string) load.Finding {
	line := schema.Line(s.doc, place...)
	if len(place) > 1 && place[0] == "steps" { // the line says which
		place = place[2:]
	}
	if len(place) > 0 {
		message = strings.Join(place, ".") + ": " + message
	}
	return load.Finding{File: s.file, Line: line, Message: message}
}

var counter = lazyregexp.New(`\$n\b`)

// step returns a step as it is in its nth repeat.
func (s *Scenario) step(i, n int) (st step, err error) {
	err = json.Unmarshal(counter.Compiled().ReplaceAll(s.Steps[i], []byte(strconv.Itoa(n))), &st)
	return st, err
}

// A stepAction is a key of a step that proposes something. Its act returns the decision on that, or on the first action
// that leads up to it and is not allowed.
type stepAction struct {
	key   string
	given bool
	act   func(*play, context.Context, step) (action.Decision, error)
}

// actions is the table of them.
func (st step) actions() []stepAction {
	return []stepAction{
		{"kind", st.Kind != "", (*play).propose},
		{"mail", st.Mail != nil, (*play).receive},
		{"reply", st.Reply != nil, (*play).answer},
		{"post", st.Post != nil, (*play).publish},
		{"comment", st.Comment != nil, (*play).publish},
		{"upvote", st.Upvote != nil, (*play).publish},
		{"again", st.Again, (*play).again},
	}
}

func (st step) given() []stepAction {
	return slices.DeleteFunc(st.actions(), func(a stepAction) bool { return !a.given })
}

func (st step) check() error {
	var keys []string
	for _, a := range st.actions() {
		keys = append(keys, a.key)
	}
	actions := strings.Join(keys[:len(keys)-1], ", ") + " or " + keys[len(keys)-1]
	switch n := len(st.given()); {
	case n > 1:
		return errors.New("a step has one action: keep one of " + actions)
	case n == 1 && st.Expect == "":
		return errors.New("the step expects nothing: add expect, with allow, hold or deny")
	case n == 0 && (st.Expect != "" || st.Rules != nil || st.ActsAt != "" || st.Tier != "" || st.Repeat != 0):
		return errors.New("the step has no action: add " + actions)
	case n == 0 && st.Review == "" && st.After == 0 && st.At.IsZero():
		return errors.New("the step does nothing: add " + actions)
	case st.Kind == "" && (st.Params != nil || st.Key != "" || st.Agent != ""):
		return errors.New("params, key and agent belong to a step that has a kind")
	case st.Every != 0 && st.Repeat == 0:
		return errors.New("every is the time between repeats: add repeat, or write after")
	case st.After != 0 && !st.At.IsZero():
		return errors.New("give either at or after")
	case n == 1 && st.Review != "" && st.Expect != action.Hold:
		return errors.New("only a hold is reviewed: write expect: hold")
	}
	return nil
}
