package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxTurns = 20 // of a for loop that are read one by one

// A reader follows each way through a line, and gathers its parts.
type reader struct {
	Place
	parts      []Part
	unreadable string

	functions map[string]*syntax.Stmt
	written   map[string]stream // what the line itself has put in a file, by its clean absolute name

	steps, expanded, fields int // against the limits
}

// A frame is what a command inherits from those around it.
type frame struct {
	stdin       stream
	depth       int
	elsewhere   bool // it runs in a container or on another host
	guessedFrom *int
}

// A stream is what is known of a command's input or output.
type stream struct {
	text  string
	exact bool // the text is all of it
	names bool // the text is patterns, one a line, and each line of the stream is a file that one matches
	fed   bool // it is not the terminal
	here  bool // it is a here-document, so the text is all of it but for the values of variables
}

func (a stream) then(b stream) stream {
	return stream{text: a.text + b.text, exact: a.exact && b.exact, fed: true}
}

// A result is the shell after a command that has succeeded, the same after one that has failed, and its output.
type result struct {
	ok, failed state
	out        stream
}

func both(s state) result { return result{ok: s, failed: s, out: stream{fed: true}} }

func (r result) either() state { return merge(r.ok, r.failed) }

// giveUp notes that the parts are not all that the line could run.
func (r *reader) giveUp(why string) { r.unreadable = cmp.Or(r.unreadable, why) }

// enter counts a step, and reports whether the line is still within the limits.
func (r *reader) enter(f *frame) bool {
	r.steps++
	f.depth++
	if r.steps > maxSteps || f.depth > maxDepth || len(r.parts) >= maxParts || r.expanded > maxExpanded ||
		r.fields > maxWords {
		r.giveUp("it is too long or too deeply nested to follow")
	}
	return r.unreadable == ""
}

func (r *reader) list(stmts []*syntax.Stmt, s state, f frame) result {
	res := both(s)
	for i, st := range stmts {
		next := r.statement(st, res.either(), f)
		if i > 0 {
			next.out = res.out.then(next.out)
		}
		res = next
	}
	return res
}

func (r *reader) statement(st *syntax.Stmt, s state, f frame) (res result) {
	if !r.enter(&f) {
		return both(s)
	}
	redirections := r.redirections(st.Redirs, s, &f)
	var first int
	if call, simple := st.Cmd.(*syntax.CallExpr); simple {
		res, first = r.call(call, s, f)
	} else {
		res = r.compound(st.Cmd, s, f)
		first = len(r.parts)
	}
	res.out = r.redirect(redirections, first, s, f, res.out)
	switch {
	case st.Background || st.Coprocess:
		return both(s)
	case st.Negated:
		res.ok, res.failed = res.failed, res.ok
	}
	return res
}

func (r *reader) compound(cmd syntax.Command, s state, f frame) result {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return r.binary(cmd, s, f)
	case *syntax.Block:
		return r.list(cmd.Stmts, s, f)
	case *syntax.Subshell:
		return result{s, s, r.list(cmd.Stmts, s, f).out}
	case *syntax.IfClause:
		return both(r.branches(cmd, s, f))
	case *syntax.WhileClause:
		return both(r.loop(slices.Concat(cmd.Cond, cmd.Do), s, f))
	case *syntax.ForClause:
		return both(r.forLoop(cmd, s, f))
	case *syntax.CaseClause:
		r.substitute(cmd.Word, s, f)
		for _, item := range cmd.Items {
			r.words(item.Patterns, s, f)
			s = merge(s, r.list(item.Stmts, s, f).either())
		}
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			r.functions[cmd.Name.Value] = cmd.Body
		}
		r.statement(cmd.Body, state{dirs: s.dirs}, f) // a later line may call it
	case *syntax.DeclClause:
		return both(r.declare(cmd, s, f))
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return r.statement(cmd.Stmt, s, f)
		}
	case *syntax.CoprocClause:
		r.statement(cmd.Stmt, s, f)
	default: // a test or arithmetic
		r.substitute(cmd, s, f)
	}
	return both(s)
}

func (r *reader) binary(cmd *syntax.BinaryCmd, s state, f frame) result {
	f.depth-- // a long list is not a deep one
	left := r.statement(cmd.X, s, f)
	switch cmd.Op {
	case syntax.AndStmt:
		right := r.statement(cmd.Y, left.ok, f)
		return result{right.ok, merge(right.failed, left.failed), left.out.then(right.out)}
	case syntax.OrStmt:
		right := r.statement(cmd.Y, left.failed, f)
		return result{merge(left.ok, right.ok), right.failed, stream{text: left.out.text + right.out.text, fed: true}}
	}
	f.stdin = left.out
	right := r.statement(cmd.Y, s, f)
	s = merge(s, right.either()) // zsh runs the last of a pipe in the shell itself
	return result{s, s, right.out}
}

