package mail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const maxAddressBook = 32 << 20 // bytes of one file

// An AddressBook knows the owner and the owner's contacts. It never changes, and the zero value knows nobody.
type AddressBook struct{ owner, contacts map[string]bool }

// LoadAddressBook reads files of up to 32 MiB that hold vCards, CSV with named address columns, or one address a line.
// A file that yields no address, or that could be read in two ways, is an error.
func LoadAddressBook(owner []string, files []string) (*AddressBook, error) {
	owners, err := ownerParties(owner)
	if err != nil {
		return nil, err
	}
	book := &AddressBook{owner: owners, contacts: map[string]bool{}}
	for _, file := range files {
		parties, err := readContacts(file)
		if err != nil {
			return nil, fmt.Errorf("mail.contacts: %s: %w", file, err)
		}
		for _, party := range parties {
			book.contacts[party] = true
		}
	}
	return book, nil
}

// Lookup says whether a party, in the form that [Party] gives, is the owner, and whether a file lists it.
func (b *AddressBook) Lookup(party string) (owner, known bool) {
	if b == nil {
		return false, false
	}
	return b.owner[party], b.contacts[party]
}

// Len returns how many different addresses the files list.
func (b *AddressBook) Len() int {
	if b == nil {
		return 0
	}
	return len(b.contacts)
}

func ownerParties(addresses []string) (map[string]bool, error) {
	parties := map[string]bool{}
	for _, address := range addresses {
		party, err := Party(address)
		if err != nil {
			return nil, fmt.Errorf("mail.owner: %w", err)
		}
		parties[party] = true
	}
	return parties, nil
}

var (
	lineEnds    = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	lineComment = lazyregexp.New(`(^|\s)#.*`)
)

func readContacts(file string) ([]string, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	if vCardStart.MatchString(text) {
		return vCardContacts(text)
	}
	parties, err := listContacts(text)
	if err != nil {
		listErr := err
		if parties, err = tableContacts(text); errors.Is(err, errNoHeading) {
			err = fmt.Errorf("%w, and %w: head the address column Email, or list one address a line", listErr, err)
		}
	}
	if err == nil && len(parties) == 0 {
		err = errors.New("it holds no address: add one, or take the file out of mail.contacts")
	}
	return parties, err
}

func readText(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", fmt.Errorf("%w: correct the path, or take it out of mail.contacts", errors.Unwrap(err))
	}
	defer func() { _ = f.Close() }() // it was only read
	limited := &io.LimitedReader{R: f, N: maxAddressBook + 1}
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return "", errors.New("it is larger than 32 MiB: split it, or export fewer columns")
	}
	return lineEnds.Replace(westernText(data)), err
}

// westernText reads UTF-8, and any byte that is not UTF-8 as Windows-1252, in which Outlook exports.
func westernText(data []byte) string {
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

// listContacts reads one address a line.
func listContacts(text string) ([]string, error) {
	var parties []string
	number := 0
	for line := range strings.Lines(text) {
		number++
		// A spreadsheet pads a line with separators, and may quote it.
		line = strings.TrimSpace(strings.Trim(lineComment.ReplaceAllString(line, ""), ",; \t\n"))
		if strings.Count(line, `"`) == 2 && line[0] == '"' && line[len(line)-1] == '"' {
			line = line[1 : len(line)-1]
		}
		if line == "" {
			continue
		}
		tokens, tokenErr := tokenize(line, addressSeparators)
		address, err := entryAddress(tokens)
		if tokenErr != nil || err != nil {
			return nil, fmt.Errorf("line %d: %w", number, notAddress(line))
		}
		parties = append(parties, address.Party)
	}
	return parties, nil
}
