// Package plainjson writes and reads JSON without the two changes that encoding/json makes by default: it escapes no
// HTML, and it rounds no number.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal writes v on one line, with the keys of maps in order.
func Marshal(v any) ([]byte, error) {
	raw, _ := v.(json.RawMessage)
	if outline, long := Outline(raw); !long.Empty() {
		compact, err := encode(json.RawMessage(outline))
		return long.Fill(compact), err
	}
	return encode(v)
}

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// Unmarshal reads the first value in data. A number whose type is left open becomes a [json.Number].
func Unmarshal(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(into)
}