func (r *reader) branches(clause *syntax.IfClause, s state, f frame) state {
	condition := r.list(clause.Cond, s, f)
	then := r.list(clause.Then, condition.ok, f).either()
	switch {
	case len(clause.Cond) == 0: // an else
		return then
	case clause.Else == nil:
		return merge(then, condition.failed)
	}
	return merge(then, r.branches(clause.Else, condition.failed, f))
}

// loop reads a body until another turn would begin in a state that it has been read in.
func (r *reader) loop(body []*syntax.Stmt, s state, f frame) state {
	for r.enter(&f) {
		next := merge(s, r.list(body, s, f).either())
		if slices.Contains(s.dirs, "") {
			next.dirs = s.dirs
		} else if !slices.Equal(next.dirs, s.dirs) {
			next.dirs = []string{s.dirs[0], ""}
		}
		if next.equal(s) {
			break
		}
		s = next
	}
	return s
}

func (r *reader) forLoop(clause *syntax.ForClause, s state, f frame) state {
	over, isList := clause.Loop.(*syntax.WordIter)
	if !isList {
		r.substitute(clause.Loop, s, f)
		return r.loop(clause.Do, s, f)
	}
	items := r.words(over.Items, s, f)
	if len(items) == 0 || len(items) > maxTurns {
		items = []word{unknown("$" + over.Name.Value)}
	}
	for _, item := range items {
		if s = s.set(over.Name.Value, false, item); item.unknown || isPattern(item.text) { // it may be several
			s = r.loop(clause.Do, s, f)
		} else {
			s = merge(r.list(clause.Do, s, f).either(), s)
		}
	}
	return s
}

func (r *reader) declare(clause *syntax.DeclClause, s state, f frame) state {
	export := clause.Variant.Value == "export"
	for _, a := range clause.Args {
		if step := f; !r.enter(&step) {
			break
		} else if a.Name != nil {
			s = r.assign(a, export, s, f)
		} else if r.substitute(a, s, f); a.Value.Lit() == "" || strings.HasPrefix(a.Value.Lit(), "-n") {
			for name := range s.vars { // it names a variable in a way that is not followed
				s = s.forget(name)
			}
		}
	}
	return s
}

func (r *reader) assign(a *syntax.Assign, export bool, s state, f frame) state {
	name := a.Name.Value
	switch {
	case len(s.vars) > maxVariables:
		r.giveUp("it sets too many variables to follow")
		return s
	case a.Naked:
		return s.set(name, export, r.lookup(name, s)...)
	case a.Append || a.Index != nil:
		r.substitute(a, s, f)
		return s.forget(name)
	case a.Array != nil:
		var values []word
		for _, element := range a.Array.Elems {
			if element.Value != nil {
				values = append(values, r.words([]*syntax.Word{element.Value}, s, f)...)
			}
		}
		return s.set(name, export, values...)
	}
	return s.set(name, export, r.literal(a.Value, s, f))
}

// call reads a simple command, and also returns the index of its first part.
func (r *reader) call(call *syntax.CallExpr, s state, f frame) (result, int) {
	words, own := r.words(call.Args, s, f), s
	if len(call.Assigns) > maxVariables {
		r.giveUp("it sets too many variables to follow")
		return both(s), len(r.parts)
	}
	for _, a := range call.Assigns {
		own = r.assign(a, len(words) > 0, own, f)
	}
	first := len(r.parts)
	if len(words) == 0 {
		return both(own), first
	}
	res := r.run(command{words: words}, own, f)
	for _, a := range call.Assigns { // they were for this command alone
		name := a.Name.Value
		res.ok, res.failed = res.ok.restore(name, s), res.failed.restore(name, s)
	}
	if body := r.functions[words[0].text]; body != nil {
		res = both(merge(res.either(), r.statement(body, withArguments(own, words[1:]), f).either()))
	}
	return res, first
}

func (s state) restore(name string, from state) state {
	s = s.forget(name) // which makes the map its own
	if v, was := from.vars[name]; was {
		s.vars[name] = v
	} else {
		delete(s.vars, name)
	}
	return s
}

func withArguments(s state, arguments []word) state {
	for i, argument := range arguments[:min(len(arguments), 9)] {
		s = s.set(strconv.Itoa(i+1), false, argument)
	}
	return s.set("@", false, arguments...).set("*", false, arguments...)
}

// script reads a text that a part hands to a shell.
func (r *reader) script(text word, part int, s state, f frame) result {
	file, err := parse(text.text)
	r.parts[part].Opaque = r.parts[part].Opaque || text.unknown || err != nil
	if err != nil {
		return both(s)
	}
	r.parts[part].Wraps = true
	r.expanded += len(text.text)
	if text.unknown && len(file.Stmts) == 1 && strings.HasPrefix(text.text, "$") { // there is nothing to read
		return both(s)
	}
	return r.list(file.Stmts, s, f)
}
