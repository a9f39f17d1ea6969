package challenge

import (
	"math/big"
	"slices"
	"strings"
)

// A story is a word problem. The rules always go on to their best reading, and note on the way any reason to doubt it.
type story struct {
	tokens
	numbers  []int  // where the numbers that count are
	question tokens // from the word that asks, up to the next number
	asked    kind   // the unit that the question asks for, if it says
	unsure   bool
}

func (s *story) doubt(reason bool) { s.unsure = s.unsure || reason }

// readStory picks the numbers that count, and works through them from left to right.
func readStory(ts tokens) (value *big.Rat, sure bool) {
	s := &story{}
	for i, t := range ts { // A dash or slash is noise, unless it stands just where an operator or a sign would.
		before, after := ts.at(i-1), ts.at(i+1)
		s.doubt(t.is("dash", "slash") && after.is("number") && (before.is("number") || before.isUnit() || inWords(after) < 0))
	}
	s.findNumbers(restated(ts.without("hazard", "dash", "slash")))
	s.doubt(ts.has("hazard", "sign") || mixesUnits(s.tokens))
	s.findQuestion()
	s.dropRepeats()
	s.dropBystanders()
	if len(s.numbers) < 2 {
		return nil, false
	}
	if len(s.numbers) == 2 {
		value = s.pair()
	} else {
		value = s.chain()
	}
	return value, !s.unsure
}

// restated returns the clause "what is the product of 20 and 5" alone, if it repeats the story's two numbers.
func restated(ts tokens) tokens {
	var numbers tokens
	start := 0
	for i, t := range ts {
		if t.is("number") {
			numbers = append(numbers, t)
		} else if t.is("stop") && len(numbers) == 2 {
			start = i + 1
		}
	}
	if len(numbers) == 4 && start > 0 && ts[start:].has("plus", "times") && !ts[start:].has("gain", "lose") &&
		numbers[0].value.Cmp(numbers[2].value) == 0 && numbers[1].value.Cmp(numbers[3].value) == 0 {
		return ts[start:]
	}
	return ts
}

// mixesUnits reports whether the problem may need a conversion, as between seconds and minutes.
func mixesUnits(ts tokens) bool {
	seen := map[kind]string{}
	for _, t := range ts {
		if name := strings.TrimSuffix(t.text, "s"); t.is("length", "mass", "time") {
			if seen[t.kind] != "" && seen[t.kind] != name {
				return true
			}
			seen[t.kind] = name
		}
	}
	return false
}

var multiples = map[kind]*big.Rat{
	"double": big.NewRat(2, 1), "triple": big.NewRat(3, 1), "quadruple": big.NewRat(4, 1), "half": big.NewRat(1, 2),
}

// findNumbers gives each number its unit, and settles the words whose meaning depends on their neighbours.
func (s *story) findNumbers(ts tokens) {
	first, last := max(ts.index("number"), 0), len(ts)
	for last > first && !ts.at(last).is("number") {
		last--
	}
	multiplies := ts.says("product") || ts[first:last].has("times")
	for i, t := range ts {
		before, after := ts.at(i-1), ts.at(i+1)
		switch {
		case t.text == "*" && before.is("number") && after.isUnit(), t.text == "x" && !after.is("number"):
			continue // noise, as in "20 * newtons"
		case (t.text == "*" || t.text == "+") && (i < first || i > last):
			s.doubt(t.text == "*" && !multiplies)
			continue
		case t.is("double") && after.is("by"): // the platform's "doubled by three" multiplies by three
			t.kind = "times"
		case multiples[t.kind] != nil:
			s.tokens = append(s.tokens, token{kind: "multiple", text: string(t.kind)})
			t = token{kind: "number", value: multiples[t.kind], unit: "multiple"}
		case t.is("per") && !after.is("time"):
			t.kind = "each"
		case t.text == "second" && before.is("article") && !after.is("stop", "and", "but", "for", ""): // "a second lobster"
			t.kind = "other"
		case t.is("left") && (after.is("actor") || after.text == "one"), t.text == "right" && after.is("stop"):
			t.kind = "plain"
		case t.is("gain", "lose"):
			s.doubt(before.is("to") || after.is("unknown") && len(after.text) <= 2) // "tries to gain", "f add es"
			newcomer := before.is("actor") && (ts.at(i-2).is("other") || ts.at(i-2).text == "a") && first < i
			s.doubt(newcomer && (after.is("by") || after.text == "down")) // "and a crab slows by"
		case t.is("number"):
			t.unit = unitOf(ts[i+1:])
			if t.text == "one" && t.equals(1) && !(token{kind: t.unit}).isUnit() && !leadsToNumber(before) {
				s.doubt(t.unit == "" && after.is("stop", "and", "") && before.text == "is")
				t = token{kind: "plain"} // "one claw", "the big one"
			}
		}
		if t.is("number") {
			s.numbers = append(s.numbers, len(s.tokens))
		}
		s.tokens = append(s.tokens, t)
	}
}

