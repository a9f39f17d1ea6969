package install

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A syntax says what a file may have beyond JSON.
type syntax struct{ comments, json5 bool }

// A node is a value in a document. The methods of a nil node answer as those of an absent value.
type node struct {
	key              string
	from, start, end int // of its key or else itself, of itself, and past itself
	comma            int // the place of the one after it, or 0
	kind             byte
	scalar           any
	parent           *node
	children         []*node
}

// at follows keys. Of two members with one key the last counts, as it does for the hosts.
func (n *node) at(keys ...string) *node {
	for _, key := range keys {
		var found *node
		for _, child := range n.members() {
			if n.kind == '{' && child.key == key {
				found = child
			}
		}
		n = found
	}
	return n
}

func (n *node) members() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) text() string {
	text, _ := n.value().(string)
	return text
}

// value returns what encoding/json would decode.
func (n *node) value() any {
	if n == nil {
		return nil
	}
	object, list := map[string]any{}, []any{}
	for _, child := range n.children {
		value := child.value()
		object[child.key], list = value, append(list, value)
	}
	switch n.kind {
	case '{':
		return object
	case '[':
		return list
	}
	return n.scalar
}

var (
	space           = lazyregexp.New(`^[ \t\r\n]*`)
	spaceOrComments = lazyregexp.New(`^(?:[ \t\r\n]|//.*|(?s:/\*.*?\*/))*`)
	token           = lazyregexp.New(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\pL\pN_$+.-]+)`)
)

const maxDepth = 100

type parser struct {
	syntax
	source string
	at     int
}

func (p *parser) fault(wanted string) error {
	return fmt.Errorf("line %d is not valid JSON: expected %s", 1+strings.Count(p.source[:p.at], "\n"), wanted)
}

// take skips space, and then a mark if that is next.
func (p *parser) take(mark string) bool {
	skipped := space
	if p.comments || p.json5 {
		skipped = spaceOrComments
	}
	p.at += len(skipped.FindString(p.source[p.at:]))
	if !strings.HasPrefix(p.source[p.at:], mark) {
		return false
	}
	p.at += len(mark)
	return true
}

func (p *parser) value(n *node, depth int) (err error) {
	p.take("")
	n.start = p.at
	switch {
	case depth > maxDepth:
		err = p.fault("less nesting")
	case p.take("{"):
		n.kind = '{'
		err = p.members(n, "}", depth)
	case p.take("["):
		n.kind = '['
		err = p.members(n, "]", depth)
	default:
		n.scalar, err = p.scalar("a value")
	}
	n.end = p.at
	return err
}

func (p *parser) members(n *node, closing string, depth int) error {
	if p.take(closing) {
		return nil
	}
	for {
		p.take("")
		child := &node{parent: n, from: p.at}
		if n.kind == '{' {
			key, err := p.scalar("a key")
			name, isText := key.(string)
			if child.key = name; err != nil || !isText && !p.json5 || !p.take(":") {
				return p.fault("a key and a colon")
			}
		}
		if err := p.value(child, depth+1); err != nil {
			return err
		}
		n.children = append(n.children, child)
		if p.take(",") {
			child.comma = p.at - 1
		}
		if (child.comma == 0 || p.json5) && p.take(closing) {
			return nil
		} else if child.comma == 0 {
			return p.fault("a comma or " + closing)
		}
	}
}

// scalar takes what only JSON5 has, such as a bare key, for the text that it is written as.
func (p *parser) scalar(wanted string) (value any, err error) {
	text := token.FindString(p.source[p.at:])
	if json.Unmarshal([]byte(text), &value) != nil {
		if text == "" || !p.json5 {
			return nil, p.fault(wanted)
		}
		value = strings.Trim(text, `'"`)
	}
	p.at += len(text)
	return value, nil
}
