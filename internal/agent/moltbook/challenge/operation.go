package challenge

import "math/big"

// cues holds the kinds of word that name an operation.
var cues = []kind{"plus", "minus", "times", "over", "share", "factor", "multiple", "gain", "lose", "more", "less"}

var cueOperations = map[kind]byte{
	"plus": '+', "gain": '+', "more": '+', "minus": '-', "lose": '-', "less": '-',
	"times": '*', "factor": '*', "multiple": '*', "over": '/', "share": '/',
}

// operation returns the operation that the cues in ts name, or 0 if there are none. They have to agree.
func (s *story) operation(ts tokens) (op byte) {
	switch {
	case ts.has("factor") && ts.has("lose", "over"): // "slows by a factor of"
		ts = append(ts.without("factor", "lose"), token{kind: "over"})
	case ts.has("factor", "times"): // "increases three fold" and "three times stronger", but not "adds three times"
		s.doubt(ts.has("gain") && !ts.has("factor") && ts.says("*", "product", "adds", "added"))
		ts = ts.without("gain", "more")
	case ts.says("half"): // "loses half" leaves half, but "gains half" does not
		ts = ts.without("lose")
	case ts.has("multiple"): // "twice faster"
		ts = ts.without("more")
	}
	for _, t := range ts {
		if next := cueOperations[t.kind]; next != 0 {
			s.doubt(op != 0 && op != next)
			if op == 0 || op == '+' {
				op = next
			}
		}
	}
	return op
}

// governed reports whether a cue takes number n as its amount, as in "slows it by 5" and "5 newtons are lost", but not
// in "slows to 5" or "slows and is now at 5".
func (s *story) governed(n int) bool {
	gap, after := s.before(n).without("article", "other"), s.before(n+1)
	switch last := gap.last(); {
	case last.is("to", "from"):
		return false
	case gap.has("plus", "minus", "times", "over", "multiple"):
		return true
	case gap.has(cues...):
		return last.is("gain", "lose", "by") || last.is("of") && !gap.has("to")
	}
	if end := after.index("stop", "ask", "and", "but"); end >= 0 {
		after = after[:end]
	}
	return after.has("gain", "lose", "more", "less") && !after.says("after", "when", "than")
}

// step applies number n to value.
func (s *story) step(value *big.Rat, op byte, n int) *big.Rat {
	first, t := s.number(0), s.number(n)
	if op == '*' || op == '/' {
		s.doubt(t.unit == "percent" || first.unit == "percent")
		return apply(value, op, t.value)
	}
	s.doubt(!s.governed(n))
	if t.unit == "percent" && first.unit != "percent" {
		return apply(value, op, percent(t.value, value))
	}
	s.doubt(!s.before(n).has("plus") && (!alike(first.unit, t.unit) || !s.answers(first.unit)))
	return apply(value, op, t.value)
}

func percent(n, of *big.Rat) *big.Rat { return apply(apply(n, '*', of), '/', big.NewRat(100, 1)) }

// alike reports whether amounts in two units can be added. An unknown word may be a misspelt unit, and a change of
// speed often comes without its "per second".
func alike(a, b kind) bool {
	return a == b || a == "" || b == "" || a == "speed" && b == "length" ||
		(a == "things" || b == "things") && a != "actor" && b != "actor"
}

// answers reports whether an amount in this unit can be what the question asks for.
func (s *story) answers(unit kind) bool {
	return s.asked == "" || alike(s.asked, unit)
}

// chain works out three or more numbers, each of which needs a cue of its own.
func (s *story) chain() *big.Rat {
	s.doubt(len(s.numbers) > 4 || s.before(0).has(cues...) || s.before(len(s.numbers)).has(cues...))
	s.doubt(s.has("each", "against", "compare", "difference", "share", "more", "less") || s.question.has("past"))
	s.doubt(s.has("plus", "minus") && s.has("times", "over"))       // which comes first?
	s.doubt(s.has("multiple") && s.has("times", "factor", "other")) // "doubles, that is times two"
	value, steps := s.number(0).value, 0
	for n := 1; n < len(s.numbers); n++ {
		op := s.operation(s.before(n))
		s.doubt(op == 0 || !s.governed(n))
		if op == 0 && steps == 0 { // The best guess starts at the last number before a cue, or adds the last two.
			if n < len(s.numbers)-1 {
				value = s.number(n).value
				continue
			}
			op = '+'
		}
		if op == '*' || op == '/' { // "gains 5 newtons times 3 claws" may multiply the 5 alone
			s.doubt(s.number(n).unit != "" && s.number(n).unit != "multiple" || n > 1 && !s.before(n).has("and", "stop"))
		}
		if op != 0 {
			value, steps = s.step(value, op, n), steps+1
		}
	}
	return value
}

