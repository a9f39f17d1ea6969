package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/writ-engine/writ/internal/secret"
)

// spellings returns each secret as it is and as JSON writes it, up to two strings deep.
func spellings(secrets []string) secret.Set {
	var all []string
	for _, s := range secrets {
		for range 3 {
			all = append(all, s)
			quoted := encode(s)
			s = quoted[1 : len(quoted)-1]
		}
	}
	return secret.NewSet(all...)
}

// withoutEncodedSecrets puts the marker in place of each image, sound or blob that holds a secret. The engine masks
// texts, and does not read base64.
func withoutEncodedSecrets(r Result, secrets secret.Set) Result {
	for i, raw := range r.Content {
		var block struct {
			Data     string
			Resource struct{ Blob string }
		}
		if len(secrets) == 0 || json.Unmarshal(raw, &block) != nil {
			continue
		}
		for _, encoded := range []string{r.long.Text(block.Data), r.long.Text(block.Resource.Blob)} {
			data, _ := base64.StdEncoding.DecodeString(encoded) // as much as can be decoded
			if secrets.Long().Mask(string(data)) == string(data) {
				continue
			}
			r.Content[i] = json.RawMessage(`{"type":"text","text":"` + secret.Marker + `"}`)
			// The structured content may repeat the block.
			r.StructuredContent = bytes.ReplaceAll(r.long.Fill(r.StructuredContent), []byte(encoded), nil)
		}
	}
	return r
}
