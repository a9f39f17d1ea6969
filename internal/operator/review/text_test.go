package review

import (
	"strings"
	"testing"
)

func TestVariationSelectorsCannotHideAMessage(t *testing.T) {
	const text = "Noon.\U000e0148\ufe01 \u2764\ufe0f"
	if got, want := Visible(text), `Noon.\udb40\udd48\ufe01 `+"\u2764\ufe0f"; got != want {
		t.Errorf("it is shown as %+q, want %+q", got, want)
	}
	if got, want := (Text{Text: text, Prose: true}).Editable(), "Noon. \u2764\ufe0f"; got != want {
		t.Errorf("it is edited as %+q, want %+q", got, want)
	}
}

func TestAnEditKeepsEveryByteThatItDoesNotTouch(t *testing.T) {
	for _, c := range []struct{ original, old, new, want string }{
		{"--b\r\nName: x\r\n\r\n10\nmore\r\n--b--\r\n", "10", "50", "--b\r\nName: x\r\n\r\n50\nmore\r\n--b--\r\n"},
		{"{\"n\":1}\n{\"n\":2}\n\n", "1", "77", "{\"n\":77}\n{\"n\":2}\n\n"},
		{"\ufeff1,a\u00adb\x1b\r2", "1", "3", "\ufeff3,a\u00adb\x1b\r2"},
		{"\r\na\r\nb\r\n", "a\n", "a\nnew\n", "\r\na\r\nnew\r\nb\r\n"},
		{"a\r\nb\r\nc", "b\n", "", "a\r\nc"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"1\r\n2\n1\r\n", "1", "é", "é\r\n2\né\r\n"},
		{"a\r\r\nb\u200b", "b", "b", "a\r\r\nb\u200b"},
		{"{}", "}", "}\n", "{}\n"},
	} {
		body := Text{Path: "/body", Text: c.original}
		typed := strings.ReplaceAll(body.Editable(), c.old, c.new)
		fromForm := strings.ReplaceAll(typed, "\n", "\r\n")
		if got := body.Retyped(fromForm); got != c.want {
			t.Errorf("%q edited to %q is %q, want %q", c.original, typed, got, c.want)
		}
	}
}

func TestAnEditKeepsNoInvisibleCharacterThatWasDeleted(t *testing.T) {
	body := Text{Path: "/body", Text: "\u202enote\U000e0041\U000e0042"}
	if got, want := body.Editable(), "\ufffdnote\ufffd\ufffd"; got != want || !body.HasPlaceholders() {
		t.Errorf("it is edited as %+q, want %+q", got, want)
	}
	for typed, want := range map[string]string{"bye": "bye", "note": "note", "": "", "\ufffdnotes": "\u202enotes"} {
		if got := body.Retyped(typed); got != want {
			t.Errorf("%+q is sent as %+q, want %+q", typed, got, want)
		}
	}
}

func TestEditedProseKeepsItsLineEndsButNothingInvisible(t *testing.T) {
	prose := Text{Text: "At\u202e noon.\r\nBye\r\n", Prose: true}
	if got := prose.Retyped("At one.\nBye"); got != "At one.\r\nBye\r\n" {
		t.Errorf("got %q", got)
	}
}
