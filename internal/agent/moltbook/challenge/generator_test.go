package challenge

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// A wording is a line of a file in testdata. Its text offers choices as (this|that) and has places for units, for the
// numbers a > b, a small number n, a decimal d and a number c that does not count. Its formula is worked from left to
// right, and is "?" when the rules have to decline.
type wording struct{ formula, text string }

func readWordings(t testing.TB, file string) (wordings []wording) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if formula, text, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && line[0] != '#' {
			wordings = append(wordings, wording{formula, text})
		}
	}
	return wordings
}

// A generator makes problems from wordings. It shares no code and no word list with the solver.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator {
	return generator{rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // The problems must be the same in every run.
}

func (g generator) pick(choices string) string {
	list := strings.Split(choices, "|")
	return list[g.IntN(len(list))]
}

var choice = regexp.MustCompile(`\([^()]*\)`)

// problem returns an obfuscated problem and its answer, which is empty if the rules have to decline.
func (g generator) problem(w wording) (text, answer string) {
	a := 13 + g.IntN(87)
	b, c, n, tenths := 2+g.IntN(a-2), 2+g.IntN(60), 2+g.IntN(8), 11+g.IntN(89)
	text = choice.ReplaceAllStringFunc(w.text, func(s string) string { return g.pick(s[1 : len(s)-1]) })
	text = strings.NewReplacer(
		"{a}", g.spell(a), "{b}", g.spell(b), "{c}", g.spell(c), "{n}", g.spell(n),
		"{d}", g.spell(tenths/10)+" point "+g.spell(tenths%10),
		"{force}", g.pick("newtons|newtons|nootons|neutons|nootuns"),
		"{speed}", g.pick("meters|centimeters|cm|meeters|senti meters")+g.pick(" per second| per second| per minute"),
		"velocity", g.pick("velocity|velawcity|veloocitee"),
	).Replace(text)
	if w.formula == "?" {
		return g.obfuscate(text), ""
	}
	hundredths := map[byte]int{'a': a * 100, 'b': b * 100, 'n': n * 100, 'd': tenths * 10, '2': 200, '3': 300}
	value := func(i int) *big.Rat { return big.NewRat(int64(hundredths[w.formula[i]]), 100) }
	r := value(0)
	methods := map[byte]func(x, y *big.Rat) *big.Rat{'+': r.Add, '-': r.Sub, '*': r.Mul, '/': r.Quo}
	for i := 1; i < len(w.formula); i += 2 {
		methods[w.formula[i]](r, value(i+1))
	}
	return g.obfuscate(text), r.FloatString(2)
}

//nolint:misspell // The mistakes are the point.
var (
	smallNames = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
		fifteen sixteen seventeen eighteen nineteen`)
	tensNames    = strings.Fields("- - twenty thirty forty fifty sixty seventy eighty ninety")
	misspellings = map[string]string{
		"twenty": "twenny|twenti", "thirty": "thurty|thirdy", "forty": "fourty", "five": "fife|fyve", "four": "fowr",
		"fourteen": "fowr teen|forteen", "twelve": "twelv", "seven": "sevin", "fifteen": "fiften", "ninety": "ninty",
	}
)

// spell writes a number below 100 in words, now and then with a mistake, or in digits.
func (g generator) spell(n int) string {
	name := func(s string) string {
		if wrong, ok := misspellings[s]; ok && g.IntN(12) == 0 {
			return g.pick(wrong)
		}
		return s
	}
	switch {
	case n > 9 && g.IntN(30) == 0:
		return fmt.Sprint(n)
	case n < 20:
		return name(smallNames[n])
	case n%10 == 0:
		return name(tensNames[n/10])
	}
	return name(tensNames[n/10]) + g.pick(" | | | |-") + name(smallNames[n%10])
}

// obfuscate applies every layer, each at a strength drawn for this problem.
func (g generator) obfuscate(text string) string {
	const symbols = `][^/-~{}<>\.|`
	repeats, splits, strays := g.Float64()*0.5, g.Float64()*0.15, g.Float64()*0.4
	var out strings.Builder
	stray := func(chance float64) {
		if g.Float64() < chance {
			out.WriteByte(symbols[g.IntN(len(symbols))])
		}
	}
	out.WriteString(g.pick("|A] "))
	upper := g.IntN(2) == 0
	for word := range strings.FieldsSeq(text) {
		if g.IntN(25) == 0 {
			word = g.pick("um|umm|hmm|uh|like|err") + " " + word
		}
		for i, r := range word {
			if !unicode.IsLetter(r) {
				out.WriteRune(r)
				continue
			}
			if i > 0 && g.Float64() < splits {
				out.WriteByte(' ')
			} else if i > 0 {
				stray(strays / 5)
			}
			for again := true; again; again = g.Float64() < repeats {
				if upper = !upper; upper {
					out.WriteRune(unicode.ToUpper(r))
				} else {
					out.WriteRune(r)
				}
			}
		}
		stray(strays)
		out.WriteByte(' ')
	}
	return strings.TrimSpace(out.String())
}

func TestGeneratedProblemsAreAnsweredAndNoneWrongly(t *testing.T) {
	t.Run("tuned", func(t *testing.T) { measure(t, "testdata/wordings.txt", 20) })
	t.Run("unseen", func(t *testing.T) { measure(t, "testdata/unseen.txt", 100) })
}

func measure(t *testing.T, file string, each int) {
	g := newGenerator(1)
	var problems, answered, traps, wrong int
	for _, w := range readWordings(t, file) {
		for range each {
			text, want := g.problem(w)
			got, sure := Solve(text)
			if sure && got != want {
				wrong++
				t.Errorf("Solve(%q) = %s, want %q\nread as: %s", text, got, want, Clean(text))
			}
			if want == "" {
				traps++
				continue
			}
			problems++
			if sure {
				answered++
			}
		}
	}
	t.Logf("%d of %d answered (%.1f%%); %d wrong among these and %d more that must be declined",
		answered, problems, 100*float64(answered)/float64(problems), wrong, traps)
	if answered*100 < problems*92 {
		t.Error("fewer than 92% were answered")
	}
}
