package plainjson

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"iter"
	"strconv"
	"strings"
)

// encoding/json takes a call for each byte whenever it reads, checks or passes on a value. A tool's result of many
// megabytes goes through it a dozen times, and is mostly a few strings. So those are set aside meanwhile.
const (
	longValue  = 256 << 10
	longString = 4 << 10
)

// Long holds the strings that [Outline] has set aside. The zero Long holds none.
type Long struct {
	tag      string // chosen at random after the JSON was written, so that nothing else in it has the tag
	literals [][]byte
}

// Outline returns JSON with a short string in place of each long one. It is valid if and only if data is. Both results
// may share memory with data.
func Outline(data []byte) (outline []byte, long Long) {
	if len(data) < longValue {
		return data, long
	}
	tag, done := rand.Text(), 0
	for start, end := range literals(data) {
		if literal := data[start:end]; len(literal) >= longString && isString(literal) {
			outline = append(outline, data[done:start]...)
			outline = append(outline, `"`+tag+strconv.Itoa(len(long.literals))+`"`...)
			long.tag, long.literals, done = tag, append(long.literals, literal), end
		}
	}
	if done == 0 {
		return data, long
	}
	return append(outline, data[done:]...), long
}

// Empty reports whether no string was set aside.
func (l Long) Empty() bool { return l.tag == "" }

// In reports whether some of the strings belong in this JSON.
func (l Long) In(data []byte) bool { return !l.Empty() && bytes.Contains(data, []byte(l.tag)) }

// Fill puts the strings back, byte for byte, in any JSON that was made from parts of the outline.
func (l Long) Fill(data []byte) []byte {
	if !l.In(data) {
		return data
	}
	pieces := bytes.Split(data, []byte(`"`+l.tag))
	filled := [][]byte{pieces[0]}
	for _, piece := range pieces[1:] {
		number, rest, _ := bytes.Cut(piece, []byte(`"`))
		filled = append(filled, l.literal(string(number)), rest)
	}
	return bytes.Join(filled, nil)
}

// Text returns the value of a string that was decoded from the outline.
func (l Long) Text(s string) string {
	if number, isLong := strings.CutPrefix(s, l.tag); isLong && !l.Empty() {
		return unquote(l.literal(number))
	}
	return s
}

func (l Long) literal(number string) []byte {
	i, _ := strconv.Atoi(number) // Outline wrote it
	return l.literals[i]
}

// Texts returns each key, string and number of valid JSON in UTF-8, also those that a repeated key would hide.
func Texts(data []byte) (texts []string) {
	done := 0
	numbersUpTo := func(end int) {
		for word := range bytes.FieldsFuncSeq(data[done:end], isBetweenValues) {
			if word[0] <= '9' { // or it is true, false or null
				texts = append(texts, string(word))
			}
		}
	}
	for start, end := range literals(data) {
		numbersUpTo(start)
		texts, done = append(texts, unquote(data[start:end])), end
	}
	numbersUpTo(len(data))
	return texts
}

func isBetweenValues(r rune) bool { return strings.ContainsRune("{}[]:, \t\r\n", r) }

// literals yields the start and end of each string with its quotes.
func literals(data []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := -1
		for at := 0; ; at++ {
			next := bytes.IndexByte(data[at:], '"')
			if next < 0 {
				return
			}
			at += next
			if start < 0 {
				start = at
			} else if backslashes := at - len(bytes.TrimRight(data[:at], `\`)); backslashes%2 == 0 {
				if !yield(start, at+1) {
					return
				}
				start = -1
			}
		}
	}
}

// The letters that may follow a backslash, besides u, and what each stands for.
const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// isString reports whether a literal has no control character and no unknown escape.
func isString(literal []byte) bool {
	for i := 0; i < len(literal); i++ {
		switch c := literal[i]; {
		case c < ' ':
			return false
		case c != '\\':
		case literal[i+1] == 'u':
			if rest := literal[i+2:]; len(rest) < 4 || len(bytes.TrimLeft(rest[:4], "0123456789abcdefABCDEF")) > 0 {
				return false
			}
		case strings.IndexByte(escapes, literal[i+1]) < 0:
			return false
		default:
			i++
		}
	}
	return true
}

// unquote returns the value of a valid literal. It leaves bytes that are no UTF-8 as they are.
func unquote(literal []byte) string {
	var value strings.Builder
	rest := literal[1 : len(literal)-1]
	value.Grow(len(rest))
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			value.Write(rest)
			return value.String()
		}
		value.Write(rest[:at])
		rest = rest[at:]
		if i := strings.IndexByte(escapes, rest[1]); i >= 0 {
			value.WriteByte(escaped[i])
			rest = rest[2:]
			continue
		}
		end := 0
		for bytes.HasPrefix(rest[end:], []byte(`\u`)) { // two may be one character
			end += len(`\u0000`)
		}
		var run string
		_ = json.Unmarshal([]byte(`"`+string(rest[:end])+`"`), &run) // they are valid
		value.WriteString(run)
		rest = rest[end:]
	}
}
