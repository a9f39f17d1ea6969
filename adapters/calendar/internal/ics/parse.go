package ics

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const (
	maxDepth      = 8
	maxComponents = 200_000
	maxProperties = 1_000_000
	byteOrderMark = "\uFEFF"
)

var errNotCalendar = errors.New("it is not an iCalendar file, which begins with BEGIN:VCALENDAR: " +
	"export the calendar as .ics, and unpack it if it comes as .zip")

// The properties that are kept, and whether their values are times. Titles, places and all else go no further.
var holdsTimes = map[string]bool{
	"DTSTART": true, "DTEND": true, "RDATE": true, "EXDATE": true, "RECURRENCE-ID": true,
	"DURATION": false, "RRULE": false, "EXRULE": false, "UID": false, "SEQUENCE": false,
	"STATUS": false, "TRANSP": false, "X-MICROSOFT-CDO-BUSYSTATUS": false, "ATTENDEE": false,
	"TZID": false, "TZOFFSETFROM": false, "TZOFFSETTO": false,
}

// A component is what stands between a BEGIN and its END.
type component struct {
	name       string
	line       int
	properties []property
	children   []*component
	stray      int // the number of a line that is no property, or zero
}

// A property is one unfolded line. Its name is a key of holdsTimes, and so is safe to show.
type property struct {
	name, params, value string
	line                int
}

// parse returns the VCALENDARs in data, which must all be whole.
func parse(data []byte) ([]*component, error) {
	p := parser{open: []*component{{}}}
	for number, line := range unfold(toUTF8(data)) {
		if err := p.take(number, line); err != nil {
			return nil, err
		}
	}
	switch {
	case len(p.open) > 1:
		return nil, errors.New("it is cut off before END:VCALENDAR: export or download it again")
	case p.components == 0:
		return nil, errors.New("it is empty: export or download it again")
	}
	return p.open[0].children, nil
}

func toUTF8(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte{0xFF, 0xFE}) && !bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		return data
	}
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data) // it replaces bad input
	return text
}

// unfold yields each line with its continuations, and the number of its first part. It joins bytes, since a fold may
// fall inside a character. The slice is reused.
func unfold(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var joined []byte
		first, number := 0, 0
		for len(data) > 0 {
			var line []byte
			line, data = cutLine(data)
			number++
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			switch {
			case len(line) == 0:
			case line[0] == ' ' || line[0] == '\t':
				joined = append(joined, line[1:]...)
			default:
				if !yield(first, joined) {
					return
				}
				first, joined = number, append(joined[:0], line...)
			}
		}
		yield(first, joined)
	}
}

// cutLine ends a line at LF, CRLF or CR.
func cutLine(data []byte) (line, rest []byte) {
	for i, b := range data {
		if b == '\r' || b == '\n' {
			return data[:i], bytes.TrimPrefix(bytes.TrimPrefix(data[i:], []byte("\r")), []byte("\n"))
		}
	}
	return data, nil
}

type parser struct {
	open                   []*component // the first stands for the file
	components, properties int
	previous               string // the name on the line before
}

func (p *parser) take(number int, line []byte) error {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return nil
	}
	rest := bytes.TrimLeftFunc(line, inName)
	name := strings.ToUpper(string(line[:len(line)-len(rest)]))
	if len(p.open) == 1 && !bytes.EqualFold(line, []byte("BEGIN:VCALENDAR")) {
		return p.outside(number, line)
	}
	current := p.open[len(p.open)-1]
	_, kept := holdsTimes[name]
	switch {
	case name == "BEGIN" && bytes.HasPrefix(rest, []byte(":")):
		p.previous = name
		return p.begin(number, strings.ToUpper(string(bytes.TrimSpace(rest[1:]))))
	case name == "END" && bytes.HasPrefix(rest, []byte(":")):
		if !strings.EqualFold(string(bytes.TrimSpace(rest[1:])), current.name) {
			return fmt.Errorf("line %d: END does not match the BEGIN on line %d, so the text is damaged or cut off: "+
				"export it again", number, current.line)
		}
		p.open = p.open[:len(p.open)-1]
	case kept:
		p.properties++
		if p.properties > maxProperties {
			return fmt.Errorf("it has more than %d properties: export fewer years", maxProperties)
		}
		current.properties = append(current.properties, split(name, string(rest), number))
	case len(rest) == 0 || rest[0] != ':' && rest[0] != ';' || bytes.IndexByte(rest, ':') < 0:
		current.stray = number
		if p.previous == "RRULE" || p.previous == "RDATE" || p.previous == "DURATION" {
			// It may be the rest of that line, without which the event would seem to take less time.
			current.properties[len(current.properties)-1].value = ""
		}
	}
	p.previous = name
	return nil
}

