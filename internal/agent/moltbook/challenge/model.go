package challenge

import (
	_ "embed"
	"encoding/json"
	"math/big"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Prompt is the system prompt for a model that is shown the output of Clean and must answer in Schema.
var Prompt = strings.TrimSpace(promptFile)

//go:embed prompt.txt
var promptFile string

// Schema is the JSON Schema of the model's answer. The model names the numbers and the operation, and nothing else.
//
//go:embed answer.schema.json
var Schema string

var (
	operations = map[string]byte{"add": '+', "subtract": '-', "multiply": '*', "divide": '/'}

	// decimal has no exponent, so that a few bytes cannot ask for a number of a billion digits.
	decimal = lazyregexp.New(`^-?[0-9]{1,15}(\.[0-9]{1,20})?$`)
)

// Compute applies the operation of a model's answer to its numbers, from left to right. It refuses anything that
// does not follow Schema, a number of more than 15 digits or with an exponent, and a division by zero.
func Compute(modelAnswer string) (answer string, ok bool) {
	var (
		fields  map[string]json.RawMessage
		numbers []json.RawMessage
		name    string
	)
	if len(modelAnswer) > 1000 || json.Unmarshal([]byte(modelAnswer), &fields) != nil || len(fields) != 2 ||
		json.Unmarshal(fields["numbers"], &numbers) != nil || json.Unmarshal(fields["operation"], &name) != nil {
		return "", false
	}
	op, known := operations[name]
	if !known || len(numbers) < 2 || len(numbers) > 4 {
		return "", false
	}
	var result *big.Rat
	for i, raw := range numbers {
		if !decimal.Match(raw) {
			return "", false
		}
		n, _ := new(big.Rat).SetString(string(raw))
		if i > 0 {
			n = apply(result, op, n)
		}
		result = n
	}
	return format(result)
}

// apply returns a op b. Nil stands for no value: it comes from a division by zero or an unknown op, and it spreads.
func apply(a *big.Rat, op byte, b *big.Rat) *big.Rat {
	switch {
	case a == nil || b == nil:
		return nil
	case op == '+':
		return new(big.Rat).Add(a, b)
	case op == '-':
		return new(big.Rat).Sub(a, b)
	case op == '*':
		return new(big.Rat).Mul(a, b)
	case op == '/' && b.Sign() != 0:
		return new(big.Rat).Quo(a, b)
	}
	return nil
}

// format rounds half away from zero to two decimals. Every answer leaves the package through it.
func format(n *big.Rat) (string, bool) {
	if n == nil {
		return "", false
	}
	s := n.FloatString(2)
	if s == "-0.00" {
		return "0.00", true
	}
	if len(strings.TrimPrefix(s, "-")) > 30+len(".00") {
		return "", false
	}
	return s, true
}
