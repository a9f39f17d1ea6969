package toolcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each text is read as a command, as recipients, and as a call's arguments. Nothing is run, and no file is read.
func FuzzArgumentsAreReadAsTheirToolWould(f *testing.F) {
	for _, text := range []string{
		`git commit -m 'a; $b' -m "c|d\"\e" f\ g 2>&1 >/dev/null`, "a \"$(cat <<'EOF'\nb; (c)\n\nd's\nEOF\n)\"",
		"a && b `c` # d", " cat é\n", "Ana <Ana@Example.org>; b.en+x@gmail.com", "#General", "a@b.test (c@d.test)",
		`{"a/b": ["x", 1, {"~c": "y", "": "z"}]}`, "cat a\u00a0", "\u2003/bin/ls", "cat a\r",
		"cat \"$(cat <<'EOF'\na\n\nEOF\n)\"",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "\uFFFD") // as it is when it comes out of JSON
		checkCommand(t, text)
		checkParties(t, text)
		checkTexts(t, text)
	})
}

// The grammar of a simple command, as POSIX gives it.
const (
	hereDocument = `"\$\(cat <<'EOF'\n((?s:.*?))\n*\nEOF\n *\)"`
	wordPart     = hereDocument + `|'([^']*)'|"((?:[^"\\$\x60]|\\.)*)"|\\(.)|([^ \t\n'"\\$\x60;&|<>()#])`
)

var (
	simpleCommand = regexp.MustCompile(
		`^[ \t\n]*((?:` + wordPart + `|[ \t])*?)(?:[ \t]+(?:2>&1|[12]?>[ \t]*/dev/null))*[ \t\n]*$`)
	shellWord     = regexp.MustCompile(`(?:` + wordPart + `)+`)
	shellWordPart = regexp.MustCompile(wordPart)
	inQuotes      = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

func checkCommand(t *testing.T, line string) {
	quoted := "a '" + strings.ReplaceAll(line, "'", `'\''`) + "'"
	if c := readCommand(quoted); !slices.Equal(c.Words, []string{"a", line}) {
		t.Fatalf("in quotes it is read as %+v", c)
	}
	c := readCommand(line)
	if c.Compound && len(c.Words) > 0 || strings.ContainsAny(c.Flat, "\n'\"\\") {
		t.Fatalf("read as %+v", c)
	} else if c.Compound {
		return
	}
	match := simpleCommand.FindStringSubmatch(line)
	if match == nil {
		t.Fatalf("read as the words %q, but it is no simple command", c.Words)
	}
	var want []string
	for _, written := range shellWord.FindAllString(match[1], -1) {
		var word strings.Builder
		for _, part := range shellWordPart.FindAllStringSubmatch(written, -1) {
			word.WriteString(part[1] + part[2] + inQuotes.Replace(part[3]) + part[4] + part[5])
		}
		want = append(want, word.String())
	}
	if !slices.Equal(c.Words, want) {
		t.Fatalf("read as %q, but a shell reads %q", c.Words, want)
	}
}

func checkParties(t *testing.T, text string) {
	found, err := parties(text)
	if err != nil {
		return
	}
	if len(found) < strings.Count(text, "@") {
		t.Fatalf("an address is missing from %q", found)
	}
	for _, party := range found {
		if again, err := parties(party); err != nil || !slices.Equal(again, []string{party}) {
			t.Fatalf("the party %q is read again as %q, %v", party, again, err)
		}
	}
}

func checkTexts(t *testing.T, text string) {
	var arguments map[string]any
	if json.Unmarshal([]byte(text), &arguments) != nil {
		return
	}
	for _, found := range Texts("", arguments) {
		var value any = arguments
		for _, step := range strings.Split(found.Path, "/")[1:] {
			if list, ok := value.([]any); ok {
				i, _ := strconv.Atoi(step)
				value = list[i]
			} else {
				value = value.(map[string]any)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
			}
		}
		if value != found.Text {
			t.Fatalf("%q leads to %v, and not to %q", found.Path, value, found.Text)
		}
	}
}