// pair works out a problem of two numbers: from the question if that compares them, else from the cues.
func (s *story) pair() *big.Rat {
	a, b, head, gap, tail := s.number(0), s.number(1), s.before(0), s.before(1), s.before(2)
	switch bare := len(gap) == 1 && len(tail.without("stop")) == 0; {
	case s.has("compare", "difference"):
		return s.difference()
	case bare && head.last().text == "add" && gap.has("and", "to"):
		return apply(a.value, '+', b.value)
	case bare && head.last().text == "subtract" && gap.has("from"):
		return apply(b.value, '-', a.value)
	}
	op := s.operation(s.tokens)
	s.doubt(op != 0 && s.question.has("past", "gain", "lose", "more", "less")) // asks for the start or the change
	switch op {
	case 0:
		return s.implied()
	case '/':
		return s.quotient()
	case '*':
		// "The other is twice as strong, what is the total?" may or may not count the first.
		s.doubt(s.question.has("total") && gap.has("other") && (s.has("multiple", "more") || tail.has("times")))
		// "Which is twice the other's" and "after doubling it is 20" ask for a division.
		s.doubt(gap.says("which") || s.question.has("other") && !gap.has("other") || head.has(cues...) && head.says("after"))
		s.doubt(gap.last().is("to") || s.question.has("each") || s.question.says("times") || s.has("left") && !s.says("half"))
		// Between two like amounts, a "times" that does not lead to the second may be prose or noise.
		s.doubt((a.unit == b.unit && a.unit != "" || gap.says("*") && gap.has("other")) &&
			!gap.last().is("times", "by") && !s.question.has("times"))
	default:
		s.doubt(gap.has("each") || tail.has("each") || head.has("gain", "lose") && !gap.has(cues...))
		s.doubt(op == '+' && (gap.has("against") || tail.has("against")))
		s.doubt(s.has("more", "less") && s.has("other") && s.question.has("total")) // "the other has 5 more"
		s.doubt(op == '-' && gap.has("other") && s.question.has("total"))
	}
	return s.step(a.value, op, 1)
}

// difference compares two like amounts. The sign of a bare "difference" is clear only if the larger comes first.
func (s *story) difference() *big.Rat {
	a, b, gap := s.number(0), s.number(1), s.before(1)
	d := apply(a.value, '-', b.value)
	s.doubt(!alike(a.unit, b.unit) || s.has("each", "total", "percent", "times", "multiple", "factor", "by"))
	s.doubt(gap.has(cues...) && !gap.last().is("to") || s.before(0).has("more", "less") || s.before(2).has("more", "less"))
	s.doubt(s.has("difference") && (d.Sign() < 0 || !s.question.has("difference")))
	return d.Abs(d)
}

// quotient divides the amount by the count, whichever comes first.
func (s *story) quotient() *big.Rat {
	a, b, gap := s.number(0), s.number(1), s.before(1)
	s.doubt(s.has("percent") || s.has("share") && (s.question.has("total", "left") || gap.has("each")))
	if s.has("share") && a.unit == "actor" && b.unit != "actor" {
		return apply(b.value, '/', a.value)
	}
	s.doubt(!gap.has("over", "share", "factor", "by") && b.unit != "actor")
	s.doubt(gap.last().is("over", "share") || gap.last().text == "into" && b.unit == "") // "3 divides 12"
	s.doubt(s.has("share") && (token{kind: b.unit}.isUnit() || !s.has("each") && !s.says("equally", "evenly")))
	return apply(a.value, '/', b.value)
}
