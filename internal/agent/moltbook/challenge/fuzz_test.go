package challenge

import (
	"go/ast"
	goparser "go/parser"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

var plainSum = regexp.MustCompile(`^[0-9()+*/ -]+$`)

func FuzzASureAnswerIsRightAndIgnoresCase(f *testing.F) {
	for _, text := range []string{
		"2 + 3 * (4 - 1)", "-7/2-(-1)", "10 / (5 - 5)", "what is one hundred and five over two point five?",
		"A] lOoB sT-eRr^ PuUlLs fIfTy tHrEeE nOo ToNs, uMm + aN aN tEn Na~ oF 2.5, ToTaL fOrCe?",
		"three lobsters push with 1,500 newtons each, what is the total force?",
		"a crab swims at twenty and a half meters per second and slows by 10%, what is the new speed",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		answer, sure := Solve(text)
		if sure != answerShape.MatchString(answer) || !sure && answer != "" {
			t.Fatalf("got %q, %t", answer, sure)
		}
		shouted := strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' {
				return r - 'a' + 'A'
			}
			return r
		}, text)
		if again, _ := Solve(shouted); again != answer {
			t.Fatalf("got %q, but %q in capitals", answer, again)
		}
		if clean := Clean(text); !utf8.ValidString(clean) || strings.Contains(clean, "\n") || len(clean) > 8*len(text) {
			t.Fatalf("the model would be shown %q", clean)
		}
		if !sure || !plainSum.MatchString(text) || strings.Contains(text, "//") || strings.Contains(text, "/*") {
			return
		}
		if sum, err := goparser.ParseExpr(text); err == nil {
			if want, _ := format(worth(sum)); answer != want {
				t.Fatalf("got %q, but Go's grammar gives %q", answer, want)
			}
		}
	})
}

// worth returns the exact value of one of Go's expressions, or nil if it is no arithmetic.
func worth(e ast.Expr) *big.Rat {
	switch e := e.(type) {
	case *ast.BasicLit:
		n, _ := new(big.Rat).SetString(e.Value)
		return n
	case *ast.ParenExpr:
		return worth(e.X)
	case *ast.UnaryExpr:
		return apply(new(big.Rat), e.Op.String()[0], worth(e.X))
	case *ast.BinaryExpr:
		return apply(worth(e.X), e.Op.String()[0], worth(e.Y))
	}
	return nil
}
