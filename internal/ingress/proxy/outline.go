package proxy

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	outlineDepth = 4 // to which all keys are kept; that reaches those of each tool in a prompt
	maxOutline   = 64 << 10
	maxKept      = 100 // bytes of a string
)

var (
	urlKey    = lazyregexp.New(`(?i)ur[il]$`)
	urlScheme = lazyregexp.New(`^\w*:?`)
)

// outline returns the form of a JSON value without its words: the keys near its top, each type and model, and at any
// depth the scheme of each URL. Lists have each different element once. It is nil if it would be large.
func outline(tree any) any {
	form, _ := prune(tree, "", 0)
	if text, _ := json.Marshal(form); len(text) > maxOutline {
		return nil
	}
	return form
}

func prune(value any, key string, depth int) (form any, hasURL bool) {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range value {
			below := depth + 1
			if name == "tools" && below < outlineDepth { // an item of the conversation can declare them too
				below = 1
			}
			form, inside := prune(member, name, below)
			if inside || depth+1 < outlineDepth {
				kept[name], hasURL = form, hasURL || inside
			}
		}
		return kept, hasURL
	case []any:
		kept := map[string]any{}
		for _, element := range value {
			form, inside := prune(element, key, depth+1)
			if inside || depth+1 < outlineDepth {
				text, _ := json.Marshal(form) // it came from JSON
				kept[string(text)], hasURL = form, hasURL || inside
			}
		}
		list := []any{}
		for _, text := range slices.Sorted(maps.Keys(kept)) {
			list = append(list, kept[text])
		}
		return list, hasURL
	case string:
		if urlKey.MatchString(key) {
			return urlScheme.FindString(value[:min(len(value), maxKept)]), true
		} else if (key == "type" || key == "model") && len(value) <= maxKept {
			return value, false
		}
		return "", false
	}
	return value, false
}

// repeatsKey reports whether JSON has a key twice in one object. A server may read another value than policy would.
func repeatsKey(data []byte) bool {
	var tree any
	return json.Unmarshal(data, &tree) == nil && countStrings(tree) != countLiterals(data)
}

func countStrings(tree any) (count int) {
	switch tree := tree.(type) {
	case string:
		return 1
	case []any:
		for _, element := range tree {
			count += countStrings(element)
		}
	case map[string]any:
		for _, member := range tree {
			count += 1 + countStrings(member)
		}
	}
	return count
}

// countLiterals counts the strings in valid JSON, keys included.
func countLiterals(data []byte) int {
	quotes := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			quotes++
		}
	}
	return quotes / 2
}
