package mail

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"mime/quotedprintable"
	"net/url"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// maxPropertyHead is how many bytes of a vCard line are searched for its name and parameters.
const maxPropertyHead = 1 << 10

var (
	vCardStart = lazyregexp.New(`^\s*(?i:BEGIN:\s*VCARD)`)
	// A head is [group.]name[;parameters]: where a colon inside quotes ends nothing. Files that were joined can have a
	// byte-order mark before any card.
	propertyHead = lazyregexp.New(`^[\s\x{FEFF}]*(?:[\w-]+\.)*([\w-]+)\s*(;(?:[^":]|"[^"]*")*)?:`)
	vCardEscapes = strings.NewReplacer(`\,`, ",", `\;`, ";", `\:`, ":")
)

// A vCardProperty is one unfolded line of a vCard. Its name is in lower case, and empty if the line is no property.
type vCardProperty struct {
	name, value     string
	quotedPrintable bool
}

// vCardContacts reads the EMAIL properties of vCards 2.1, 3.0 and 4.0. A card inside another, such as a contact's
// AGENT, is not the owner's contact.
func vCardContacts(text string) ([]string, error) {
	var parties []string
	depth := 0
	for number, line := range vCardLines(text) {
		switch p := parseVCardProperty(line); {
		case p.is("begin", "vcard"), p.is("agent", "begin:vcard"):
			depth++
		case p.is("end", "vcard"):
			depth--
			if depth < 0 {
				return nil, fmt.Errorf("line %d: END:VCARD ends no card: export the contacts again", number)
			}
		case p.name == "email" && depth == 1:
			found, err := p.contacts()
			if err != nil {
				return nil, fmt.Errorf("line %d: %w: correct or remove it", number, err)
			}
			parties = append(parties, found...)
		}
	}
	switch {
	case depth > 0:
		return nil, errors.New("a card has no END:VCARD, so the file may be cut off: export the contacts again")
	case len(parties) == 0:
		return nil, errors.New("it holds no address, since no card has one under EMAIL: export the contacts with them")
	}
	return parties, nil
}

// vCardLines yields each unfolded line with the number of its first. A line goes on in one that begins with white
// space, and a quoted-printable one that ends in = goes on in the next, whatever that looks like.
func vCardLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number, first, softBreak := 0, 1, false
		for line := range strings.SplitSeq(text, "\n") {
			number++
			switch {
			case softBreak:
				joined.WriteString("\n" + line) // the decoder takes the break out
			case line == "":
			case line[0] == ' ' || line[0] == '\t':
				joined.WriteString(line[1:])
			default:
				if !yield(first, joined.String()) {
					return
				}
				joined.Reset()
				joined.WriteString(line)
				first = number
			}
			softBreak = strings.HasSuffix(strings.TrimRight(line, " \t"), "=") &&
				parseVCardProperty(joined.String()).quotedPrintable
		}
		yield(first, joined.String())
	}
}

func parseVCardProperty(line string) vCardProperty {
	head := propertyHead.FindStringSubmatch(line[:min(len(line), maxPropertyHead)])
	if head == nil {
		return vCardProperty{}
	}
	return vCardProperty{
		name:            lower(head[1]),
		value:           strings.TrimSpace(line[len(head[0]):]),
		quotedPrintable: strings.Contains(lower(head[2]), "quoted-printable"),
	}
}

func (p vCardProperty) is(name, value string) bool {
	return p.name == name && strings.EqualFold(p.value, value)
}

func (p vCardProperty) contacts() ([]string, error) {
	value := p.value
	if p.quotedPrintable {
		decoded, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(value)))
		if err != nil {
			return nil, notAddress(value)
		}
		value = westernText(decoded)
	}
	value = vCardEscapes.Replace(value)
	if strings.HasPrefix(lower(value), "mailto:") {
		escaped, _, _ := strings.Cut(value[len("mailto:"):], "?")
		address, err := url.PathUnescape(escaped)
		if err != nil {
			return nil, notAddress(value)
		}
		value = address
	}
	return cellContacts(value)
}
