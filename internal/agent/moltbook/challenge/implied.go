package challenge

import "math/big"

// laws holds the operation that two units and the unit asked for imply.
var laws = map[[3]kind]byte{
	{"speed", "time", "length"}:  '*',
	{"length", "time", "speed"}:  '/',
	{"length", "speed", "time"}:  '/',
	{"force", "length", "work"}:  '*',
	{"force", "time", "impulse"}: '*',
}

// implied works out two numbers without a cue, from their units and the question.
func (s *story) implied() *big.Rat {
	a, b, gap := s.number(0), s.number(1), s.before(1)
	if op, ok := laws[[3]kind{a.unit, b.unit, s.asked}]; ok {
		return apply(a.value, op, b.value)
	}
	if op, ok := laws[[3]kind{b.unit, a.unit, s.asked}]; ok {
		return apply(b.value, op, a.value)
	}
	if a.unit == "percent" && len(gap) == 2 && gap.last().is("of") {
		s.doubt(s.has("left", "actor"))
		return percent(a.value, b.value)
	}
	s.doubt(gap.last().is("to", "by", "from") || s.has("percent"))
	switch each := s.has("each"); {
	case b.unit != a.unit && (b.unit == "actor" || b.unit == "things" && a.unit != "actor" && each):
		return s.counted(b, a)
	case b.unit != a.unit && (a.unit == "actor" || a.unit == "things" && each):
		return s.counted(a, b)
	case each:
		s.doubt(true)
		return apply(a.value, '*', b.value)
	}
	s.doubt((!alike(a.unit, b.unit) || !s.answers(a.unit)) && !s.question.says("sum"))

	total, against := s.question.has("total"), gap.has("against") || s.before(2).has("against")
	rest := !total && s.before(0).has("total") && s.question.has("other") // "a total of 50, one has 20, the other?"
	if against || rest || s.question.has("left") {
		s.doubt(total || a.value.Cmp(b.value) < 0 || against && !s.question.has("net", "left"))
		// "An eel nabs 5" leaves less, but "it has 5" does not.
		s.doubt(!against && !rest && !gap.last().is("unknown") && gap.last().text != "takes")
		return apply(a.value, '-', b.value)
	}
	// A plain total. An unknown word could turn it into something else, unless a second actor is named.
	s.doubt(!total || !gap.has("and", "other") || gap.has("but") || gap.has("total"))
	s.doubt(gap.last().is("unknown") && !gap.has("other") && !s.question.says("combined", "together", "sum"))
	s.doubt(s.question.has("past") && !s.question.says("was", "did"))
	s.doubt(gap.has("unknown") && !gap.has("other") && !gap.last().is("and", "plain", "other") && a.unit != "things")
	s.doubt(a.unit != b.unit && !s.says("sum") &&
		(a.unit == "speed" || gap.last().is("of") || b.unit == "things" && !gap.has("other")))
	return apply(a.value, '+', b.value)
}

// counted works out a count of claws or the like, and an amount that each has or that they share.
func (s *story) counted(count, amount token) *big.Rat {
	total := s.question.has("total")
	s.doubt(s.has("left", "against", "other") || !s.answers(amount.unit))
	if s.question.has("each") {
		s.doubt(total || amount.unit == "" || s.before(0).has("each") || s.before(1).has("each"))
		return apply(amount.value, '/', count.value)
	}
	s.doubt(!total && (s.asked == "" || s.asked != amount.unit))
	// Without "each", the amount may be the total already.
	s.doubt(!s.has("each") && (!total || amount.unit != "force" || s.before(0).has("total") || s.before(1).has("total")))
	return apply(amount.value, '*', count.value)
}
