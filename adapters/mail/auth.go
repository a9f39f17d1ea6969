package mail

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

const (
	maxResults = 32
	maxNote    = 300 // characters
)

// An authResults is one Authentication-Results header (RFC 8601), in lower case and without its comments.
type authResults struct {
	server  string     // empty if it begins with a result
	results [][]string // each is method=verdict and its properties
}

func parseAuthResults(value string) (authResults, error) {
	tokens, err := tokenize(value, ";")
	if err != nil {
		return authResults{}, err
	}
	clauses := [][]string{nil}
	for _, token := range tokens {
		if last := len(clauses) - 1; token == ";" {
			clauses = append(clauses, nil)
		} else {
			clauses[last] = append(clauses[last], lower(token))
		}
	}
	isResult := func(clause []string) bool { return len(clause) > 0 && strings.Contains(clause[0], "=") }
	var s authResults
	if !isResult(clauses[0]) {
		s.server = strings.TrimSuffix(strings.Join(clauses[0], " "), " 1") // the header's version
	}
	// Microsoft puts stray domains between its results.
	s.results = slices.DeleteFunc(clauses, func(c []string) bool { return !isResult(c) })
	if len(s.results) > maxResults {
		return authResults{}, errors.New("more than 32 results")
	}
	return s, nil
}

// auth reports the domains that passed. A pass for a domain whose DMARC failed is left out: a receiver that repeats
// the envelope's sender unescaped lets that sender write results, but not take away the true one.
func (s authResults) auth(receiver string) action.MailAuth {
	auth := noAuth("")
	var said, failed []string
	for _, result := range s.results {
		domain, ok := resultDomain(result)
		if ok && result[0] == "dmarc=pass" {
			auth.DMARC = append(auth.DMARC, domain)
		} else if ok && result[0] == "dkim=pass" {
			auth.DKIM = append(auth.DKIM, domain)
		} else if ok && result[0] == "dmarc=fail" {
			failed = append(failed, domain)
		}
		if method, _, _ := strings.Cut(result[0], "="); slices.Contains([]string{"dmarc", "dkim", "spf"}, method) {
			said = append(said, strings.TrimSpace(result[0]+" "+domain))
		}
	}
	hasFailed := func(domain string) bool { return slices.Contains(failed, domain) }
	auth.DMARC, auth.DKIM = slices.DeleteFunc(auth.DMARC, hasFailed), slices.DeleteFunc(auth.DKIM, hasFailed)
	auth.Note = fmt.Sprintf("%s says %.*q", receiver, maxNote, strings.Join(said, ", "))
	return auth
}

func noAuth(note string) action.MailAuth {
	return action.MailAuth{DMARC: []string{}, DKIM: []string{}, Note: note}
}

// resultDomain returns the domain that a DMARC or DKIM result is about. One that repeats a property has none.
func resultDomain(result []string) (string, bool) {
	properties := map[string]string{}
	for _, word := range result[1:] {
		name, value, _ := strings.Cut(word, "=")
		if _, repeated := properties[name]; repeated {
			return "", false
		}
		properties[name] = strings.Trim(value, `"`)
	}
	domain := properties["header.from"]
	if strings.HasPrefix(result[0], "dkim=") {
		identity := properties["header.i"]
		domain = cmp.Or(properties["header.d"], identity[strings.LastIndex(identity, "@")+1:])
	}
	if domain, ok := normalDomain(domain); ok {
		return domain, true
	}
	return "", false
}
