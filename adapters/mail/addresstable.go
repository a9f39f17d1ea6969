package mail

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxTitleRows     = 50 // how far down a heading is looked for
	maxQuotedColumns = 12
)

var (
	errNoHeading = errors.New("no CSV heading names an address column")

	separatorLine = lazyregexp.New(`^"?(?i:sep)=([,;\t|])"?[,;\t]*\n`)
	// addressColumn is matched against a heading in lower case without its punctuation. It names whole headings, so
	// that "E-mail 1 - Label", "E-mail Display Name" and "Manager's e-mail" make nobody a contact.
	addressColumn = lazyregexp.New(`^(primary|secondary|alternate|home|work|business|personal|other|contact|` +
		`adresse|indirizzo|direcci[oó]ndel?|endere[cç]ode)?` +
		`(e?mails?|epost|courriel|demessagerie|postaelettronica|correoelectr[oó]nico)` +
		`\d*(address(es)?|adres{1,2}e?|value)?\d*(home|work|other)?$`) //nolint:misspell // other languages
	headingPunctuation = lazyregexp.New(`[\s\pZ\p{Pd}_:.()*]`)
	cellSeparators     = strings.NewReplacer(":::", ",", "\n", ",")
)

// A table is a CSV file as read with one separator.
type table struct {
	separator rune
	row       int      // how many rows stand above the heading
	heading   []string // nil when no row names an address column
	named     int      // how many of the heading's cells are not blank
}

// tableContacts reads the address columns of a CSV file.
func tableContacts(text string) ([]string, error) {
	t, err := findTable(text)
	if err != nil {
		return nil, err
	}
	rows := t.reader(text)
	for range t.row + 1 {
		if _, err := rows.Read(); err != nil {
			return nil, err
		}
	}
	rows.LazyQuotes = false // from here on, a stray quote could swallow the rows after it
	var columns []int
	var names []string
	for i, name := range t.heading {
		if isAddressColumn(name) {
			columns, names = append(columns, i), append(names, name)
		}
	}
	var parties []string
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) && len(parties) == 0 {
			return nil, fmt.Errorf("it holds no address under %s (its columns are %s): export the contacts with their "+
				"addresses, or head the column that has them Email", quoteColumns(names), quoteColumns(t.heading))
		}
		if errors.Is(err, io.EOF) {
			return parties, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%w: put the cell in quotes and double each quote inside it", err)
		}
		found, err := t.rowContacts(row, columns)
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		parties = append(parties, found...)
	}
}

// findTable takes for the heading the fullest of the first rows that name an address column, under any separator.
func findTable(text string) (table, error) {
	separators := ",;\t"
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separators = match[1]
	}
	var best table
	var fullest []string // of all rows: the likeliest heading, if none names an address column
	ambiguous := false
	for _, separator := range separators {
		rows := table{separator: separator}.reader(text)
		for n := range maxTitleRows {
			row, err := rows.Read()
			if err != nil {
				break
			}
			if filled(row) > filled(fullest) {
				fullest = row
			}
			if !slices.ContainsFunc(row, isAddressColumn) || strings.Contains(strings.Join(row, ""), "@") {
				continue
			}
			if t := (table{separator, n, row, filled(row)}); t.named > best.named {
				best, ambiguous = t, false
			} else if t.named == best.named && t.named > 1 && separator != best.separator {
				ambiguous = true
			}
		}
	}
	switch {
	case best.heading == nil:
		return table{}, fmt.Errorf("%w (its columns are %s)", errNoHeading, quoteColumns(fullest))
	case ambiguous:
		return table{}, errors.New("its heading fits two separators: name the right one in a first line such as sep=;")
	}
	return best, nil
}

func (t table) reader(text string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = t.separator, -1, true, t.separator != '\t'
	return r
}

func (t table) rowContacts(row []string, columns []int) ([]string, error) {
	if strings.HasPrefix(row[0], "# ") || t.named == 1 && strings.HasPrefix(row[0], "#") {
		return nil, nil // a comment
	}
	if len(row) > len(t.heading) && filled(row[len(t.heading):]) > 0 {
		return nil, fmt.Errorf("it has more cells than the heading: quote any cell that holds %q", t.separator)
	}
	var parties []string
	for i, cell := range row {
		if !slices.Contains(columns, i) {
			continue
		}
		found, err := cellContacts(cell)
		if err != nil {
			return nil, fmt.Errorf("%w: correct or empty the cell", err)
		}
		parties = append(parties, found...)
	}
	return parties, nil
}

// cellContacts reads a value that is meant for addresses, and may hold none or several.
func cellContacts(cell string) ([]string, error) {
	cell = strings.TrimSpace(cell)
	// Outlook writes an Exchange name, /o=..., where a colleague has no address.
	if !strings.Contains(cell, "@") || strings.HasPrefix(lower(cell), "/o=") {
		return nil, nil
	}
	entries, err := addressEntries(cellSeparators.Replace(cell))
	if err != nil {
		return nil, notAddress(cell)
	}
	var parties []string
	for _, entry := range entries { // one without an @ is part of a name, as in Doe, Jo <jo@example.com>
		address, err := entryAddress(entry)
		if err == nil {
			parties = append(parties, address.Party)
		} else if slices.Contains(entry, "@") || len(entries) == 1 {
			return nil, notAddress(cell)
		}
	}
	return parties, nil
}

// quoteColumns names the first columns of a heading, for an error.
func quoteColumns(heading []string) string {
	var quoted []string
	for _, name := range heading[:min(len(heading), maxQuotedColumns)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if more := len(heading) - len(quoted); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), more)
	}
	return strings.Join(quoted, ", ")
}

func isAddressColumn(name string) bool {
	return addressColumn.MatchString(headingPunctuation.ReplaceAllString(lower(name), ""))
}

func filled(row []string) int {
	n := 0
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}
