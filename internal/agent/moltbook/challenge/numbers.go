package challenge

import (
	"math/big"
	"strings"
)

var scales = map[string]int64{"hundred": 100, "thousand": 1000, "million": 1000000}

// joinNumbers makes one token of each number that takes several words. It puts a hazard after a number of which it
// may have missed a part.
func joinNumbers(ts tokens) (out tokens) {
	for i := 0; i < len(ts); {
		value, end := readNumber(ts, i)
		if value == nil {
			out = append(out, ts[i])
			i++
			continue
		}
		out = append(out, token{kind: "number", text: ts[i].text, value: value})
		if damaged(ts, i, end) {
			out = append(out, token{kind: "hazard"})
		}
		i = end
	}
	return out
}

// inWords returns the value of a number word, and -1 for any other token.
func inWords(t token) int64 {
	if t.value == nil || t.text < "a" {
		return -1
	}
	return t.value.Num().Int64()
}

// readNumber returns the number that starts at i, if one does, and the index after it.
func readNumber(ts tokens, i int) (*big.Rat, int) {
	value, i := readWhole(ts, i, 1e9)
	if value == nil {
		return nil, i
	}
	if ts.at(i).is("and") && ts.at(i+1).text == "a" && ts.at(i+2).text == "half" {
		return apply(value, '+', big.NewRat(1, 2)), i + 3
	}
	if !ts.at(i).is("point") || inWords(ts.at(i+1)) < 0 {
		return value, i
	}
	digits := "0."
	for i++; inWords(ts.at(i)) >= 0; {
		var n *big.Rat
		n, i = readWhole(ts, i, 100)
		digits += n.RatString()
	}
	fraction, _ := new(big.Rat).SetString(digits)
	return apply(value, '+', fraction), i
}

// readWhole reads a number that uses only scales below limit, such as "two hundred and forty one".
func readWhole(ts tokens, i int, limit int64) (*big.Rat, int) {
	value := ts.at(i).value
	if ts.at(i).text == "a" && ts.at(i+1).is("scale") {
		value = big.NewRat(1, 1)
	}
	if value == nil {
		return nil, i
	}
	if ones := inWords(ts.at(i + 1)); isTens(ts[i]) && ones >= 1 && ones <= 9 {
		value, i = apply(value, '+', ts[i+1].value), i+1
	}
	for i++; ts.at(i).is("scale") && scales[ts[i].text] < limit; {
		scale := scales[ts[i].text]
		value, i = apply(value, '*', big.NewRat(scale, 1)), i+1
		next := i
		if ts.at(i).text == "and" {
			next++
		}
		if inWords(ts.at(next)) > 0 {
			rest, end := readWhole(ts, next, scale)
			if ts.at(end).text == ts[i-1].text {
				break // "one hundred and two hundred"
			}
			value, i = apply(value, '+', rest), end
		}
	}
	return value, i
}

func isTens(t token) bool { return inWords(t) >= 20 && inWords(t)%10 == 0 }

// damaged reports whether a neighbour of the number ts[i:end] could be a misspelt part of it.
func damaged(ts tokens, i, end int) bool {
	before, first, last, after := ts.at(i-1), ts[i], ts[end-1], ts.at(end)
	switch {
	case after.is("unknown") && isTens(last): // "twenty fiev"
		return true
	case after.is("unknown") && len(after.text) <= 3 && (after.text[0] == 't' || inWords(last) < 0): // "six tin", "1e5"
		return true
	case isTens(last) && after.is("for", "to") && !ts.at(end+1).is("number"): // "twenty for newtons"
		return true
	case before.is("for") && first.equals(10) && !after.is("time"): // "for teen newtons"
		return true
	case first.text == "one" && after.is("actor"):
		return false
	case before.is("unknown") && first.equals(10): // "thor teen", unless the word is a verb
		return !strings.HasSuffix(before.text, "s") && !strings.HasSuffix(before.text, "ed")
	case before.is("unknown") && inWords(first) < 10: // "thurdy five", if the word ends as a ten could
		return inWords(first) < 0 || strings.ContainsAny(before.text[len(before.text)-1:], "yietn")
	}
	return before.is("point", "scale") || after.is("point", "scale")
}
