package engine

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/internal/plainjson"
)

// This file walks decoded JSON, whose shape the engine does not know.

func decode(data []byte) (tree any, err error) {
	err = plainjson.Unmarshal(data, &tree)
	return tree, err
}

// objectOf writes fields with plain names as one object. Unlike an encoder, it does not read their values again.
func objectOf(fields map[string]json.RawMessage) json.RawMessage {
	parts := [][]byte{[]byte("{")}
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, []byte(`"`+name+`":`), fields[name])
	}
	return bytes.Join(append(parts, []byte("}")), nil)
}

// stringsOf returns every object key, string and number of a tree, in the order of canonical JSON.
func stringsOf(tree any) []string {
	var all []string
	var walk func(any)
	walk = func(v any) {
		switch v := v.(type) {
		case string:
			all = append(all, v)
		case json.Number:
			all = append(all, string(v))
		case []any:
			for _, item := range v {
				walk(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				all = append(all, key)
				walk(v[key])
			}
		}
	}
	walk(tree)
	return all
}

var (
	escapeStep   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeStep = strings.NewReplacer("~0", "~", "~1", "/")
)

// withStrings returns a copy of the tree with other strings in place of those that [stringsOf] gave, and the JSON
// pointers of the first 16 that are wanted.
func withStrings(tree any, with []string, wanted func(int) bool) (copied any, paths []string) {
	var steps []string
	i := -1
	next := func() string {
		i++
		if wanted(i) && len(paths) < 16 {
			path := ""
			for _, step := range steps {
				path += "/" + escapeStep.Replace(cut(step, 100))
			}
			paths = append(paths, path)
		}
		return with[i]
	}
	var walk func(any) any
	walk = func(v any) any {
		depth := len(steps)
		defer func() { steps = steps[:depth] }()
		switch v := v.(type) {
		case string:
			return next()
		case json.Number:
			if s := next(); s != string(v) {
				return s
			}
		case []any:
			list := make([]any, len(v))
			for n, item := range v {
				steps = append(steps[:depth], strconv.Itoa(n))
				list[n] = walk(item)
			}
			return list
		case map[string]any:
			object := make(map[string]any, len(v))
			for _, key := range slices.Sorted(maps.Keys(v)) {
				steps = append(steps[:depth], with[i+1])
				name := next()
				object[name] = walk(v[key])
			}
			return object
		}
		return v
	}
	copied = walk(tree)
	return copied, slices.Compact(paths)
}

// rewriteAt changes the string at a JSON pointer in place, and reports whether there is one.
func rewriteAt(tree any, pointer string, change func(string) string) bool {
	var set func(any)
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := tree.(type) {
		case map[string]any:
			key := unescapeStep.Replace(step)
			tree, set = parent[key], func(v any) { parent[key] = v }
		case []any:
			n, err := strconv.Atoi(step)
			if err != nil || n < 0 || n >= len(parent) {
				return false
			}
			tree, set = parent[n], func(v any) { parent[n] = v }
		default:
			return false
		}
	}
	s, ok := tree.(string)
	if ok {
		set(change(s))
	}
	return ok
}

// without returns canonical JSON less the members at some paths.
func without(data json.RawMessage, paths [][]string) json.RawMessage {
	if len(paths) == 0 {
		return data
	}
	tree, _ := decode(data) // it is JSON
	for _, path := range paths {
		object, _ := tree.(map[string]any)
		for ; len(path) > 1; path = path[1:] {
			object, _ = object[path[0]].(map[string]any)
		}
		delete(object, strings.Join(path, ""))
	}
	data, _ = plainjson.Marshal(tree)
	return data
}
