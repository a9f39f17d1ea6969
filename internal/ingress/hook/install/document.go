package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A document is a JSON object that is edited as text, so that all else in it stays as it was written. Each edit makes
// its earlier nodes stale. Its first error sticks, and later edits do nothing.
type document struct {
	syntax
	source  string
	root    *node
	changed bool
	err     error
}

const blank = " \t\r\n"

func parse(source string, s syntax) *document {
	if strings.Trim(source, blank) == "" {
		source = "{}\n"
	}
	d := &document{syntax: s}
	d.read(source)
	return d
}

func (d *document) read(source string) {
	p := parser{syntax: d.syntax, source: source}
	p.take("\ufeff")
	d.source, d.root = source, &node{}
	if d.err = p.value(d.root, 0); d.err != nil {
		return
	}
	if p.take(""); p.at < len(source) {
		d.err = p.fault("the end of the file")
	} else if d.root.kind != '{' {
		d.err = errors.New("it is not a JSON object")
	}
}

func (d *document) edit(source string) {
	if d.err == nil {
		d.changed = true
		d.read(source)
	}
}

func (d *document) saveTo(f *file) {
	if d.changed {
		f.text = []byte(d.source)
	}
}

// set puts a value under keys, and makes the objects on the way.
func (d *document) set(value any, keys ...string) {
	last := len(keys) - 1
	switch n, parent := d.root.at(keys...), d.root.at(keys[:last]...); {
	case n != nil:
		d.edit(d.source[:n.start] + encode(value, "", "") + d.source[n.end:])
	case parent == nil:
		d.set(map[string]any{keys[last]: value}, keys[:last]...)
	case parent.kind != '{':
		d.err = cmp.Or(d.err, fmt.Errorf("%s is not an object", strings.Join(keys[:last], ".")))
	default:
		d.add(parent, encode(keys[last], "", "")+": ", value)
	}
}

// push adds a value to the list under keys, and makes the list if there is none.
func (d *document) push(value any, keys ...string) {
	switch list := d.root.at(keys...); {
	case list == nil:
		d.set([]any{value}, keys...)
	case list.kind != '[':
		d.err = cmp.Or(d.err, fmt.Errorf("%s is not a list", strings.Join(keys, ".")))
	default:
		d.add(list, "", value)
	}
}

// add writes a last member in the manner of those before it.
func (d *document) add(parent *node, label string, value any) {
	step, newline := "  ", "\n"
	if len(d.root.children) > 0 {
		step = cmp.Or(d.indentAt(d.root.children[0].from), step)
	}
	if strings.Contains(d.source, "\r\n") {
		newline = "\r\n"
	}
	head := strings.TrimRight(d.source[:parent.end-1], blank) // so a comment stays with the member before
	tail, indent, comma := d.source[len(head):], d.indentAt(parent.start)+step, ""
	inOneLine := !strings.Contains(d.source[parent.start:parent.end], "\n")
	if len(parent.children) > 0 {
		if last := parent.children[len(parent.children)-1]; last.comma > 0 {
			comma = ","
		} else {
			head = head[:last.end] + "," + head[last.end:]
		}
		if inOneLine {
			d.edit(head + " " + label + encode(value, "", "") + comma + tail)
			return
		}
	} else if inOneLine {
		tail = newline + d.indentAt(parent.start) + strings.TrimLeft(tail, blank)
	}
	member := "\n" + indent + label + encode(value, indent, step) + comma
	d.edit(head + strings.ReplaceAll(member, "\n", newline) + tail)
}

func (d *document) indentAt(place int) string {
	line := d.source[strings.LastIndex(d.source[:place], "\n")+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// remove undoes add. It also takes out each list and object that would be left with nothing in it, not even a comment.
func (d *document) remove(n *node) {
	parent, source := n.parent, d.source
	if n.comma > 0 {
		source = source[:n.comma] + source[n.comma+1:]
	}
	head, tail := strings.TrimRight(source[:n.from], blank), source[n.end:]
	if strings.Trim(head[parent.start+1:]+d.source[max(n.end, n.comma+1):parent.end-1], blank) == "" {
		if parent != d.root {
			d.remove(parent)
			return
		}
		tail = strings.TrimLeft(tail, blank)
	} else if rest := strings.TrimLeft(tail, " \t\r"); rest[0] != '\n' &&
		strings.Contains(source[len(head):n.from], "\n") {
		head, tail = source[:n.from], rest // the line before may end in a comment
	}
	if i := slices.Index(parent.children, n); n.comma == 0 && i > 0 {
		comma := parent.children[i-1].comma
		head = head[:comma] + head[comma+1:]
	}
	d.edit(head + tail)
}

// encode is for values of this package, which always encode.
func encode(value any, prefix, step string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, step)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// asJSON returns a value as [node.value] would, once it is written.
func asJSON(value any) (decoded any) {
	_ = json.Unmarshal([]byte(encode(value, "", "")), &decoded) // it was just encoded
	return decoded
}
