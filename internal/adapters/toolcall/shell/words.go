package shell

import (
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// What a process substitution stands as.
const pipeName = "/dev/fd/63"

// A word is expanded as far as the line itself tells.
type word struct {
	text    string
	unknown bool // it has a value that is not known
	splits  bool // and outside quotes, where it can become several words
}

func unknown(text string) word { return word{text: text, unknown: true, splits: true} }

func (w word) with(text string) word { return word{text, w.unknown, w.splits} }

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

func anyUnknown(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.unknown })
}

func joined(words []word) word {
	return word{text: strings.Join(texts(words), " "), unknown: anyUnknown(words)}
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// substitute reads each command that is substituted in a node, also in a branch that expansion would pass over, and
// returns their outputs.
func (r *reader) substitute(node syntax.Node, s state, f frame) map[*syntax.CmdSubst]word {
	outputs := map[*syntax.CmdSubst]word{}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ProcSubst:
			f.stdin.fed = true
			r.list(node.Stmts, s, f)
		case *syntax.CmdSubst:
			first := len(r.parts)
			out := r.list(node.Stmts, s, f).out
			outputs[node] = word{text: out.text}
			if !out.exact && !out.names {
				outputs[node] = unknown("$(" + r.programAt(first) + ")")
			}
		default:
			return true
		}
		return false
	})
	return outputs
}

func (r *reader) programAt(i int) string {
	if i >= len(r.parts) || len(r.parts[i].Words) == 0 {
		return ""
	}
	return r.parts[i].Words[0]
}

func (r *reader) lookup(name string, s state) []word {
	if v, set := s.vars[name]; set {
		return v.values
	}
	value := map[string]string{"HOME": r.Home, "TMPDIR": r.Temp, "IFS": " \t\n", "$": "0", "RANDOM": "0"}[name]
	if name == "PWD" && len(s.dirs) == 1 {
		value = s.dirs[0]
	}
	if value == "" {
		return []word{unknown("$" + name)}
	}
	return []word{{text: value}}
}

// An expansion is that of one word. It notes whether a value was not known.
type expansion struct {
	*reader
	state   state
	named   map[string]bool // the variables in the word; the library also looks up others for its own ends
	unknown bool
}

func (e *expansion) Each(func(string, expand.Variable) bool) { e.unknown = true }

func (e *expansion) Get(name string) expand.Variable {
	if strings.HasPrefix(name, "HOME ") { // ~user, which the library looks up
		return expand.Variable{}
	}
	values := e.lookup(name, e.state)
	if e.expanded += len(joined(values).text); e.expanded > maxExpanded {
		values = []word{unknown("$")}
	}
	e.unknown = e.unknown || anyUnknown(values) && (e.named[name] || name != "PWD")
	if len(values) != 1 || name == "@" || name == "*" {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: texts(values)}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: values[0].text}
}

// expand gives the library what is known, and takes a word that it fails on for one that is not.
func (r *reader) expand(w *syntax.Word, s state, f frame, as func(*expand.Config) ([]string, error)) []word {
	outputs := r.substitute(w, s, f)
	e := &expansion{reader: r, state: s, named: map[string]bool{}}
	syntax.Walk(w, func(node syntax.Node) bool {
		if p, isParameter := node.(*syntax.ParamExp); isParameter && p.Param != nil {
			e.named[p.Param.Value] = true
		}
		_, isCommand := node.(*syntax.CmdSubst)
		return !isCommand
	})
	fields, err := as(&expand.Config{
		Env: e,
		CmdSubst: func(to io.Writer, subst *syntax.CmdSubst) error {
			e.unknown = e.unknown || outputs[subst].unknown
			_, err := io.WriteString(to, outputs[subst].text)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return pipeName, nil },
	})
	if err != nil {
		return []word{unknown("$()")}
	}
	splits := e.unknown && slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		_, isParameter := part.(*syntax.ParamExp)
		_, isCommand := part.(*syntax.CmdSubst)
		return isParameter || isCommand
	})
	words := make([]word, len(fields))
	for i, field := range fields {
		words[i] = word{field, e.unknown, splits}
		r.expanded += len(field)
	}
	r.fields += len(fields)
	return words
}

func (r *reader) words(written []*syntax.Word, s state, f frame) (words []word) {
	for _, w := range written {
		words = append(words, r.expand(w, s, f, func(c *expand.Config) (fields []string, _ error) {
			for field, err := range expand.FieldsSeq(c, w) {
				if r.expanded += len(field); err != nil || r.expanded > maxExpanded || r.fields+len(fields) > maxWords {
					r.giveUp("it expands to too much, or in a way that is not followed")
					return fields, err
				}
				fields = append(fields, field)
			}
			return fields, nil
		})...)
		if r.unreadable != "" {
			break
		}
	}
	return words
}

// literal expands a word that stays one, as the value of a variable does.
func (r *reader) literal(w *syntax.Word, s state, f frame) word {
	return r.single(w, s, f, expand.Literal)
}

func (r *reader) single(w *syntax.Word, s state, f frame, as func(*expand.Config, *syntax.Word) (string, error)) word {
	if w == nil {
		return word{}
	}
	return r.expand(w, s, f, func(c *expand.Config) ([]string, error) {
		text, err := as(c, w)
		return []string{text}, err
	})[0]
}
