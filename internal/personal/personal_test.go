package personal_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/personal"
	"github.com/writ-engine/writ/internal/text"
)

func masked(s string) string {
	return text.NewBatch(s).Replace([]text.Edit{personal.Edit("card"), personal.Edit("iban"), personal.Edit("email")})[0]
}

func TestWhatIsFound(t *testing.T) {
	for _, c := range [][2]string{
		{"4111111111111111", "[CARD]"},
		{"Visa 4111-1111-1111-1111, exp 12/30", "Visa [CARD], exp 12/30"},
		{"2026 5555 5555 5555 4444 123", "2026 [CARD] 123"},
		{"3782 822463 10005.", "[CARD]."},
		{`{"n":6011111111111117,"m":"\n30569309025904"}`, `{"n":[CARD],"m":"\n[CARD]"}`},
		{"card=4111+1111+1111+1111&x=1", "card=[CARD]&x=1"},
		{"1,2223003122003222,3566002020360505", "1,[CARD],[CARD]"},
		{"番号は４２４２４２４２４２４２４２４２です", "番号は[CARD]です"},
		{"GB82 WEST 1234 5698 7654 32 is mine", "[IBAN] is mine"},
		{"iban:fr1420041010050500013m02606.", "iban:[IBAN]."},
		{"4111\u20131111\u20131111\u20131111 5555\u20115555\u20115555\u20114444", "[CARD] [CARD]"},
		{"<td>4111&nbsp;1111&nbsp;1111&nbsp;1111<td>BE68&nbsp;5390&nbsp;0754&nbsp;7034", "<td>[CARD]<td>[IBAN]"},
		{"NO9386011117947 BE68539007547034", "[IBAN] [IBAN]"},
		{"Ana <Ana.O'Neil+x@mail.example.co.uk>", "Ana <[EMAIL]>"},
		{"'bo@example.com','cy@example.org'.", "'[EMAIL]','[EMAIL]'."},
		{"?to=bo%40example.com&cc=josé@bücher.de", "?to=[EMAIL]&cc=[EMAIL]"},
		{`a\nbo@corp.internal.Thanks`, `a\n[EMAIL].Thanks`},
		{"请写给bo@example.cn谢谢", "请写给[EMAIL]谢谢"},
	} {
		if got := masked(c[0]); got != c[1] {
			t.Errorf("%s became %s, want %s", c[0], got, c[1])
		}
	}
}

func TestWhatIsNot(t *testing.T) {
	for _, s := range []string{
		"4111111111111112", "1234567812345670", "0.4111111111111111", "a4111111111111111", "41111111111111110000000",
		"4111 1111-1111 1111", "1798761600000", "550e8400-4111-1111-1111-111111111111", "4111", "4111 ",
		"GB82 WEST 1234 5698 7654 33", "DE89370400440532013000X", "ZZ89370400440532013000", "de89",
		"react@18.2.0", "logo@2x.png", "git@github.com:acme/x.git", "@example.com", "a@b", "ssh://me@host.example.com",
		"@property", "a @ b.com", "@", "x@.com",
	} {
		if kinds := personal.In(text.Fold(s), nil); kinds != (personal.Kinds{}) || masked(s) != s {
			t.Errorf("%s has %v", s, kinds)
		}
	}
}

// One check digit in ten is right, and one pair in 97.
func TestExactlyOneCheckDigitFits(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 4)) //nolint:gosec // seeded, so that a failure repeats
	for range 200 {
		card, account := fmt.Sprintf("4%014d", random.Int64N(1e14)), fmt.Sprintf("%018d", random.Int64N(1e18))
		var cards, ibans int
		for check := range 10 {
			cards += strings.Count(masked(fmt.Sprint(card, check)), "[CARD]")
		}
		for check := 2; check <= 98; check++ {
			ibans += strings.Count(masked(fmt.Sprintf("de%02d%s", check, account)), "[IBAN]")
		}
		if cards != 1 || ibans != 1 {
			t.Fatalf("%s has %d check digits, and %s has %d", card, cards, account, ibans)
		}
	}
}

func BenchmarkIn(b *testing.B) {
	for _, piece := range []string{"some ordinary words, ", "4111 ", "a@", "de89 ", "a.", "x@a.b.c.d.e.f "} {
		s := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				personal.In(s, nil)
			}
		})
	}
}
