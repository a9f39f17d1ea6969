package shell

import (
	"slices"
	"strings"
)

// find reads what find deletes and runs, with a pattern in place of each file that it could find.
func (r *reader) find(args []word, part int, s state, f frame) result {
	for len(args) > 0 && among("-H -L -P -E -X -s -x", args[0].text) {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "-") || among("( !", w.text) })
	if end < 0 {
		end = len(args)
	}
	starts, expression := args[:end], args[end:]
	if end == 0 {
		starts = []word{{text: "."}}
	}
	var files []named
	for _, start := range starts {
		files = append(files, named{word: start, use: List})
	}
	res := both(s)
	f.stdin = stream{fed: true}
	for i := 0; i < len(expression); i++ {
		switch action := expression[i].text; {
		case action == "-delete":
			for _, w := range found(starts, expression[:i]) {
				w.text = strings.TrimSuffix(w.text, "/**/*") // with no limit, the folder itself goes too
				files = append(files, named{word: w, use: Remove, recursive: true})
			}
		case among("-fprint -fprint0 -fprintf -fls", action) && i+1 < len(expression):
			files = append(files, named{word: expression[i+1], use: Write})
		case among("-exec -execdir -ok -okdir", action):
			words := expression[i+1:]
			if end := slices.IndexFunc(words, func(w word) bool { return among("; +", w.text) }); end >= 0 {
				words = words[:end]
			}
			if run, _ := replace(words, "{}", found(starts, expression[:i])); len(run) > 0 {
				r.run(command{words: run}, s, f)
			}
			expression = slices.Delete(slices.Clone(expression), i+1, i+1+len(words))
		}
	}
	r.parts[part].Files = place(files, s, f)
	all := found(starts, expression)
	if !anyUnknown(all) && !slices.ContainsFunc(expression, func(w word) bool { return among("-printf -exec", w.text) }) {
		res.out = stream{text: strings.Join(texts(all), "\n"), names: true, fed: true}
	}
	return res
}

// found returns patterns for all that can pass some tests.
func found(starts, tests []word) []word {
	var names []word
	limited, negated := false, false
	for i, test := range append(slices.Clone(tests), word{text: "-o"}) {
		switch {
		case among("-o -or ,", test.text) && !limited, negated && test.text == "(", len(names)*len(starts) > maxTurns:
			return below(starts, []word{{text: "*"}})
		case among("-o -or ,", test.text):
			limited = false
		case negated:
		case among("-name -iname -path -ipath", test.text) && i+1 < len(tests) && !limited:
			name := tests[i+1]
			names, limited = append(names, name.with(strings.TrimPrefix(name.text, "./"))), name.text != "*"
		case test.text == "-empty", test.text == "-prune" && i+1 < len(tests) && tests[i+1].text == "-o":
			limited = true // nothing is lost, or nothing is done
		}
		negated = among("! -not", test.text)
	}
	return below(starts, names)
}

func below(starts, names []word) (all []word) {
	for _, start := range starts {
		for _, name := range names {
			all = append(all, word{text: start.text + "/**/" + name.text, unknown: start.unknown || name.unknown})
		}
	}
	return all
}
