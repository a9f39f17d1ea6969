package toolcall

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each text is read as recipients, and as a call's arguments.
func FuzzArgumentsAreReadAsTheirToolWould(f *testing.F) {
	for _, text := range []string{
		"Ana <Ana@Example.org>; b.en+x@gmail.com", "#General", "a@b.test (c@d.test)",
		`{"a/b": ["x", 1, {"~c": "y", "": "z"}]}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "\uFFFD") // as it is when it comes out of JSON
		checkParties(t, text)
		checkTexts(t, text)
	})
}

func checkParties(t *testing.T, text string) {
	found, err := parties(text)
	if err != nil {
		return
	}
	if len(found) < strings.Count(text, "@") {
		t.Fatalf("an address is missing from %q", found)
	}
	for _, party := range found {
		if again, err := parties(party); err != nil || !slices.Equal(again, []string{party}) {
			t.Fatalf("the party %q is read again as %q, %v", party, again, err)
		}
	}
}

func checkTexts(t *testing.T, text string) {
	var arguments map[string]any
	if json.Unmarshal([]byte(text), &arguments) != nil {
		return
	}
	for _, found := range Texts("", arguments) {
		var value any = arguments
		for _, step := range strings.Split(found.Path, "/")[1:] {
			if list, ok := value.([]any); ok {
				i, _ := strconv.Atoi(step)
				value = list[i]
			} else {
				value = value.(map[string]any)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
			}
		}
		if value != found.Text {
			t.Fatalf("%q leads to %v, and not to %q", found.Path, value, found.Text)
		}
	}
}
