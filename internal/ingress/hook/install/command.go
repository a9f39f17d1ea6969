package install

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Deadline is how long a hook takes at most, unless its flag says otherwise. It is over the ledger's ten seconds for
// its lock.
const Deadline = 20 * time.Second

// A Command is a `writ hook HOST` with its flags. Its first word is the program's absolute path.
type Command struct{ Words []string }

// Flag returns the value that the command gives a flag, or "".
func (c Command) Flag(name string) (value string) {
	for i, word := range c.Words {
		if joined, found := strings.CutPrefix(word, "--"+name+"="); found {
			value = joined
		} else if word == "--"+name && i+1 < len(c.Words) {
			value = c.Words[i+1]
		}
	}
	return value
}

func (c Command) deadline() time.Duration {
	d, _ := time.ParseDuration(c.Flag("deadline")) // the hook itself refuses a faulty one
	return cmp.Or(d, Deadline)
}

// patience is how long a host is to wait. That is well past the deadline, since it runs the call when it gives up.
func (c Command) patience() time.Duration { return c.deadline() + 40*time.Second }

// isWrits tells Writ's hook from another program's, also if the program has been renamed.
func (c Command) isWrits(host hook.Host) bool {
	i := slices.Index(c.Words, "hook")
	if i < 1 || !slices.Contains(c.Words[i:], host.Name) {
		return false
	}
	return programName.MatchString(filepath.Base(c.Words[0])) || programName.MatchString(filepath.Base(c.Words[i-1])) ||
		filepath.Base(c.Flag("config")) == "writ.yaml"
}

const partPattern = `'[^']*'|"[^"]*"|\\.|[^'"\\\s|&;]+`

var (
	programName = lazyregexp.New(`^writ($|[-_.])`)
	plainWord   = lazyregexp.New(`^[a-z-]+$`)
	shellPart   = lazyregexp.New(partPattern)
	shellWord   = lazyregexp.New(`(?:` + partPattern + `)+|[|&;]`)
)

// line returns the command for a shell.
func (c Command) line() string {
	words := slices.Clone(c.Words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// readLine returns the first command of a line, as Writ or a person would write it.
func readLine(line, home string) (c Command) {
	for _, word := range shellWord.FindAllString(line, -1) {
		if strings.Contains("|&;", word) {
			break
		}
		if strings.HasPrefix(word, "~/") {
			word = "$HOME" + word[1:]
		}
		c.Words = append(c.Words, shellPart.ReplaceAllStringFunc(word, func(part string) string {
			switch part[0] {
			case '\'':
				return part[1 : len(part)-1]
			case '\\':
				return part[1:]
			}
			return strings.NewReplacer(`"`, "", "$HOME", home, "${HOME}", home).Replace(part)
		}))
	}
	return c
}
