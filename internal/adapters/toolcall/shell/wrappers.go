package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A wrapper is a program that runs the command in its last words.
type wrapper struct {
	valued string // the options that take a value, besides those of the next two fields
	chdir  string // those that name the folder to run it in
	script string // those whose value is a line for a shell
	idle   string // those with which it runs nothing
	skip   int    // the operands before the command

	joins     bool // it joins the words, and hands them to a shell
	elsewhere bool // the command runs in a container or on another host
	inShell   bool // the command runs in the shell itself
	packages  bool // the program may have a version after an @
}

const (
	containerOptions = dockerGlobal + " " + composeGlobal + ` -e --env -u --user -w --workdir -v --volume --mount --name
		--network --net --publish --platform --entrypoint -l --label -m --memory --cpus --gpus -h --hostname --restart
		--add-host --cap-add --cap-drop --device --pull --shm-size --security-opt --tmpfs --ulimit --link --index`
	sshOptions = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
	uvOptions  = `--with --with-requirements --with-editable -p --python --extra --group --only-group --package --from
		--env-file --index --index-url --project`
)

var (
	container = wrapper{valued: strings.Join(strings.Fields(containerOptions), " "), skip: 1, elsewhere: true}
	uvRun     = wrapper{valued: strings.Join(strings.Fields(uvOptions), " "), chdir: "--directory", packages: true}
	npmExec   = wrapper{valued: "-p --package -w --workspace -F --filter --prefix", chdir: "-C --dir --cwd",
		script: "-c --call", packages: true}
	condaRun = wrapper{valued: "-n --name -p --prefix", chdir: "--cwd"}
)

