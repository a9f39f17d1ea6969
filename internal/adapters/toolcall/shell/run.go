package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/text"
)

// A command is a simple command whose words are expanded.
type command struct {
	words []word
	lead  string // the words of its wrappers
}

var (
	inBinFolder = lazyregexp.New(`(^|/)(\.?s?bin|Scripts)/[^/]+$`)
	minorPython = lazyregexp.New(`^(python|pip)([23])\.\d+$`)
	harmlessGit = lazyregexp.New(`(?i)^(user\.|color\.|advice\.|init\.defaultbranch|safe\.directory|` +
		`diff\.[a-z]*prefix|(commit|tag)\.gpgsign|` +
		`core\.(quotepath|autocrlf|filemode)|(core\.(editor|pager)|sequence\.editor)=(true|cat|:|)$)`)
)

// These are programs of their own, also after python -m.
var pythonModules = strings.Fields("pip twine uv poetry pipx hatch flit pdm alembic django flask awscli ansible fabric")

// run adds a command and all that it runs, and returns what follows for the shell.
func (r *reader) run(c command, s state, f frame) result {
	if !r.enter(&f) {
		return both(s)
	}
	program, plain, own := c.words[0], plainProgram(c.words), s
	written := strings.TrimSpace(c.lead + " " + joined(c.words[:1+len(c.words)-len(plain)]).text)
	if c.words = plain; plain[0].text == "git" {
		c.words, own = plainGit(c.words, s)
	}
	i := r.add(c, own, f)
	if written != c.words[0].text {
		r.parts[i].Written = written
	}
	name, args := c.words[0].text, c.words[1:]
	if c.words[0].unknown && !strings.Contains(name, "/") || strings.Contains(path.Base(name), "$") ||
		isPattern(name) && name != "[" || runsUnseenCode(name, args, f.stdin) {
		r.parts[i].Opaque = true
	}
	res, wraps := r.unwrap(c, i, s, f)
	if !wraps {
		res = r.builtin(name, args, s, f)
	}
	if strings.Contains(program.text, "/") {
		r.parts[i].Files = append(r.parts[i].Files, place([]named{{word: program, use: Run}}, s, f)...)
	}
	r.describe(i, c.words[:len(r.parts[i].Words)], own, f)
	if content := r.content(c.words[0], s); strings.Contains(name, "/") && isShellScript(content) {
		r.script(word{text: content.text}, i, withArguments(s.child(), args), f)
	}
	return res
}

var isOneValue = lazyregexp.New(`^\$(\w+|\(\S*\))$`).MatchString

// runsUnseenCode reports whether an interpreter gets all of its program from a pipe or a value that is not known.
func runsUnseenCode(name string, args []word, in stream) bool {
	if !among("python python2 python3 pypy3 node ruby perl php", name) {
		return false
	}
	for len(args) > 0 && among("-u -I -B -w", args[0].text) {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || among("- /dev/stdin", args[0].text):
		return in.fed && !in.exact && !in.here
	case len(args) > 1 && among("-c -e -p -r --eval", args[0].text):
		return args[1].unknown && isOneValue(args[1].text)
	}
	return args[0].text == pipeName
}

func isShellScript(content stream) bool {
	first, _, _ := strings.Cut(content.text, "\n")
	return content.exact && (!strings.HasPrefix(first, "#!") || strings.HasSuffix(first, "sh"))
}

func (r *reader) add(c command, s state, f frame) int {
	p := Part{Words: texts(c.words), Variables: s.exported(), Fed: f.stdin.fed, GuessedFrom: f.guessedFrom}
	if s.dirs[0] != "" {
		p.Dir = filepath.Clean(s.dirs[0])
	}
	r.expanded += len(strings.Join(p.Variables, ""))
	r.parts = append(r.parts, p)
	return len(r.parts) - 1
}

// describe fills in what a part does with its own words and input.
func (r *reader) describe(i int, words []word, s state, f frame) {
	p := &r.parts[i]
	spec, args, listed := programFor(words)
	input := f.stdin.text
	if words[0].text == "apply_patch" {
		p.Patch = joined(args).text + "\n" + input
	}
	if p.Wraps || listed && spec.hosts == noHosts {
		input = "" // it is data, or the next part's
	}
	r.expanded += len(input)
	p.Text, p.Expands = text.Fold(strings.TrimSpace(joined(words).text+"\n"+input)), anyUnknown(words)
	if !listed || spec.hosts != noHosts {
		p.Hosts, p.Addressed = spec.hostsOf(args, input, p.Variables, p.Dir)
	}
	files := spec.files(args, input, s)
	if s.dirs[0] != r.Dirs[len(r.Dirs)-1] && (!listed || spec.operands == patternFirst) { // it may read where it runs
		files = append(files, named{word: word{text: "."}, use: Mention})
	}
	p.Files = append(p.Files, place(files, s, f)...)
	if !p.Wraps && !p.Opaque && (!listed || spec.runsCode) && f.guessedFrom == nil {
		r.guess(i, words, input, s, f)
	}
}

