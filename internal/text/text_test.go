package text

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestFold(t *testing.T) {
	for in, want := range map[string]string{
		"ﷺ ½":                                "ﷺ 1⁄2",
		"a\vb\u2028c\u1680d\u0085":           "a b c d ",
		`a\/b\\/c`:                           "a/b/c",
		"Plain TEXT\r\n":                     "plain text\r\n",
		"ＰＡＳＳ ﬁ ſ K 𝐩":                       "pass fi s k p",
		"a\u200bb\u00adc\ufe0fd\x00e\u3164f": "abcdef",
		"s\u0336e\u0336c\u0336":              "sec",
		"e\u0301 É":                          "é é",
		"%41%2542%25%34%33":                  "abc",
		"a%E2%80%8Bb %EF%BC%A1":              "ab a",
		"％４１ %4\u200b1":                      "a a",
		`\u0041\u005cu0042 %5Cu0043`:         "ab c",
		`100% %zz %e2%80 %+1 \u12 \ud800`:    `100% %zz %e2%80 %+1 \u12 \ud800`,
		"Привет नमस्ते 你好":                   "привет नमस्ते 你好",
		"\xff":                               "\ufffd",
	} {
		if got := Fold(in); got != want {
			t.Errorf("Fold(%q) = %q, want %q", in, got, want)
		}
	}
	if got := Fold("%" + strings.Repeat("25", 200_000) + "41"); got != "a" {
		t.Errorf("deep encoding folds to %.20q", got)
	}
}

func disguise(t *rapid.T, word string) string {
	var b strings.Builder
	for i, r := range word {
		if i > 0 {
			b.WriteString(rapid.SampledFrom([]string{"", "", "\u200b", "\u00ad", "%E2%80%8D"}).Draw(t, "gap"))
		}
		b.WriteString(rapid.SampledFrom([]string{
			string(r), strings.ToUpper(string(r)), string(r - 'a' + 'ａ'),
			fmt.Sprintf("%%%02x", r), fmt.Sprintf("%%25%02X", r), fmt.Sprintf(`\u%04x`, r),
		}).Draw(t, "form"))
	}
	return b.String()
}

func TestReplaceChangesNothingButItsMatch(t *testing.T) {
	edits := []Edit{{Pattern: regexp.MustCompile("password"), With: "#"}}
	around := rapid.StringOf(rapid.SampledFrom([]rune("aZ9 %\\\nÉİßﬃ㍿你\u200b\u0301😀")))
	rapid.Check(t, func(t *rapid.T) {
		before, between, after := around.Draw(t, "before")+" ", " "+around.Draw(t, "between")+" ", " "+around.Draw(t, "after")
		in := before + disguise(t, "password") + between + disguise(t, "password") + after
		want := []string{after, before + "#" + between + "#" + after, ""}
		if got := NewBatch(after, in, "").Replace(edits); !slices.Equal(got, want) {
			t.Fatalf("%q became %q", in, got)
		}
	})
}

func TestReplace(t *testing.T) {
	for _, c := range []struct{ patterns, in, want []string }{
		{[]string{`(?:^| )(?P<match>ab)(?: |$)`}, []string{"ab AB abc ab"}, []string{"# # abc #"}},
		{[]string{`abc`, `bcd`}, []string{"xabcdx"}, []string{"x#x"}},
		{[]string{`b[\n\x00]+c`}, []string{"ab", "", "cd"}, []string{"a#", "", "#d"}},
		{[]string{`x*`}, []string{"é x"}, []string{"é #"}},
		{[]string{`f`}, []string{"oﬃce"}, []string{"o##ce"}},
	} {
		var edits []Edit
		for _, p := range c.patterns {
			edits = append(edits, Edit{Pattern: regexp.MustCompile(p), With: "#"})
		}
		if got := NewBatch(c.in...).Replace(edits); !slices.Equal(got, c.want) {
			t.Errorf("%q in %q gives %q, want %q", c.patterns, c.in, got, c.want)
		}
	}
}

func TestLinks(t *testing.T) {
	for prose, want := range map[string]string{
		"See https://Example.com/A?b=1.":                 "https://Example.com/A?b=1",
		"(www.example.test), and evil.com!":              "https://www.example.test https://evil.com",
		"[https://a.example](https://b.example/x)":       "https://a.example https://b.example/x",
		"ｈｔｔｐｓ://evil.example and ev\u200bil.org/x":      "https://evil.example https://il.org/x https://evil.org/x",
		"mailto:a@example.com javascript:alert":          "mailto:a@example.com javascript:alert",
		"good.com@evil.com/x and 192.0.2.1/login":        "https://good.com@evil.com/x https://192.0.2.1/login",
		"ftp://a.b,http@e.net?d":                         "ftp://a.b https://http@e.net?d ftp://a.b,http@e.net?d",
		"evil.pl evil.sh?d=1 data.evil.zip":              "https://evil.pl https://evil.sh?d=1 https://data.evil.zip",
		"Is it ana@example.com? Or setup.sh?":            "",
		"setup.sh/run and evil.co.uk":                    "https://setup.sh/run https://evil.co.uk",
		"Write to ana.li@example.com, e.g. at 10.30 a.m": "",
		"README.md, main.go, Node.js, v1.2.3.4, tel: 12": "",
		"今天很好。明天见。":                                      "",
	} {
		got := Links(prose)
		wanted := strings.Fields(want)
		slices.Sort(got)
		if slices.Sort(wanted); !slices.Equal(got, wanted) {
			t.Errorf("Links(%q) = %q, want %q", prose, got, wanted)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("ｐ%41\u200bﬃ\xff", `\u0041`)
	everything := []Edit{{Pattern: regexp.MustCompile(`[^\x00]`), With: ""}}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, rest := range NewBatch(a, b).Replace(everything) {
			if strings.ContainsAny(rest, "ghijk") {
				t.Errorf("%q is left of %q and %q", rest, a, b)
			}
		}
	})
}

func TestFoldingInPiecesChangesNothing(t *testing.T) {
	parts := []string{
		" ", "\n", `"`, ",", ";", "<", "%", "25", "C3", "%A9", "41", `\`, "u0041", "/", "e", "\u0301", "\u0338",
		"\u200b", "Ａ", "İ", "ᄀ", "ᅡ", "\xff", "\x00", "ordinary",
	}
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 20, 200).Draw(t, "parts"), "")
		if got, want := Fold(s), (units{}).fold(s).String(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