var wrappers = map[string]wrapper{
	"command": {idle: "-v -V", inShell: true}, "builtin": {inShell: true}, "eval": {joins: true, inShell: true},
	"exec": {valued: "-a"}, "time": {valued: "-f -o --format --output"}, "nohup": {}, "setsid": {}, "busybox": {},
	"env":  {valued: "-u --unset", chdir: "-C --chdir", script: "-S --split-string"},
	"sudo": {valued: "-u -g -h -p -r -t -C -T -U --user --group", chdir: "-D --chdir", idle: "-l -v"},
	"doas": {valued: "-u -C"}, "su": {valued: "-s -g", script: "-c --command", skip: 1},
	"timeout": {valued: "-k -s --kill-after --signal", skip: 1}, "gtimeout": {valued: "-k -s", skip: 1},
	"nice": {valued: "-n --adjustment"}, "ionice": {valued: "-c -n"}, "stdbuf": {valued: "-i -o -e"}, "unbuffer": {},
	"caffeinate": {valued: "-t -w"}, "xvfb-run": {valued: "-s -n --server-args"}, "cross-env": {},
	"watch": {valued: "-n --interval", joins: true}, "flock": {valued: "-w -E", script: "-c --command", skip: 1},
	"xargs":    {valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"},
	"parallel": {valued: "-a -I -j -n --jobs", joins: true},
	"trap":     {joins: true, idle: "-l -p"},

	"uv run": uvRun, "uv tool run": uvRun, "uvx": uvRun, "pipx run": {valued: "--spec --python", packages: true},
	"poetry run": {chdir: "-C --directory"}, "pipenv run": {}, "pdm run": {}, "rye run": {}, "bundle exec": {},
	"conda run": condaRun, "mamba run": condaRun, "micromamba run": condaRun, "direnv exec": {skip: 1},
	"npx": npmExec, "npm exec": npmExec, "npm x": npmExec, "pnpm exec": npmExec, "pnpm dlx": npmExec, "pnpx": npmExec,
	"yarn exec": npmExec, "yarn dlx": npmExec, "bunx": npmExec, "bun x": npmExec, "rustup run": {skip: 1},

	"docker run": {valued: container.valued, skip: 1, elsewhere: true}, "docker exec": container,
	"docker compose run": container, "docker compose exec": container, "docker-compose run": container,
	"docker-compose exec": container, "podman run": container, "podman exec": container,
	"kubectl exec": {valued: kubectlGlobal + " -c --container", skip: 1, elsewhere: true},
	"ssh":          {valued: sshOptions, skip: 1, joins: true, elsewhere: true},
}

var (
	shells         = "sh bash zsh dash ksh ash fish"
	assignment     = lazyregexp.New(`^[A-Za-z_]\w*=`)
	packageVersion = lazyregexp.New(`^([\w-]+)(@[\w.^~-]+|==[\w.]+)$`)
)

// unwrap reads what a wrapper, a shell or find runs. It leaves the part only its own words.
func (r *reader) unwrap(c command, part int, s state, f frame) (res result, wraps bool) {
	switch name := c.words[0].text; {
	case name == "find":
		return r.find(c.words[1:], part, s, f), true
	case among(shells, name):
		return result{s, s, r.shell(c.words[1:], part, s.child(), f).out}, true
	case name == "source" || name == ".":
		return r.scriptFile(c.words[1:], part, s, f), true
	}
	w, args, wraps := subcommand(wrappers, c.words)
	if !wraps {
		return both(s), false
	}
	options, rest := w.read(args)
	if has(options, w.idle) {
		return both(s), true
	}
	r.parts[part].Words = r.parts[part].Words[:max(1, len(c.words)-len(rest))]
	inner, rest := w.environment(options, rest, s)
	if len(inner.vars) > maxVariables {
		r.giveUp("it sets too many variables to follow")
	}
	if f.elsewhere = f.elsewhere || w.elsewhere; w.elsewhere {
		inner = state{dirs: []string{""}, vars: map[string]variable{"HOME": {values: []word{unknown("$HOME")}}}}
	}
	switch c.words[0].text {
	case "xargs", "parallel":
		rest, f.stdin = withInput(options, rest, f.stdin), stream{fed: true}
	case "trap":
		rest = slices.DeleteFunc(slices.Clone(rest[:min(1, len(rest))]), func(w word) bool { return w.text == "-" })
	}
	if scripts := values(options, w.script); len(scripts) > 0 {
		res = r.script(joined(append(scripts, rest...)), part, inner.child(), f)
	} else if len(rest) == 0 {
		return both(s), true
	} else if w.joins {
		res = r.script(joined(rest), part, inner, f)
		r.keepOpaqueWords(part, c.words)
	} else {
		r.parts[part].Wraps = true
		lead := strings.TrimSpace(c.lead + " " + strings.Join(r.parts[part].Words, " "))
		res = r.run(command{w.program(rest), lead}, inner, f)
	}
	if !w.inShell {
		res.ok, res.failed = s, s
	}
	return res, true
}

// keepOpaqueWords gives a part its words back if they could not be read as a script, so that policy sees them.
func (r *reader) keepOpaqueWords(part int, words []word) {
	if r.parts[part].Opaque {
		r.parts[part].Words = texts(words)
	}
}

// read returns a wrapper's options, which may also follow the operands that it skips, and the command.
func (w wrapper) read(args []word) (options []option, rest []word) {
	valued := strings.Join([]string{w.valued, w.chdir, w.script}, " ")
	options, rest = split(args, valued, true)
	if len(rest) > 0 && rest[0].text == "-" { // as in env - and su -
		rest = rest[1:]
	}
	more, rest := split(rest[min(w.skip, len(rest)):], valued, true)
	return append(options, more...), rest
}

// environment returns the state that a wrapper gives its command, and that command without assignments before it.
func (w wrapper) environment(options []option, rest []word, s state) (state, []word) {
	for _, dir := range values(options, w.chdir) {
		s = s.in(dir)
	}
	for !w.joins && len(rest) > 0 && len(s.vars) <= maxVariables && assignment.MatchString(rest[0].text) {
		name, value, _ := strings.Cut(rest[0].text, "=")
		s, rest = s.set(name, true, rest[0].with(value)), rest[1:]
	}
	return s, rest
}

func (w wrapper) program(words []word) []word {
	if !w.packages {
		return words
	} else if strings.HasSuffix(words[0].text, ".py") {
		return append([]word{{text: "python"}}, words...)
	}
	return append([]word{words[0].with(packageVersion.ReplaceAllString(words[0].text, "$1"))}, words[1:]...)
}

// withInput returns the words that xargs or parallel runs.
func withInput(options []option, words []word, in stream) []word {
	items := []word{unknown("$(input)")}
	if i := slices.IndexFunc(words, func(w word) bool { return w.text == ":::" }); i >= 0 {
		words, items = words[:i], words[i+1:]
	} else if (in.exact || in.names) && !has(options, "-a --arg-file -d --delimiter") &&
		!strings.ContainsAny(in.text, `"'\`) {
		items = nil
		for field := range strings.FieldsSeq(in.text) {
			items = append(items, word{text: field})
		}
	}
	if len(words) == 0 {
		return nil
	}
	placeholder := cmp.Or(cmp.Or(values(options, "-I -J --replace")...).text, "{}")
	if replaced, found := replace(words, placeholder, items); found {
		return replaced
	}
	return slices.Concat(words, items)
}

// replace puts items in place of a placeholder. In a script, it stays a variable whose value is not known.
func replace(words []word, placeholder string, items []word) (replaced []word, found bool) {
	for _, w := range words {
		switch {
		case !strings.Contains(w.text, placeholder):
			replaced = append(replaced, w)
			continue
		case strings.ContainsAny(w.text, " \t\n") && (len(items) != 1 || items[0].unknown), len(items) > maxTurns:
			replaced = append(replaced, w.with(strings.ReplaceAll(w.text, placeholder, "${input}")))
		default:
			for _, item := range items {
				text := strings.ReplaceAll(w.text, placeholder, item.text[:min(len(item.text), maxValue)])
				replaced = append(replaced, word{text, w.unknown || item.unknown, w.splits})
			}
		}
		found = true
	}
	return replaced, found
}

// shell reads what sh runs: the line after -c, a file, or its standard input.
func (r *reader) shell(args []word, part int, s state, f frame) result {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg.text, "+") { // it turns an option off
			args[i].text = "-" + arg.text[1:]
		}
	}
	options, operands := split(args, "-o -O --rcfile --init-file", true)
	switch {
	case has(options, "-n --version --help"):
		return both(s)
	case has(options, "-c") && len(operands) > 0:
		if !operands[0].unknown {
			r.parts[part].Words = r.parts[part].Words[:1+len(args)-len(operands)]
		}
		return r.script(operands[0], part, withArguments(s, operands[min(2, len(operands)):]), f)
	case has(options, "-s") || len(operands) == 0:
		operands = append([]word{{text: "-"}}, operands...)
	}
	return r.scriptFile(operands, part, s, f)
}

// scriptFile reads a script only if the line itself has its text. Any other file is the project's code.
func (r *reader) scriptFile(args []word, part int, s state, f frame) result {
	if len(args) == 0 {
		return both(s)
	}
	content := r.content(args[0], s)
	if among("- /dev/stdin /dev/fd/0 /proc/self/fd/0", args[0].text) {
		content, f.stdin = f.stdin, stream{fed: true}
		r.parts[part].Opaque = content.fed && !content.exact
	} else if _, written := r.written[cleanName(s, args[0])]; written || args[0].text == pipeName {
		r.parts[part].Opaque = !content.exact
	}
	if content.text == "" {
		return both(s)
	}
	return r.script(word{text: content.text}, part, withArguments(s, args[1:]), f)
}

var (
	commandOptions = "-c -x --command --cmd --exec --run -Command"
	commandInCode  = lazyregexp.New(
		`\b(?:system|popen|Popen|exec|execSync|spawn|spawnSync|run|call|check_call|check_output)\s*\(\s*` +
			`(?:f?"([^"]+)"|f?'([^']+)'|\[([^\]]+)\])`)
	listMarks = strings.NewReplacer(",", " ")
)

// guess reads what looks like a command among the words of a program that may be a wrapper.
func (r *reader) guess(part int, words []word, input string, s state, f frame) {
	f.guessedFrom = &part
	script := func(text string) {
		if file, err := parse(text); err == nil {
			r.list(file.Stmts, s.child(), f)
		}
	}
	for _, m := range commandInCode.FindAllStringSubmatch(joined(words).text+"\n"+input, maxTurns) {
		script(m[1] + m[2] + listMarks.Replace(m[3]))
	}
	for i := 1; i < min(len(words), maxTurns); i++ {
		before, text := words[i-1].text, words[i].text
		if name, value, assigns := strings.Cut(text, "="); assigns && !strings.Contains(name, " ") {
			before, text = name, strings.TrimPrefix(value, "!")
		}
		first, _, spaced := strings.Cut(text, " ")
		if spaced && (isListed(first) || among(commandOptions, before) && isPlainName(first) && !isInterpreter(words[0])) {
			script(text)
		} else if text == words[i].text && i+1 < len(words) && (isListed(text) || before == "--" && isPlainName(text)) {
			r.run(command{words: words[i:]}, s, f)
			return
		}
	}
}

var (
	isPlainName = lazyregexp.New(`^[a-z][\w.-]*$`).MatchString
	interpreter = lazyregexp.New(`^(python|pypy|psql|sqlite|duckdb)`)
)

// isInterpreter reports whether a program takes another language than the shell's after -c.
func isInterpreter(program word) bool { return interpreter.MatchString(program.text) }

// isListed reports whether a name is that of a wrapper, a shell, or a program that removes files or moves them.
func isListed(name string) bool {
	_, wraps := wrappers[name]
	return among("rm mv find git shred rimraf "+shells, name) || wraps && !among("env exec time watch command eval", name)
}
