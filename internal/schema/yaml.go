package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// ReadYAML reads a file that must be one YAML document, with no key twice. [SplitLine] takes the line out of its error.
func ReadYAML(text string) (*yaml.Node, error) {
	first := new(yaml.Node)
	documents := yaml.NewDecoder(strings.NewReader(text))
	err := documents.Decode(first)
	if err == nil {
		err = first.Decode(new(any))
	}
	for err == nil {
		var next yaml.Node
		if err = documents.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
			return nil, fmt.Errorf("yaml: line %d: what follows this --- would not be read: take the --- out", next.Line)
		}
	}
	if errors.Is(err, io.EOF) {
		return first, oddSpace(first)
	}
	return nil, ExplainYAML(text, err)
}

// The characters that come with a paste, where YAML cannot have them. The first group is the character.
var misplaced = []struct {
	form   *lazyregexp.Regexp
	advice string
}{
	{lazyregexp.New("^ *(```|~~~)"), "is a Markdown fence: take this line out"},
	{lazyregexp.New(`^[ -]*(\t)`), "is a tab: indent with spaces"},
	{lazyregexp.New(`^[ -]*(?:[\w"'.-]+:)?(` + unicodeSpace + `)`), spaceAdvice},
	{lazyregexp.New("^(?:[ -]*|[^#\"']*(?:: +|[\\[{,] *))([@`%])"), "cannot begin a value: put the value in quotes"},
}

const (
	unicodeSpace = `[\x{A0}\x{1680}\x{2000}-\x{200B}\x{202F}\x{205F}\x{3000}]`
	spaceAdvice  = "is a no-break or other special space: type an ordinary space in its place"
)

// ExplainYAML names the character behind an error of the YAML reader, which does not, and often has the wrong line.
func ExplainYAML(text string, err error) error {
	if _, parsed := errors.AsType[*yaml.TypeError](err); parsed {
		return err
	}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		for _, m := range misplaced {
			if match := m.form.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, "%YAML") {
				return characterError(i+1, match[1], m.advice)
			}
		}
	}
	return err
}

func characterError(line int, characters, advice string) error {
	return fmt.Errorf("yaml: line %d: %q (%U) %s", line, characters, []rune(characters)[0], advice)
}

var spacedOddly = lazyregexp.New(`^(?:-|[\w.-]+:)?(` + unicodeSpace + `)|(` + unicodeSpace + `)$`)

// oddSpace finds a special space that YAML has taken for a part of a key or a value, and its author for a space.
func oddSpace(node *yaml.Node) (err error) {
	if match := spacedOddly.FindStringSubmatch(node.Value); match != nil && node.Style == 0 {
		return characterError(node.Line, match[1]+match[2], spaceAdvice)
	}
	for _, child := range node.Content {
		err = cmp.Or(err, oddSpace(child))
	}
	return err
}
