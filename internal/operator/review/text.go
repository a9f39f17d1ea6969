package review

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// Unseen reports whether a character shows nothing of itself, and may act on a screen or on the text around it. Line
// feed and tab do not count, nor does the selector that emoji need.
func Unseen(r rune) bool {
	return r != '\n' && r != '\t' && r != '\ufe0f' &&
		(!unicode.IsGraphic(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector))
}

// Visible writes each [Unseen] character as \uXXXX. In JSON that means the same.
func Visible(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if !Unseen(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}

// Typed returns a text as it came from an editor or a form, without the carriage returns and the byte-order mark that
// those add.
func Typed(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// Number writes an amount in full, never with an exponent.
func Number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// Span writes seconds as the settings do: 24h, not 24h0m0s.
func Span(seconds float64) string {
	const day = 24 * time.Hour
	d := time.Duration(seconds * float64(time.Second))
	if d > day && d%day == 0 {
		return strconv.Itoa(int(d/day)) + "d"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
