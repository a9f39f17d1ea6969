package agent

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestDeclines(t *testing.T) {
	for draft, want := range map[string]bool{
		"NO_REPLY":                          true,
		"**NO\\_REPLY**":                    true,
		"`no_reply`.":                       true,
		"No reply.":                         true,
		"Nothing is asked, so NO_REPLY":     true,
		"There is no reply from Ana yet.":   false,
		"It came from no-reply@example.com": false,
		"Пока no reply":                     false,
		"No.":                               false,
	} {
		if got := Declines(draft); got != want {
			t.Errorf("Declines(%q) = %v", draft, got)
		}
	}
}

func TestPlainTextStripsFormatting(t *testing.T) {
	for draft, want := range map[string]string{
		"**Noon**, *sharp*, __here__, _now_, `room 4`": "Noon, sharp, here, now, room 4",
		"***Noon***":                             "Noon",
		"Subject: Re: Lunch\n\nNoon.":            "Noon.",
		"**Subject:** Re: Lunch\n\nNoon.":        "Noon.",
		"```text\nNoon.\n```":                    "Noon.",
		"```Noon.```":                            "Noon.",
		"## Plan\n* soup\n  * bread":             "Plan\n- soup\n  - bread",
		"<p>At <b>noon</b>.<br>Bye</p>":          "At noon.\nBye",
		"See [the menu](https://example.com/m).": "See the menu (https://example.com/m).",
		"![](https://example.com/p.png)":         "(https://example.com/p.png)",
		"One  \r\n\r\n\r\n\r\nTwo\n":             "One\n\nTwo",
		"No\u200bon\u202e\x1b\x00\U000e0041":     "Noon",
	} {
		if got := PlainText(draft); got != want {
			t.Errorf("PlainText(%q) = %q, want %q", draft, got, want)
		}
	}
}

func TestPlainTextKeepsWhatOnlyLooksLikeFormatting(t *testing.T) {
	for _, text := range []string{
		"2 * 3 * 4 and 2*3*4",
		"first_name and last_name, in my_notes_2.txt",
		"Write to ana_b@example.org or <ben@example.net>.",
		"#4 is free, and a < b > c",
		"The subject: lunch\nIt is at noon.",
		"файл_номер_один и é*2*é",
		"https://example.com/_drafts_/a",
		"می\u200cخواهم 👩\u200d💻",
	} {
		if got := PlainText(text); got != text {
			t.Errorf("PlainText(%q) = %q", text, got)
		}
	}
}

func TestPlainTextLeavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := PlainText(rapid.String().Draw(t, "draft"))
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("got %q", got)
		}
	})
}
