// Package shell reads a command line as Bash does, without running any of it, and says which simple commands it could
// run, in which folder, on which files and hosts. It follows lists, pipes, loops, variables, substitutions and the
// programs that run other programs. It judges nothing, and does not look into the scripts that a command runs. Start
// with [Read].
package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A line past one of these limits is unreadable.
const (
	maxLine     = 256 << 10
	maxParts    = 200
	maxSteps    = 2000     // statements, with each turn of a loop
	maxDepth    = 100      // of statements, wrappers and scripts inside each other
	maxExpanded = 1 << 20  // bytes of words and here-documents
	maxWords    = 4096 * 2 // in all

	maxVariables = 200 // each assignment copies them
)

// A Command is what a line would do. It is input.effect.local.command.
type Command struct {
	Words    []string `json:"words"`    // of a line that is one simple command with no expansion
	Compound bool     `json:"compound"` // it is any other line
	Flat     string   `json:"flat"`     // all of it on one line, with no quotes or backslashes

	Parts      []Part `json:"parts"`
	Unreadable string `json:"unreadable,omitempty"` // why the parts are not all that it could run
}

// A Part is one simple command. A wrapper such as sudo is a part, and what it runs is the next.
type Part struct {
	// Words are expanded, except for wildcards. A value that is not known stands as $NAME or $(program). The program has
	// no bin folder before it, and Git has none of its harmless global options.
	Words        []string      `json:"words"`
	Written      string        `json:"written,omitempty"`   // the program as it was written, after its wrappers
	Text         string        `json:"text"`                // the words and standard input, folded
	Dir          string        `json:"dir"`                 // empty if it is not known
	Variables    []string      `json:"variables,omitempty"` // NAME=value, as the line exports them to it
	Redirections []Redirection `json:"redirections,omitempty"`
	Hosts        []Host        `json:"hosts,omitempty"`

	Addressed bool `json:"addressed,omitempty"` // it connects to those hosts and no other
	Expands   bool `json:"expands,omitempty"`   // a word has a value that is not known
	Opaque    bool `json:"opaque,omitempty"`    // it runs a program or a script that is not known
	Wraps     bool `json:"wraps,omitempty"`     // it runs the parts after it
	Fed       bool `json:"fed,omitempty"`       // its standard input is a pipe, a file or a here-document
	// GuessedFrom is set if this only looks like a command, among the words of the part that has this index.
	GuessedFrom *int `json:"guessed_from,omitempty"`

	Files []File `json:"-"`
	Patch string `json:"-"` // the text that it hands to apply_patch, which Codex carries out itself
}

// A Redirection opens a file for a part.
type Redirection struct {
	Operator string `json:"operator"`
	Target   string `json:"target"`
}

// A Place is where a line starts.
type Place struct {
	Dirs       []string // each folder that it may start in, the likeliest first
	Home, Temp string
}

// Read reads a line. What it cannot read, it says in Unreadable.
func Read(line string, at Place) *Command {
	c := &Command{Words: []string{}, Compound: true, Flat: flatten(line), Parts: []Part{}}
	file, err := parse(line)
	if err != nil {
		c.Unreadable = fmt.Sprintf("%.200s", err)
		return c
	}
	r := &reader{Place: at, functions: map[string]*syntax.Stmt{}, written: map[string]stream{}}
	start := state{dirs: at.Dirs}
	r.list(file.Stmts, start, frame{})
	c.Parts, c.Unreadable = append(c.Parts, r.parts...), r.unreadable
	if call := simpleCall(file); call != nil && c.Unreadable == "" {
		plain := &reader{Place: Place{Dirs: at.Dirs, Home: "~"}, written: map[string]stream{}}
		words := plain.words(call.Args, start, frame{})
		if c.Compound = anyUnknown(words) || len(words) != len(call.Args); !c.Compound {
			c.Words = texts(words)
		}
	}
	return c
}

// Join returns the line that runs a list of words as they are.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

func parse(line string) (*syntax.File, error) {
	if len(line) > maxLine {
		return nil, fmt.Errorf("it has more than %d KiB", maxLine>>10)
	}
	// The parser takes a carriage return for a space, and Bash for a letter. Only a # after it is read differently.
	if strings.Contains(line, "\r#") || strings.Contains(line, "\\\r") || strings.Contains(line, "\x00") {
		return nil, errors.New("it has a control character that shells read in different ways")
	}
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

var unquote = strings.NewReplacer("\\\n", "", `\`, "", `"`, "", `'`, "", "\n", " ; ")

func flatten(line string) string { return strings.Join(strings.Fields(unquote.Replace(line)), " ") }

// simpleCall returns the one command of a line that has only words, redirections that move no data, and messages in
// here-documents.
func simpleCall(file *syntax.File) *syntax.CallExpr {
	if len(file.Stmts) != 1 {
		return nil
	}
	st := file.Stmts[0]
	call, simple := st.Cmd.(*syntax.CallExpr)
	simple = simple && !st.Background && !st.Negated && len(call.Assigns) == 0
	for _, rd := range st.Redirs {
		simple = simple && (rd.Word.Lit() == "/dev/null" || rd.Op == syntax.DplOut && rd.Word.Lit() == "1")
	}
	syntax.Walk(st, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp, *syntax.ProcSubst, *syntax.ArithmExp:
			simple = false
		case *syntax.CmdSubst:
			simple = simple && isHereText(node)
		}
		return simple
	})
	if !simple {
		return nil
	}
	return call
}

// isHereText reports whether a substitution is $(cat <<EOF ...), as hosts write a commit's message.
func isHereText(subst *syntax.CmdSubst) bool {
	if len(subst.Stmts) != 1 || len(subst.Stmts[0].Redirs) != 1 || subst.Stmts[0].Redirs[0].Hdoc == nil {
		return false
	}
	call, _ := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	return call != nil && len(call.Assigns) == 0 && len(call.Args) == 1 && call.Args[0].Lit() == "cat"
}
