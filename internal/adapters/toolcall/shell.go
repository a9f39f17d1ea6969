package toolcall

import (
	"regexp"
	"strings"
	"unicode"
)

// A command is a shell's command line, as far as it can be read without running it.
type command struct {
	Words    []string `json:"words"`    // of a simple command, without their quotes
	Compound bool     `json:"compound"` // it is more than words: a list, a pipe, a redirection or an expansion
	Flat     string   `json:"flat"`     // all of it on one line, with no quotes or backslashes
}

// These redirections at its end move no data anywhere.
var harmless = regexp.MustCompile(`(?:[ \t]+(?:2>&1|[12]?>[ \t]*/dev/null))+$`)

// Hosts write a commit's message so. With its delimiter in quotes, a here-document is a constant. Older shells misread
// one that has a double quote, a dollar sign, a backquote or a backslash, so that stays a substitution.
var hereText = regexp.MustCompile(`"\$\(cat <<'EOF'\n([^"$\x60\\]*)\nEOF\n *\)"$`)

// plain returns the line without what only looks like more than words.
func plain(line string) string {
	line = harmless.ReplaceAllString(strings.Trim(line, " \t\n"), "") // other spaces are part of a word
	m := hereText.FindStringSubmatchIndex(line)
	if m == nil || strings.Contains(line[m[2]:m[3]], "EOF") || strings.ContainsAny(line[:m[0]], `"'\`) {
		return line
	}
	return line[:m[0]] + `"` + strings.TrimRight(line[m[2]:m[3]], "\n") + `"` // as a substitution does
}

var unquote = strings.NewReplacer("\\\n", "", `\`, "", `"`, "", `'`, "", "\n", " ; ")

// readCommand takes whatever it is unsure of for compound.
func readCommand(line string) *command {
	c := &command{Words: []string{}, Flat: strings.Join(strings.Fields(unquote.Replace(line)), " ")}
	var word strings.Builder
	var quote rune
	inWord, escaped := false, false
	for _, r := range plain(line) + " " {
		switch {
		case escaped:
			escaped = false
			if quote == '"' && !strings.ContainsRune("$`\"\\", r) {
				word.WriteRune('\\')
			}
			word.WriteRune(r)
			c.Compound = c.Compound || r == '\n'
		case r == quote && quote != 0:
			quote = 0
		case quote == '\'':
			word.WriteRune(r)
		case r == '\\':
			escaped, inWord = true, true
		case r == '$' || r == '`':
			c.Compound = true
		case quote == '"':
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote, inWord = r, true
		case r == ' ' || r == '\t':
			if inWord {
				c.Words = append(c.Words, word.String())
			}
			word.Reset()
			inWord = false
		case strings.ContainsRune(";&|<>(){}!#", r) || unicode.IsControl(r):
			c.Compound = true
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	c.Compound = c.Compound || inWord
	if c.Compound {
		c.Words = []string{}
	}
	return c
}

var home = strings.NewReplacer("${HOME}", "~", "$HOME", "~", "${PWD}", ".", "$PWD", ".", "$(pwd)", ".")

// pieces returns whatever in the line could be a path, also inside quotes, where another shell or a script may read it.
func (c *command) pieces() []string {
	parts := func(r rune) bool { return strings.ContainsRune(" ;&|<>(){}`,=@:", r) }
	return strings.FieldsFunc(home.Replace(c.Flat), parts)
}

var remote = regexp.MustCompile(`\b(?:ssh|sftp) [^;&|@]*@([\w-]+(?:\.[\w-]+)+)|\w@([\w-]+(?:\.[\w-]+)+):`)

// remotes returns the hosts that are written as ssh, scp and Git take them, which in prose would be mail addresses.
func (c *command) remotes() (hosts []string) {
	if c == nil {
		return nil
	}
	for _, match := range remote.FindAllStringSubmatch(c.Flat, -1) {
		hosts = append(hosts, match[1]+match[2])
	}
	return hosts
}