func leadsToNumber(t token) bool {
	return t.is("by", "of", "to", "gain", "lose", "plus", "minus", "times", "over")
}

// unitOf returns the unit of a number from the words after it.
func unitOf(after tokens) kind {
	if after.at(0).text == "*" || after.at(0).is("more", "size") {
		after = after[1:]
	}
	t, rest := after.at(0), after
	for rest.at(0).is("unknown", "length") {
		rest = rest[1:]
	}
	switch {
	case t.is("length", "unknown") && rest.at(0).is("per") && rest.at(1).is("time"),
		t.is("length") && after.at(1).is("time"):
		return "speed"
	case t.isUnit() || t.is("actor", "things"):
		return t.kind
	case t.is("unknown"):
		return "things"
	}
	return ""
}

var askedUnits = map[kind]kind{
	"ofForce": "force", "force": "force", "ofSpeed": "speed", "ofLength": "length", "ofTime": "time",
	"ofWork": "work", "ofImpulse": "impulse",
}

// findQuestion finds the last question, or takes the words after the last number for one.
func (s *story) findQuestion() {
	start := -1
	for i, t := range s.tokens {
		if t.is("ask", "compare", "ofTime") || t.text == "how far" || t.text == "how fast" || t.text == "how strong" {
			start = i
		}
	}
	if start < 0 && len(s.before(len(s.numbers))) > 1 && len(s.numbers) > 0 { // "..., total force?"
		start = s.numbers[len(s.numbers)-1] + 1
		start += s.tokens[start:].index("stop", "total") + 1
		if s.at(start - 1).is("total") {
			start--
		}
	}
	s.question = s.tokens[max(start, 0):]
	if end := s.question.index("number"); end >= 0 {
		s.question = s.question[:end]
	}
	if i := slices.IndexFunc(s.question, func(t token) bool { return askedUnits[t.kind] != "" }); i >= 0 {
		s.asked = askedUnits[s.question[i].kind]
	}
}

func (s *story) number(n int) token { return s.tokens[s.numbers[n]] }

// before returns the words between number n and the one before it. For n past the last, it returns the end of the text.
func (s *story) before(n int) tokens {
	start, end := 0, len(s.tokens)
	if n > 0 {
		start = s.numbers[n-1] + 1
	}
	if n < len(s.numbers) {
		end = s.numbers[n]
	}
	return s.tokens[start:end]
}

func (s *story) drop(n int) {
	s.tokens[s.numbers[n]].kind = "plain"
	s.numbers = slices.Delete(s.numbers, n, n+1)
}

// dropRepeats drops a number that is only said again.
func (s *story) dropRepeats() {
	for n := len(s.numbers) - 1; n > 0; n-- {
		a, b, gap := s.number(n-1), s.number(n), s.before(n)
		if len(gap) == 0 && isTens(a) && strings.HasPrefix(b.text, a.text) {
			s.drop(n - 1) // "twenty twenty three"
		} else if len(s.numbers) > 2 && a.value.Cmp(b.value) == 0 && (a.unit == b.unit || a.unit == "" || b.unit == "") &&
			!gap.has(cues...) && !gap.has("and", "other", "actor", "each") {
			if a.unit == "" {
				s.tokens[s.numbers[n-1]].unit = b.unit
			}
			s.drop(n)
		}
	}
}

// dropBystanders drops a third number that measures something other than what is asked, and the count in "two claws,
// one with 20 newtons and the other with 30".
func (s *story) dropBystanders() {
	if len(s.numbers) != 3 || s.has("each") {
		return
	}
	for n := range 3 {
		t := s.number(n)
		aside := token{kind: t.unit}.isUnit() && t.unit != "percent" && s.asked != "" && t.unit != s.asked
		switch {
		case t.unit == "time" && n == 2: // "accelerates by 3 for 4 seconds"
		case t.unit == "length" && s.asked == "speed" && n > 0: // perhaps a speed with half its unit
		case s.before(n).has(cues...):
		case aside && (s.asked == "force" || s.asked == "speed"),
			n == 0 && t.equals(2) && t.unit != s.number(1).unit && !s.has(cues...) && s.before(2).has("other"):
			s.drop(n)
			return
		}
	}
}
