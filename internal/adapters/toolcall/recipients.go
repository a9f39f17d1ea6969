package toolcall

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	netmail "net/mail"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// recipients reads those at an argument's name, in which dots lead into objects and through lists. Case does not
// count, since many servers ignore it too.
func recipients(name string, value any) (found []string, err error) {
	add := func(name string, value any) {
		more, fault := recipients(name, value)
		found, err = append(found, more...), cmp.Or(err, fault)
	}
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			add(name, element)
		}
	case map[string]any:
		for key, member := range value {
			if rest, leads := below(name, key); leads || name == "" {
				add(rest, member)
			}
		}
	case nil:
	default:
		return parties(fmt.Sprint(value))
	}
	return found, err
}

// below reports whether a dotted name begins with a key, which may have dots of its own, and returns the rest.
func below(name, key string) (rest string, found bool) {
	if strings.EqualFold(name, key) {
		return "", true
	}
	if rest, found = strings.CutPrefix(strings.ToLower(name), strings.ToLower(key)+"."); found {
		return rest, true
	}
	return "", false
}

// parties reads a list of addresses, or one name such as a channel's.
func parties(text string) (found []string, err error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	} else if !strings.Contains(text[1:], "@") {
		return []string{strings.ToLower(text)}, nil
	}
	list, err := netmail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	// A server may take an address in a name or a comment for one more recipient.
	others := strings.Count(text, "@") - len(list)
	for _, address := range list {
		if strings.EqualFold(strings.Trim(address.Name, "'"), address.Address) && !strings.Contains(text, "=?") {
			others-- // as Outlook writes one that has no name
		}
	}
	if err != nil || others != 0 {
		return nil, fmt.Errorf("the recipients %.100q are not plain addresses: write ana@example.org, ben@example.org", text)
	}
	for _, address := range list {
		party, fault := mail.Party(address.Address)
		found, err = append(found, party), cmp.Or(err, fault)
	}
	return found, err
}

var (
	// The second form finds an address that stands between letters of a script that has no spaces.
	addressForms = []*lazyregexp.Regexp{
		lazyregexp.New(`[\pL\pN][\pL\pM\pN._+'-]*"?@[\pL\pM\pN.-]*[\pL\pM\pN]`),
		lazyregexp.New(`[\w+-][\w.+-]*@[A-Za-z0-9.-]*[A-Za-z0-9]`),
	}
	percentEscapes = lazyregexp.New(`(%[0-9A-Fa-f]{2})+`)
	toRawBase64    = strings.NewReplacer("-", "+", "_", "/", "=", "")
	mailStart      = lazyregexp.New(`^[\w-]+:`)
)

// mentions returns the mail addresses that stand anywhere in the texts and are no recipients.
func mentions(texts []engine.Text, recipients []string) []string {
	found := map[string]bool{}
	for _, t := range texts {
		text := norm.NFKC.String(decoded(t.Text)) // a full-width @ is one too
		if !strings.Contains(text, "@") {
			continue
		}
		for _, form := range addressForms {
			for _, address := range form.FindAllString(text, -1) {
				if party, err := mail.Party(strings.ReplaceAll(address, `"`, "")); err == nil {
					found[party] = true
				}
			}
		}
	}
	for _, party := range recipients {
		delete(found, party)
	}
	return slices.Sorted(maps.Keys(found))
}

// decoded returns a text as the tool may read it. A whole argument can be JSON, or a mail in base64 as Gmail's API
// takes it, and any part of one can be a URL.
func decoded(text string) string {
	var nested any
	data, err := base64.RawStdEncoding.DecodeString(toRawBase64.Replace(text))
	if err == nil && mailStart.Match(data) {
		text = string(data)
	} else if strings.Contains(text, `\`) && json.Unmarshal([]byte(text), &nested) == nil {
		text = fmt.Sprint(nested)
	}
	return percentEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		plain, _ := url.PathUnescape(escapes) // they are well formed
		return plain
	})
}
