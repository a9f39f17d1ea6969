package plainjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Each ~ in the input stands for a long run of letters.
func FuzzAnOutlineIsReadAsTheWholeIs(f *testing.F) {
	for _, seed := range []string{
		`"~"`, `{"a": ["~", -1.5e3, true, null, "~x"], "~": {"b": "short", "b": "~\\"}}`, `["~\"", "\\\"~\\\\", "<&>"]`,
		`"~\n\t\/\b\f\r\u00e9\ud83d\ude00\ud83d\u0041\ude00\\u0041é"`, "\"~\xff\"",
		"\"~\n\"", `"~\x"`, `"~\u12"`, `"~\u12g4"`, `"~\"`, `["~" "~"]`, `\"~"`, `"~`, `"~"x`, `~`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		data := []byte(strings.Replace(input, "~", strings.Repeat("z", longString), 8) + strings.Repeat(" ", longValue))
		outline, long := Outline(data)
		if !bytes.Equal(long.Fill(outline), data) || json.Valid(outline) != json.Valid(data) {
			t.Fatalf("the outline is %.200q", outline)
		} else if !json.Valid(data) {
			return
		} else if bytes.Contains(outline, []byte(strings.Repeat("z", longString))) {
			t.Errorf("a long string is left in %.200q", outline)
		}
		want, _ := encode(json.RawMessage(data))
		if got, err := Marshal(json.RawMessage(data)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("it is written as %.200q: %v", got, err)
		}
		if !utf8.Valid(data) {
			return
		}
		texts, restored := tokens(data), tokens(outline)
		for i, s := range restored {
			restored[i] = long.Text(s)
		}
		if !slices.Equal(Texts(data), texts) || !slices.Equal(restored, texts) {
			t.Errorf("its texts are %.50q and %.50q, not %.50q", Texts(data), restored, texts)
		}
	})
}

func tokens(data []byte) (texts []string) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	for token, err := dec.Token(); err == nil; token, err = dec.Token() {
		switch token := token.(type) {
		case string:
			texts = append(texts, token)
		case json.Number:
			texts = append(texts, string(token))
		}
	}
	return texts
}
