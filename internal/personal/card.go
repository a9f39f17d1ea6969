package personal

import (
	"iter"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// The first digits and the lengths of the card networks' numbers.
var issued = lazyregexp.New(`^(?:` +
	`4\d{12}(?:\d{3}){0,2}` + // Visa
	`|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}` + // Mastercard
	`|3[47]\d{13}` + // American Express
	`|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?` + // Diners Club
	`|(?:6\d{3}|35(?:2[89]|[3-8]\d)|5[06-8]\d\d|220[0-4]|8[12]\d\d)\d{12}(?:\d{3})?` + // Discover, JCB and others
	`)$`)

// How the digits are grouped, where they are.
var groupings = [][]int{{4, 4, 4, 4, 3}, {4, 4, 4, 4}, {4, 6, 5}, {4, 6, 4}, {4, 4, 4, 3}, {4, 4, 4, 2}, {4, 3, 3, 3}}

func cards(s string) iter.Seq2[int, int] { return atWords(s, 0, cardAt) }

func cardAt(s string, at int) int {
	first := digits(s, at)
	switch {
	case first >= 13:
		fraction := is(s, at-1, ".") && digit(s, at-2)
		if !fraction && !letter(s, at+first) && isCard(s[at:at+first]) {
			return first
		}
	case first == 4 && gap(s, at+4) != "":
		for _, grouping := range groupings {
			if number, end := grouped(s, at, grouping); !letter(s, end) && isCard(number) {
				return end - at
			}
		}
	}
	return 0
}

// digits counts those from a place on, as far as a card has them and one more.
func digits(s string, at int) (n int) {
	for n < 20 && digit(s, at+n) {
		n++
	}
	return n
}

// grouped returns the digits of groups of these sizes that have the same sign between them, and where they end.
func grouped(s string, at int, sizes []int) (number string, end int) {
	between := gap(s, at+sizes[0])
	for i, size := range sizes {
		if i > 0 && gap(s, end) != between || digits(s, at) != size {
			return "", 0
		}
		number, end, at = number+s[at:at+size], at+size, at+size+len(between)
	}
	return number, end
}

// isCard checks the Luhn digit and the network.
func isCard(number string) bool {
	sum := 0
	for i := range len(number) {
		d := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return number != "" && sum%10 == 0 && issued.MatchString(number)
}