func inName(r rune) bool {
	return 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' || r == '_' || r == '.'
}

func (p *parser) outside(number int, line []byte) error {
	switch {
	case p.components > 0:
		return fmt.Errorf("line %d: text follows END:VCALENDAR: remove it, or export the calendar again", number)
	case line[0] == '<':
		return errors.New("it is an HTML or XML page, perhaps one to sign in, and not iCalendar: " +
			"use the calendar's .ics address or export")
	}
	return errNotCalendar
}

func (p *parser) begin(number int, name string) error {
	depth := len(p.open)
	p.components++
	switch {
	case p.components > maxComponents:
		return fmt.Errorf("it has more than %d events, alarms and other components: export fewer years", maxComponents)
	case depth > maxDepth, name == "VCALENDAR" && depth != 1, name == "VEVENT" && depth != 2:
		return fmt.Errorf("line %d: the BEGIN on line %d has no END yet, so the text is damaged or cut off: "+
			"export it again", number, p.open[depth-1].line)
	case name == "VFREEBUSY":
		return fmt.Errorf("line %d: VFREEBUSY is not read: export the calendar's events instead", number)
	}
	c := &component{name: name, line: number}
	p.open[depth-1].children = append(p.open[depth-1].children, c)
	p.open = append(p.open, c)
	return nil
}

// split divides what follows a property's name. A malformed property gets an empty value, which no reader accepts.
func split(name, rest string, line int) property {
	p := property{name: name, line: line}
	colon := indexUnquoted(rest, ':')
	if holdsTimes[name] {
		// A time has no colon. Outlook leaves colons in a TZID unquoted, or closes its quote after the time.
		colon = strings.LastIndexByte(rest, ':')
		rest = strings.TrimSuffix(rest, `"`)
	}
	if colon == 0 || colon > 0 && rest[0] == ';' {
		p.params, p.value = rest[:colon], strings.TrimSpace(rest[colon+1:])
	}
	return p
}

func indexUnquoted(s string, b byte) int {
	quoted := false
	for i := range len(s) {
		if s[i] == '"' {
			quoted = !quoted
		} else if s[i] == b && !quoted {
			return i
		}
	}
	return -1
}

// param returns the value of a parameter without its quotes, or "".
func (p property) param(name string) string {
	for rest := p.params; rest != ""; {
		pair := rest[1:]
		if end := indexUnquoted(pair, ';'); end >= 0 {
			pair = pair[:end]
		}
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `)
		}
		rest = rest[1+len(pair):]
	}
	return ""
}

// fault describes what is wrong with the property. The problem must not quote the calendar.
func (p property) fault(problem string) error {
	return fmt.Errorf("line %d: %s %s", p.line, p.name, problem)
}

func (c *component) all(name string) iter.Seq[property] {
	return func(yield func(property) bool) {
		for _, p := range c.properties {
			if p.name == name && !yield(p) {
				return
			}
		}
	}
}

// one returns a property that may appear once. Copies that disagree make it malformed.
func (c *component) one(name string) (first property, found bool) {
	for p := range c.all(name) {
		if !found {
			first, found = p, true
		} else if p.params != first.params || p.value != first.value {
			return property{name: name, line: p.line}, true
		}
	}
	return first, found
}

func (c *component) value(name string) string {
	p, _ := c.one(name)
	return p.value
}
