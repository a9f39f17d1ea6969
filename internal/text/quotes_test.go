package text

import (
	"cmp"
	"slices"
	"testing"
)

func TestUnquotedKeepsOnlyWhatTheSenderWrote(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"Yes.\n\nOlga wrote:\n> One\n>\n>> Two", "Yes.\n\nOlga wrote:\n" + quoteMark},
		{"> When?\nAt noon.\n > Where?\nHere.", quoteMark + "\nAt noon.\n" + quoteMark + "\nHere."},
		{"Yes.\n\n*From:* Olga\n*Sent:* Monday\n*To:* Ana\n\nOne\n\nTwo", "Yes.\n\n" + quoteMark},
		{"Ja.\nVon: Olga\nGesendet: Montag\nAn: Ana\n\nEins", "Ja.\n" + quoteMark},
		{"Oui.\nDe\u00a0: Olga\nEnvoyé\u00a0: lundi\nÀ\u00a0: Ana\n\nUn", "Oui.\n" + quoteMark},
		{"好。\n发件人：Olga\n发送时间：周一\n收件人：Ana\n\n一", "好。\n" + quoteMark},
		{"Is 3 > 2?", ""},
		{"Date: Monday\nTime: noon\nPlace: here\nDoes that suit?", ""},
		{"From: Berlin\nTo: Paris\nWhich train?", ""},
	} {
		if got, want := Unquoted(c.text), cmp.Or(c.want, c.text); got != want {
			t.Errorf("Unquoted(%q) = %q, want %q", c.text, got, want)
		}
	}
}

func TestOwnLinksAreNotThoseOfAQuote(t *testing.T) {
	for _, rest := range []string{
		"", "\n> https://evil.example/x", "\n\nOn Monday, https://evil.example/x <\na@b.example> wrote:\n\n> Hello",
		"\n\nFrom: Ana\nSent: Monday\nTo: Olga\n\nhttps://evil.example/x",
	} {
		if got := OwnLinks("Use https://meet.example/a." + rest); !slices.Equal(got, []string{"https://meet.example/a"}) {
			t.Errorf("with %q: got %q", rest, got)
		}
	}
}
