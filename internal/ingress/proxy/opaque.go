package proxy

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const minOpaque = 512 // bytes; no credential that is only such letters is as long

var (
	opaqueKeys = []string{
		"data", "encrypted_content", "signature", "thoughtSignature", "thought_signature", "url", "image_url", "file_data",
	}
	dataURL = lazyregexp.New(`^data:[\w.+/-]{1,100};base64,`)
)

// opaque reports whether a member of a JSON object is a file or a ciphertext in Base64. About one in a million places
// of that looks like a credential by chance, and a provider rejects each prompt whose history has a masked one.
func opaque(key, value string) bool {
	if len(value) < minOpaque || !slices.Contains(opaqueKeys, key) {
		return false
	}
	letters := strings.TrimRight(value[len(dataURL.FindString(value)):], "=")
	return !strings.ContainsFunc(letters, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("+/-_", r)
	})
}

// withoutOpaque returns a copy of JSON in which each opaque member is empty, and whether there is one.
func withoutOpaque(tree any) (rest any, found bool) {
	switch tree := tree.(type) {
	case map[string]any:
		kept := make(map[string]any, len(tree))
		for key, member := range tree {
			value, inside := withoutOpaque(member)
			if text, _ := member.(string); opaque(key, text) {
				value, inside = "", true
			}
			kept[key], found = value, found || inside
		}
		return kept, found
	case []any:
		kept := make([]any, len(tree))
		for i, element := range tree {
			value, inside := withoutOpaque(element)
			kept[i], found = value, found || inside
		}
		return kept, found
	}
	return tree, false
}

// restoreOpaque puts those members of the original back into the copy, which may have been masked since.
func restoreOpaque(masked, original any) {
	switch original := original.(type) {
	case map[string]any:
		members, _ := masked.(map[string]any)
		for key, member := range members {
			if text, _ := original[key].(string); opaque(key, text) {
				members[key] = text
			} else {
				restoreOpaque(member, original[key])
			}
		}
	case []any:
		elements, _ := masked.([]any)
		for i := range min(len(elements), len(original)) {
			restoreOpaque(elements[i], original[i])
		}
	}
}

// hasOpaque reports whether a text is a JSON object with such a member.
func hasOpaque(data []byte) bool {
	var tree map[string]any
	if len(data) < minOpaque || json.Unmarshal(data, &tree) != nil {
		return false
	}
	_, found := withoutOpaque(tree)
	return found
}
