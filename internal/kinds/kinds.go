// Package kinds is the one table of the kinds of action that Writ defines. The loader checks rules against it, and
// whatever shows or stubs an action asks it, so that none of them names a kind. Start with [All].
package kinds

import (
	"encoding/json"
	"slices"
)

// A Kind is all that generic code knows of one kind.
type Kind struct {
	Name   string
	Params any      // a value of its params' type, or nil if it has none
	Omits  []string // the fields of that type that this kind does not take

	// RunFacts are the facts that it leaves on its run, each with a value of its type.
	RunFacts map[string]any
	// LimitedBy names the kinds of which a limit must cover one, or `writ policy check` warns of an agent that has this.
	LimitedBy []string

	Section         string // of writ.yaml. While that is faulty, the kind is denied, and says why.
	SkippedInDryRun bool   // it changes something outside, so a dry run decides it and does not carry it out

	Label  string // heads its step in the console, as in "Send the reply"
	Intent string // follows "wants to" on a hold's card
	// Step returns what the console shows of a decision. Without it, that is the effect's origins and prose.
	Step func(Record) []Field
	// Summary returns the first words and the texts of the line that tells two actions apart. Without it, that has
	// every param, or with NoSummary nothing.
	Summary   func(params json.RawMessage) (words []string, texts []Field)
	NoSummary bool
	// Answers finds the message that a hold answers. Its record has the hold's params and the facts of its run, with the
	// result of the last ReadBy in that run.
	Answers func(Record) *Message
	ReadBy  string
	// Placement begins the paths of the texts that place a write among others' messages. A card shows those instead.
	Placement []string

	// Stub returns what the adapter would have observed if all had gone well, for a scenario, which carries nothing out.
	Stub func(StubCall) []Fact
	// RunsInScenario says that it only reads a scenario's scratch files, and so keeps its own adapter there.
	RunsInScenario bool
}

// A Record is part of a decision. Any of it may be absent, hostile or of another shape.
type Record struct {
	Params, Result, RunFacts json.RawMessage
	Done                     bool
}

// A Field is a text with a label. An empty one is not shown.
type Field struct {
	Label, Text string
	Long        bool // it gets a block of its own, and not a line
}

// A Message is what somebody else wrote.
type Message struct{ From, Subject, Text string }

// A StubCall is an action that a scenario has been allowed.
type StubCall struct {
	Params   json.RawMessage
	Subjects map[string]string // of its effect
	Given    any               // what the scenario says that the service answers
}

// A Fact is an observation about the run, the agent or a subject.
type Fact struct {
	Scope, Name string
	Value       any
}

// All has each of them.
var All = slices.Concat(core, inSection("model", model), inSection("mail", mail), inSection("moltbook", moltbook))

// Find returns the kind of a name, or else the zero Kind, for which generic code has its defaults.
func Find(name string) Kind {
	if i := slices.IndexFunc(All, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return All[i]
	}
	return Kind{}
}

func inSection(section string, family []Kind) []Kind {
	for i := range family {
		family[i].Section = section
	}
	return family
}

// as decodes what it can. What is absent or has another shape leaves less to show.
func as[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