// plainProgram gives a program the name that it has on the PATH.
func plainProgram(words []word) []word {
	name := words[0].text
	if inBinFolder.MatchString(name) && !strings.Contains(path.Base(name), "$") {
		name = path.Base(name)
	}
	name = minorPython.ReplaceAllString(strings.TrimSuffix(name, ".exe"), "$1$2")
	if strings.HasPrefix(name, "python") && len(words) > 2 && words[1].text == "-m" &&
		slices.Contains(pythonModules, words[2].text) {
		return words[2:]
	} else if name == words[0].text {
		return words
	}
	return append([]word{{text: name}}, words[1:]...)
}

// plainGit takes out the options before Git's command that only choose its folder or its looks.
func plainGit(words []word, s state) ([]word, state) {
	rest := words[1:]
	for len(rest) > 1 {
		switch option, value := rest[0].text, rest[1]; {
		case option == "-C":
			s, rest = s.in(value), rest[2:]
		case option == "-c" && harmlessGit.MatchString(value.text):
			rest = rest[2:]
		case slices.Contains([]string{"--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs"}, option):
			rest = rest[1:]
		default:
			return append(words[:1:1], rest...), s
		}
	}
	return append(words[:1:1], rest...), s
}

var lineEnds = strings.NewReplacer(`\n`, "\n")

// builtin returns what a command does to the shell, and its output where the words alone tell that.
func (r *reader) builtin(name string, args []word, s state, f frame) result {
	res := both(s)
	options, operands := split(args, "", true)
	says := func(w word) { res.out = stream{text: lineEnds.Replace(w.text) + "\n", exact: !w.unknown, fed: true} }
	switch name {
	case "cd", "pushd":
		if operands = append(operands, r.lookup("HOME", s)...); len(operands) > 0 && operands[0].text != "-" {
			return s.cd(operands[0])
		}
		return s.back()
	case "popd":
		return s.back()
	case "exit":
		res.ok.ended, res.failed.ended = true, true
	case "read", "unset", "mapfile", "readarray", "getopts", "shift", "set":
		for _, changed := range slices.Concat(texts(args), strings.Fields("REPLY @ * 1 2 3 4 5 6 7 8 9")) {
			if _, known := s.vars[changed]; known || changed == "HOME" {
				s = s.forget(changed)
			}
		}
		return both(s)
	case "echo":
		says(joined(operands))
		res.out.exact = res.out.exact && !strings.Contains(res.out.text, `\`) // shells differ on escapes
	case "printf":
		if has(options, "-v") && len(operands) > 0 {
			return both(s.forget(operands[0].text))
		}
		says(formatted(operands))
	case "pwd":
		says(joined(r.lookup("PWD", s)))
	case "which":
		says(joined(operands))
	case "mktemp":
		if options, operands = split(args, "-t --suffix", false); len(operands) == 0 && !has(options, "-p --tmpdir") {
			says(word{text: filepath.Join(r.Temp, "tmp.XXXXXX")})
		} else if len(operands) == 1 && filepath.IsAbs(operands[0].text) {
			says(operands[0])
		}
	case "cat", "tee":
		if res.out = f.stdin; name == "cat" && len(operands) > 0 && operands[0].text != "-" {
			res.out = r.content(operands[0], s)
			res.out.exact = res.out.exact && len(operands) == 1
		}
	default:
		_, filter := map[string]bool{"grep": true, "sort": true, "uniq": true, "head": true, "tail": true}[name]
		res.out.text = f.stdin.text
		res.out.names = f.stdin.names && filter && len(operands) < 2 && !has(options, "-o -c -r -R --only-matching")
	}
	return res
}

// formatted returns what printf prints, if its format has no verb but %s.
func formatted(args []word) word {
	if len(args) == 0 {
		return word{}
	}
	format, values := lineEnds.Replace(args[0].text), args[1:]
	pieces := strings.Split(format, "%s")
	if strings.ContainsAny(strings.Join(pieces, ""), `%\`) || len(pieces) == 1 && len(values) > 0 ||
		len(values)*len(format) > maxValue*maxTurns {
		return unknown(joined(args).text)
	}
	var out strings.Builder
	for first := true; first || len(values) > 0; first = false {
		out.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			out.WriteString(cmp.Or(values[:min(1, len(values))]...).text + piece)
			values = values[min(1, len(values)):]
		}
	}
	return word{text: out.String(), unknown: anyUnknown(args) || strings.Contains(out.String(), `\`)}
}
