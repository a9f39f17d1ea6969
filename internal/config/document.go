package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/schema"
)

// An empty value under one of these keys would mean the default: no signature, the built-in bundle, another ledger, no
// credential. That is more likely a slip, or a template's unset variable.
var needsValue = lazyregexp.New(`^(bundle|bundle_key|ledger|\w+_file|\w+_env)$`)

// readDocument finds what viper would pass over in writ.yaml.
func (c *Config) readDocument(text string) (err error) {
	if c.document, err = schema.ReadYAML(text); err == nil {
		err = checkKeys(c.document, "")
	}
	if err == nil {
		return nil
	} else if line, message := schema.SplitLine(err); line > 0 {
		return fmt.Errorf("%s: line %d: %s", c.File, line, message)
	}
	return fmt.Errorf("%s: %w", c.File, err)
}

func checkKeys(node *yaml.Node, parent string) (err error) {
	if node.Kind != yaml.MappingNode {
		for _, child := range node.Content {
			err = cmp.Or(err, checkKeys(child, parent))
		}
		return err
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := strings.ToLower(pair[0].Value), pair[1]
		empty := value.Kind == yaml.ScalarNode && (value.Tag == "!!null" || strings.TrimSpace(value.Value) == "")
		switch {
		case seen[key] > 0:
			return fmt.Errorf("line %d: %q is on line %d too, in another letter case: keep one", pair[0].Line, key, seen[key])
		case empty && parent != "agents" && needsValue.MatchString(key):
			return fmt.Errorf("line %d: %s is empty: give it a value, or take the key out", pair[0].Line, key)
		}
		seen[key] = pair[0].Line
		err = cmp.Or(err, checkKeys(value, key))
	}
	return err
}

// asWritten returns writ.yaml with each value quoted. Viper parses a text where a key wants a number or a
// boolean, but where a key wants a text it would turn 1.10 into 1.1, 0123 into 83 and true into 1.
func asWritten(data []byte) []byte {
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil || document.IsZero() {
		return data
	}
	for queue := []*yaml.Node{&document}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!timestamp"}, node.Tag) {
			node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
		} else if node.Tag == "!!null" {
			node.Value = "null" // an empty one would be written as '' between braces
		}
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
		queue = append(queue, node.Content...)
	}
	quoted, err := yaml.Marshal(&document)
	if err != nil {
		return data
	}
	return quoted
}

// placeOf names the line of writ.yaml that has a value, or else the file and the variables that beat it.
func (c *Config) placeOf(value string) string {
	for queue := []*yaml.Node{c.document}; c.document != nil && len(queue) > 0; queue = queue[1:] {
		if queue[0].Value == value {
			return fmt.Sprintf("%s: line %d", c.File, queue[0].Line)
		}
		queue = append(queue, queue[0].Content...)
	}
	return c.Source
}
