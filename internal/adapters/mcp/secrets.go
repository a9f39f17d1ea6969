package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
)

// secrets are kept out of what does not pass through the engine: definitions, logs and the errors of a start.
type secrets []string

// spellings returns each secret as it is and as JSON writes it, up to two strings deep, the longest first.
func spellings(held []string) (all secrets) {
	for _, secret := range held {
		for range 3 {
			all = append(all, secret)
			var quoted strings.Builder
			encoder := json.NewEncoder(&quoted)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(secret) // any string can be written
			secret = strings.TrimSuffix(quoted.String()[1:], "\"\n")
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

func (s secrets) mask(text string) string {
	for _, secret := range s {
		if len(secret) >= engine.ShortSecret {
			text = strings.ReplaceAll(text, secret, engine.HeldMarker)
		}
	}
	return text
}

// withoutEncodedSecrets puts the marker in place of each image, sound or blob that holds a secret. The engine masks
// texts, and does not read base64.
func withoutEncodedSecrets(r Result, held secrets) Result {
	for i, raw := range r.Content {
		var block struct {
			Data     string
			Resource struct{ Blob string }
		}
		if len(held) == 0 || json.Unmarshal(raw, &block) != nil {
			continue
		}
		for _, encoded := range []string{block.Data, block.Resource.Blob} {
			data, _ := base64.StdEncoding.DecodeString(encoded) // as much as can be decoded
			if held.mask(string(data)) == string(data) {
				continue
			}
			r.Content[i] = json.RawMessage(`{"type":"text","text":"` + engine.HeldMarker + `"}`)
			r.StructuredContent = bytes.ReplaceAll(r.StructuredContent, []byte(encoded), nil) // it may repeat the content
		}
	}
	return r
}
