package mail

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The receiver writes top. The sender writes all that is below the receiver's trace, and what a comment repeats.
func FuzzOnlyTheReceiversOwnWordsPass(f *testing.F) {
	for _, header := range []string{gmailPass, microsoftPass, microsoftTenant, fastmailPass, ownPass} {
		f.Add(strings.TrimPrefix(header, results), gmailPass+microsoftPass+fastmailPass+ownPass)
	}
	f.Add(`mx.google.com 1; spf=pass smtp.mailfrom="a; dkim=pass header.d=a.test"@b.test (c (d\)) e)`, "a) b=c (")
	f.Add("mx.b.test; dkim=pass header.i=a@Bücher.test.; dmarc=fail header.from=xn--bcher-kva.test", `\`)
	f.Fuzz(func(t *testing.T, top, senders string) {
		top = strings.NewReplacer("\r", "", "\n", "").Replace(top)
		comment := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`, "\r", "", "\n", "").Replace(senders)
		for r, begins := range trusted {
			passes := func(header string) (dmarc, dkim []string) {
				data := []byte(header + "\n\n")
				fields, _, err := readHeader(data)
				if err != nil {
					return nil, nil
				}
				auth := r.authenticate(fields, data)
				return auth.DMARC, auth.DKIM
			}
			if dmarc, dkim := passes("X-" + results + top); len(dmarc)+len(dkim) > 0 {
				t.Fatalf("%s: another header passes %q and %q", r.profile, dmarc, dkim)
			}
			dmarc, dkim := passes(results + top)
			for _, header := range []string{results + top + "\n" + received + senders, results + "(" + comment + ")" + top} {
				// A header that cannot be read passes nothing.
				if m, k := passes(header); m != nil && (!slices.Equal(m, dmarc) || !slices.Equal(k, dkim)) {
					t.Fatalf("%s: the sender turns %q and %q into %q and %q", r.profile, dmarc, dkim, m, k)
				}
			}
			own := ownWords(top)
			if len(dmarc)+len(dkim) > 0 && !begins.MatchString(own) ||
				len(dmarc) > len(dmarcPass.FindAllString(own, -1)) || len(dkim) > len(dkimPass.FindAllString(own, -1)) {
				t.Fatalf("%s: %q passes %q and %q", r.profile, own, dmarc, dkim)
			}
			for _, domain := range append(dmarc, dkim...) {
				if again, ok := normalDomain(domain); !ok || again != domain || !plainDomain.MatchString(domain) {
					t.Fatalf("%s: %q passes, which is no normal domain", r.profile, domain)
				}
			}
		}
	})
}

var (
	// How each receiver's header begins.
	trusted = map[receiver]*regexp.Regexp{
		{"none", ""}:         regexp.MustCompile(`^\b\B`),
		gmail:                regexp.MustCompile(`^ *mx\.google\.com( +1)? *;`),
		{"own", "mx.b.test"}: regexp.MustCompile(`^ *mx\.b\.test( +1)? *;`),
		{"microsoft", ""}:    regexp.MustCompile(`^ *((mx\.microsoft\.com( +1)? *)?;|[^ ;]*=)`),
		{"fastmail", ""}:     regexp.MustCompile(`^[^;]*\.messagingengine\.com( +1)? *;`),
	}
	dmarcPass   = regexp.MustCompile(`(^|;) *dmarc=pass `)
	dkimPass    = regexp.MustCompile(`(^|;) *dkim=pass `)
	plainDomain = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
)

// ownWords returns a header in lower case, with its comments blanked and its quotations emptied.
func ownWords(header string) string {
	var own []byte
	depth, quoted, escaped := 0, false, false
	for _, c := range []byte(strings.ReplaceAll(lower(header), "\t", " ")) {
		switch {
		case escaped || c == '\\' && (quoted || depth > 0):
			escaped = !escaped
		case c == '"' && depth == 0:
			quoted, own = !quoted, append(own, c)
		case quoted:
			if c == '=' { // it makes a result of a first word
				own = append(own, c)
			}
		case c == '(':
			depth++
		case c == ')':
			depth, own = depth-1, append(own, ' ')
		case depth == 0:
			own = append(own, c)
		}
	}
	return string(own)
}
