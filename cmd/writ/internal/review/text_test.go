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
	if got, want := Editable(text), "Noon. \u2764\ufe0f"; got != want {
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
		typed := strings.ReplaceAll(Editable(c.original), c.old, c.new)
		fromForm := strings.ReplaceAll(typed, "\n", "\r\n")
		if got := (Text{Path: "/body", Text: c.original}).Retyped(fromForm); got != c.want {
			t.Errorf("%q edited to %q is %q, want %q", c.original, typed, got, c.want)
		}
	}
}

func TestEditedProseKeepsItsLineEndsButNothingInvisible(t *testing.T) {
	prose := Text{Text: "At\u202e noon.\r\nBye\r\n", Prose: true}
	if got := prose.Retyped("At one.\nBye"); got != "At one.\r\nBye\r\n" {
		t.Errorf("got %q", got)
	}
}
