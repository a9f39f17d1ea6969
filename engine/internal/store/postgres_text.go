package store

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
)

// This file writes statements and values, and reads values, as the text that PostgreSQL takes and gives.

// rewrite numbers the placeholders as SQLite does, and gives each the type of its argument.
func rewrite(s statement) string {
	highest := 0
	parts := strings.Split(s.sql, "?")
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, "0123456789")
		n, err := strconv.Atoi(part[:len(part)-len(rest)])
		if err != nil {
			n = highest + 1
		}
		highest = max(highest, n)
		form := "$%d::bigint"
		switch s.args[n-1].(type) {
		case string:
			form = "$%d::text"
		case bool:
			form = "$%d::boolean"
		case fromNow:
			form = "($%d::bigint + current_setting('writ.now')::bigint)"
		}
		parts[i+1] = fmt.Sprintf(form, n) + rest
	}
	return strings.Join(parts, "")
}

func textOf(arg any) []byte {
	if text, ok := arg.(string); ok {
		return append([]byte{}, escapeText(text)...) // nil would be NULL
	}
	return fmt.Append(nil, arg)
}

// The types of column that are no text.
const boolOID, int8OID, int4OID, numericOID = 16, 20, 23, 1700

func valuesOf(rows *pgconn.ResultReader) []any {
	row := make([]any, len(rows.Values()))
	for i, text := range rows.Values() {
		switch oid := rows.FieldDescriptions()[i].DataTypeOID; {
		case text == nil:
		case oid == boolOID:
			row[i] = string(text) == "t"
		case oid == int8OID, oid == int4OID, oid == numericOID:
			row[i], _ = strconv.ParseInt(string(text), 10, 64) // a sum that is too large becomes the largest
		default:
			row[i] = unescapeText(string(text))
		}
	}
	return row
}

// PostgreSQL's text holds no NUL and nothing but UTF-8. Any other byte is stored as escape and two hex digits, and so
// is escape itself. No JSON has one of them.
const escape = '\x01'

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

func unescapeText(s string) string {
	parts := strings.Split(s, string(escape))
	for i, part := range parts[1:] {
		if b, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(b) == 1 {
			parts[i+1] = string(b) + part[2:]
		} else {
			parts[i+1] = string(escape) + part
		}
	}
	return strings.Join(parts, "")
}
