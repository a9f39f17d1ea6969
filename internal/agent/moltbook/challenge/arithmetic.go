package challenge

import (
	"math/big"
	"slices"
)

// frame holds the words that may surround plain arithmetic.
var frame = []string{"what", "whats", "is", "how", "much", "calculate", "compute", "equals", "?", "=", "."}

// arithmetic reads text such as "what is 2 + 3 * (4 - 1)?". It reports whether the text consists of numbers and
// operators alone; the value is nil if they are not well formed or divide by zero.
func arithmetic(ts tokens) (value *big.Rat, plain bool) {
	for len(ts) > 0 && slices.Contains(frame, ts[0].text) {
		ts = ts[1:]
	}
	for len(ts) > 0 && slices.Contains(frame, ts[len(ts)-1].text) {
		ts = ts[:len(ts)-1]
	}
	p := parser{}
	for i, t := range ts {
		switch {
		case t.is("by") && ts.at(i-1).is("times", "over"):
		case t.text == "over":
			p.rest = append(p.rest, token{kind: "over"})
		case t.is("number", "plus", "minus", "dash", "sign", "times", "over", "slash", "open", "close"):
			p.rest = append(p.rest, t)
		default:
			return nil, false
		}
	}
	value = p.sum()
	if len(p.rest) > 0 || p.operations == 0 {
		return nil, true
	}
	return value, true
}

// A parser works out the four operations with the usual precedence. The length of the text bounds its depth.
type parser struct {
	rest       tokens
	operations int
}

func (p *parser) take(kinds ...kind) bool {
	if !p.rest.at(0).is(kinds...) {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

var operators = map[kind]byte{"plus": '+', "minus": '-', "dash": '-', "times": '*', "over": '/', "slash": '/'}

func (p *parser) chain(operand func() *big.Rat, kinds ...kind) *big.Rat {
	value := operand()
	for next := p.rest.at(0); p.take(kinds...); next = p.rest.at(0) {
		p.operations++
		value = apply(value, operators[next.kind], operand())
	}
	return value
}

func (p *parser) sum() *big.Rat { return p.chain(p.product, "plus", "minus", "dash") }

func (p *parser) product() *big.Rat { return p.chain(p.operand, "times", "over", "slash") }

func (p *parser) operand() *big.Rat {
	sign := big.NewRat(1, 1)
	if p.take("minus", "dash", "sign") {
		sign.Neg(sign)
	}
	value := p.rest.at(0).value
	if !p.take("number") && p.take("open") {
		value = p.sum()
		if !p.take("close") {
			return nil
		}
	}
	return apply(sign, '*', value)
}
