package store

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var placeholder = regexp.MustCompile(`\?\d*`)

// rewrite numbers the placeholders as SQLite does, and gives each the type of its argument.
func (postgres) rewrite(query string, args []any) string {
	highest := 0
	return placeholder.ReplaceAllStringFunc(query, func(found string) string {
		n, err := strconv.Atoi(found[1:])
		if err != nil {
			n = highest + 1
		}
		highest = max(highest, n)
		switch args[n-1].(type) {
		case string:
			return fmt.Sprintf("$%d::text", n)
		case bool:
			return fmt.Sprintf("$%d::boolean", n)
		}
		return fmt.Sprintf("$%d::bigint", n)
	})
}

// PostgreSQL's text holds no NUL and nothing but UTF-8. Any other byte is stored as escape and two hex digits, and so
// is escape itself. No JSON has one of them.
const escape = '\x01'

var escaped = regexp.MustCompile(string(escape) + `[0-9a-f]{2}`)

func (postgres) encode(args []any) {
	for i, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.String {
			args[i] = escapeText(v.String())
		}
	}
}

func escapeText(s string) string {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 && strings.IndexByte(s, escape) < 0 {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r <= escape || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, "%c%02x", escape, s[0])
		} else {
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func (postgres) decode(into []any) {
	for _, p := range into {
		if data, ok := p.(*[]byte); ok && *data != nil {
			*data = escaped.ReplaceAllFunc(*data, unescape)
		} else if v := reflect.ValueOf(p).Elem(); v.Kind() == reflect.String && strings.IndexByte(v.String(), escape) >= 0 {
			v.SetString(string(escaped.ReplaceAllFunc([]byte(v.String()), unescape)))
		}
	}
}

func unescape(match []byte) []byte {
	n, _ := strconv.ParseUint(string(match[1:]), 16, 8) // the pattern allows nothing else
	return []byte{byte(n)}
}
