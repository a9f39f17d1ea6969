package challenge

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var answerShape = regexp.MustCompile(`^-?[0-9]{1,30}\.[0-9]{2}$`)

// readCases returns the texts of testdata/cases.txt with their answers, which are empty where the rules must decline.
func readCases(t testing.TB) (cases [][2]string) {
	t.Helper()
	for _, w := range readWordings(t, "testdata/cases.txt") {
		cases = append(cases, [2]string{w.text, strings.TrimPrefix(w.formula, "?")})
	}
	return cases
}

func ExampleSolve() {
	fmt.Println(Solve("A] cRaB^ sCuTtLeS aT tWeN tYy NiInE, uM, aNd S/lOwS bY fOuR~ wHaTs ThE nEw SpEeD?"))
	// Output: 25.00 true
}

func TestSolveAnswersOrDeclinesEachCase(t *testing.T) {
	for _, c := range readCases(t) {
		if got, sure := Solve(c[0]); got != c[1] || sure != (c[1] != "") {
			t.Errorf("Solve(%q) = %q, %t, want %q", c[0], got, sure, c[1])
		}
	}
}

func TestLongTextIsDeclined(t *testing.T) {
	text := "1 + 2" + strings.Repeat(" ", maxLength-5)
	if got, _ := Solve(text); got != "3.00" {
		t.Errorf("at the limit, Solve = %q", got)
	}
	_, sure := Solve(text + " ")
	_, ok := Guess(text + " ")
	if clean := Clean(text + " "); sure || ok || clean != "" {
		t.Errorf("past the limit: sure %t, guessed %t, cleaned %q", sure, ok, clean)
	}
}

func TestGuessReadsWhatSolveDeclines(t *testing.T) {
	for text, want := range map[string]string{
		"a claw has forty newtons and a crab has nine newtons":               "49.00",
		"a claw has twenty blorps and gains six, what is the total":          "26.00",
		"a lobster with six legs swims at forty and slows by nine, how fast": "31.00",
		"a lobster swims at nine":                                            "",
		"9 / 0":                                                              "",
	} {
		if got, sure := Solve(text); sure {
			t.Errorf("Solve(%q) = %q", text, got)
		}
		if got, ok := Guess(text); got != want || ok != (want != "") {
			t.Errorf("Guess(%q) = %q, %t, want %q", text, got, ok, want)
		}
	}
}

func TestCleanUndoesTheLayers(t *testing.T) {
	got := Clean("A] lOoB sT-eRr^ PuUlLs fIfTy tHrEeE nOo ToNs, uMm + aN aN tEn Na~ oF 2.5, ToTaL vElAwCiTeE?")
	if want := "a lobster pulls fifty three newtons, + an antenna of 2.5, total velocity?"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// Two words that differ only in repeated letters would silently take each other's meaning.
func TestNoTwoWordsCollapseAlike(t *testing.T) {
	data, err := os.ReadFile("words.txt")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(strings.NewReplacer("/", " ", "_", "").Replace(line))
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		for _, word := range fields[1:] {
			if other, ok := seen[collapse(word)]; ok && other != fields[0] {
				t.Errorf("%q is both %s and %s", word, other, fields[0])
			}
			seen[collapse(word)] = fields[0]
		}
	}
}

func FuzzAnswersAreOnlyNumbers(f *testing.F) {
	for _, c := range readCases(f) {
		f.Add(c[0])
	}
	f.Add(`{"numbers":[34,9],"operation":"add"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, fn := range []func(string) (string, bool){Solve, Guess, Compute} {
			if got, ok := fn(text); ok != answerShape.MatchString(got) || !ok && got != "" || got == "-0.00" {
				t.Errorf("got %q, %t", got, ok)
			}
		}
		answer, sure := Solve(text)
		if guess, _ := Guess(text); sure && guess != answer {
			t.Errorf("Solve = %s but Guess = %s", answer, guess)
		}
		Clean(text)
	})
}

func BenchmarkSolve(b *testing.B) {
	typical, _ := newGenerator(1).problem(readWordings(b, "testdata/wordings.txt")[0])
	for name, text := range map[string]string{
		"typical": typical,
		"letters": strings.Repeat("s e ", maxLength/4),
		"numbers": strings.Repeat("9*", maxLength/2-3) + "9 claw",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Solve(text)
			}
		})
	}
}
