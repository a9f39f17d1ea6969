package personal

import (
	"iter"
	"strings"
)

// The countries of the IBAN registry, by the length of their numbers.
var ibanLengths = byCountry(map[int]string{
	15: "no", 16: "be", 18: "dk fi fk fo gl nl sd", 19: "mk si", 20: "at ba ee kz lt lu mn xk", 21: "ch hr li lv",
	22: "bg bh cr de gb ge ie me rs va", 23: "ae gi il iq om so tl", 24: "ad cz es md pk ro sa se sk tn vg",
	25: "ly pt st", 26: "is tr", 27: "bi dj fr gr it mc mr sm", 28: "al az by cy do gt hn hu lb ni pl sv",
	29: "br eg ps qa ua", 30: "jo kw mu ye", 31: "mt sc", 32: "lc", 33: "ru",
})

func byCountry(countries map[int]string) map[string]int {
	lengths := map[string]int{}
	for length, list := range countries {
		for country := range strings.FieldsSeq(list) {
			lengths[country] = length
		}
	}
	return lengths
}

func ibans(s string) iter.Seq2[int, int] { return atWords(s, 2, ibanAt) }

func ibanAt(s string, at int) int {
	if !letter(s, at) || !digit(s, at+3) {
		return 0
	}
	number, end := make([]byte, 0, 34), at
	for length := ibanLengths[s[at:at+2]]; len(number) < length; end++ {
		if !alphanumeric(s, end) {
			end += len(gap(s, end))
		}
		if !alphanumeric(s, end) {
			return 0
		}
		number = append(number, s[end])
	}
	if len(number) == 0 || alphanumeric(s, end) || remainder(append(number[4:], number[:4]...)) != 1 {
		return 0
	}
	return end - at
}

// remainder divides by 97, as ISO 7064 does: a letter stands for a number from 10 to 35.
func remainder(number []byte) (rest int) {
	for _, c := range number {
		if c <= '9' {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'a') + 10) % 97
		}
	}
	return rest
}
