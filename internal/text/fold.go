// Package text does for policy what Rego cannot: it undoes the disguises of a string, maps a match in the undisguised
// copy back to the original, and finds links. It knows no pattern and decides nothing. All of it takes linear time.
package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns s in lower case and Unicode form NFKC, without invisible characters, and with the escapes %XX,
// \uXXXX and \/ decoded however deeply they are nested. The result holds no NUL.
func Fold(s string) string {
	if plain(s) {
		return strings.ToLower(s)
	}
	var folded strings.Builder
	folded.Grow(len(s))
	writeFolded(&folded, s)
	return folded.String()
}

func writeFolded(folded *strings.Builder, s string) {
	if plain(s) {
		writeLower(folded, s)
		return
	}
	var u units
	for s != "" { // piece by piece, since folding takes 24 bytes for each character
		end := len(s)
		if end > foldedAtOnce {
			if i := strings.IndexAny(s[foldedAtOnce:], breaks); i >= 0 {
				end = foldedAtOnce + i
			}
		}
		if piece := s[:end]; plain(piece) {
			writeLower(folded, piece)
		} else {
			u = u[:0].fold(piece)
			folded.WriteString(u.String())
		}
		s = s[end:]
	}
}

func writeLower(to *strings.Builder, ascii string) {
	var buffer [128]byte
	for ascii != "" {
		piece := buffer[:copy(buffer[:], ascii)]
		for i, c := range piece {
			if 'A' <= c && c <= 'Z' {
				piece[i] = c + 'a' - 'A'
			}
		}
		to.Write(piece)
		ascii = ascii[len(piece):]
	}
}

// No escape has one of the breaks in it, and none joins the character before it. So a text can be cut before any.
const (
	breaks       = " \n\",;<"
	foldedAtOnce = 16 // bytes, at least
)

// plain reports whether folding s only lowers ASCII letters, so that offsets stay as they are.
func plain(s string) bool {
	for i := range len(s) {
		c := s[i]
		if c == '%' || c > '~' || (c < ' ' && c != '\t' && c != '\n' && c != '\r') {
			return false
		}
		if c == '\\' && i+1 < len(s) && (s[i+1]|0x20 == 'u' || s[i+1] == '/') {
			return false
		}
	}
	return true
}

// A unit is one folded character and the bytes of the original that it came from.
type unit struct {
	r          rune
	start, end int
}

// units is a stack: an escape is decoded as soon as its last character is pushed, and the result is pushed in turn.
// That reaches the innermost encoding in one pass.
type units []unit

// fold pushes s on an empty stack.
func (u units) fold(s string) units {
	u = slices.Grow(u, len(s))
	for at := 0; at < len(s); {
		n := 1
		if s[at] >= utf8.RuneSelf || (at+1 < len(s) && s[at+1] >= utf8.RuneSelf) {
			n = norm.NFKC.NextBoundaryInString(s[at:], true)
		}
		u.pushString(s[at:at+n], at, at+n)
		at += n
	}
	return u
}

func (u *units) pushString(s string, start, end int) {
	if len(s) > 1 {
		// A few signs stand for whole phrases, and would make a text eleven times as long. None hides a Latin letter.
		if normal := norm.NFKC.String(s); len(normal) <= 3*len(s) {
			s = normal
		}
	}
	for _, r := range s {
		if unicode.IsSpace(r) && r != '\t' && r != '\n' && r != '\r' {
			r = ' ' // so that \s in a regex finds it
		}
		afterASCII := len(*u) > 0 && (*u)[len(*u)-1].r < utf8.RuneSelf
		if invisible(r) || (afterASCII && r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me)) {
			continue
		}
		*u = append(*u, unit{unicode.ToLower(r), start, end})
		if decoded, n := u.escape(); n > 0 {
			first := (*u)[len(*u)-n]
			*u = (*u)[:len(*u)-n]
			u.pushString(string(decoded), first.start, end)
		}
	}
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

// escape returns the character that the top of the stack spells, and how many units spell it.
func (u units) escape() (rune, int) {
	if n := len(u); n > 1 && u[n-1].r == '/' && u[n-2].r == '\\' {
		return '/', 2
	}
	if v, ok := u.hexAfter(`\u`, 4); ok && utf8.ValidRune(v) {
		return v, 6
	}
	var encoded [utf8.UTFMax]byte
	for n := 1; n <= utf8.UTFMax; n++ {
		v, ok := u[:len(u)-3*(n-1)].hexAfter("%", 2)
		if !ok {
			break
		}
		tail := encoded[utf8.UTFMax-n:]
		tail[0] = byte(v & 0xff)
		if r, size := utf8.DecodeRune(tail); size == n && r != utf8.RuneError {
			return r, 3 * n
		}
	}
	return 0, 0
}

// hexAfter reads a number of so many hex digits from the top of the stack, if the prefix stands before it.
func (u units) hexAfter(prefix string, digits int) (rune, bool) {
	at := len(u) - digits - len(prefix)
	if at < 0 || u[at].r != rune(prefix[0]) {
		return 0, false
	}
	number, ok := strings.CutPrefix(u[at:].String(), prefix)
	v, err := strconv.ParseUint(number, 16, 16)
	return rune(v), ok && err == nil
}

func (u units) String() string {
	var b strings.Builder
	b.Grow(len(u))
	for _, c := range u {
		b.WriteRune(c.r)
	}
	return b.String()
}
