package shell

import (
	"slices"
	"strings"
)

type option struct {
	name  string
	value word
}

// among reports whether a name is in a list with spaces between its entries.
func among(list, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(" "+list+" ", " "+name+" ")
}

func has(options []option, names string) bool {
	return slices.ContainsFunc(options, func(o option) bool { return among(names, o.name) })
}

func values(options []option, names string) (all []word) {
	for _, o := range options {
		if among(names, o.name) {
			all = append(all, o.value)
		}
	}
	return all
}

// split reads arguments as getopt does, given the options that take a value. With inOrder, the first operand ends the
// options. The word -- is returned as an option.
func split(args []word, valued string, inOrder bool) (options []option, operands []word) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() word {
			if i++; i < len(args) {
				return args[i]
			}
			return word{}
		}
		name, value, assigns := strings.Cut(arg.text, "=")
		switch {
		case arg.text == "--":
			return append(options, option{name: "--"}), append(operands, args[i+1:]...)
		case (len(arg.text) < 2 || arg.text[0] != '-') && inOrder:
			return options, args[i:]
		case len(arg.text) < 2 || arg.text[0] != '-':
			operands = append(operands, arg)
		case among(valued, arg.text):
			options = append(options, option{arg.text, next()})
		case arg.text[1] == '-' || assigns && len(name) > 2 && among(valued, name):
			options = append(options, option{name, arg.with(value)})
		default:
			for at := 1; at < len(arg.text); at++ {
				o := option{name: "-" + arg.text[at:at+1]}
				if among(valued, o.name) {
					if o.value = arg.with(arg.text[at+1:]); o.value.text == "" {
						o.value = next()
					}
					at = len(arg.text)
				}
				options = append(options, o)
			}
		}
	}
	return options, operands
}

// subcommand finds the longest name in a table that a command begins with, such as "docker compose exec", and returns
// the arguments of that. Options between the words of the name come first among them.
func subcommand[T any](table map[string]T, words []word) (entry T, args []word, found bool) {
	name, rest := words[0].text, words[1:]
	var passed []word
	for range 3 {
		if e, listed := table[name]; listed {
			entry, args, found = e, slices.Concat(passed, rest), true
		}
		_, operands := split(rest, globalOptions[name], true)
		if len(operands) == 0 {
			break
		}
		passed = slices.Concat(passed, rest[:len(rest)-len(operands)])
		name, rest = name+" "+operands[0].text, operands[1:]
	}
	return entry, args, found
}

const (
	dockerGlobal  = "-H --host --context --config"
	composeGlobal = "-f --file -p --project-name --profile --env-file --project-directory"
	kubectlGlobal = "-n --namespace --context --kubeconfig --cluster -s --server"
	uvGlobal      = "--directory --project"
	npmGlobal     = "--prefix -C --dir --cwd -w --workspace -F --filter"
	gitGlobal     = "-c --git-dir --work-tree --namespace"
)

// globalOptions are those that take a value before a subcommand.
var globalOptions = map[string]string{
	"docker": dockerGlobal, "docker compose": composeGlobal, "docker-compose": composeGlobal, "kubectl": kubectlGlobal,
	"uv": uvGlobal, "npm": npmGlobal, "pnpm": npmGlobal, "yarn": npmGlobal, "poetry": "-C --directory", "git": gitGlobal,
}
