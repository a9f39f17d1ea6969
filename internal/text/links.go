package text

import (
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	urlTail     = "[^\\s<>\"`]"
	punctuation = ".,;:!?)]}'*_’”»。"
)

var (
	// A link has a scheme, or begins with a host name, which mail and chat programs make clickable. The user part
	// of an address is matched too, so that its domain is not taken for a link.
	linkPattern = lazyregexp.New(`(?i)(?P<scheme>[a-z][a-z0-9+-]*:[/\\]{2}` + urlTail + `+` +
		`|\b(?:https?|mailto|javascript|data|tel|sms|file):[a-z0-9+/\\%]` + urlTail + `*)` +
		`|(?P<user>[\pL\pN._+-]+@)?(?P<host>(?:[\pL\pN-]+\.)+[\pL\pN-]+)(?P<rest>(?::\d+)?(?:[/?#]` + urlTail + `*)?)`)

	ipv4 = lazyregexp.New(`^\d+\.\d+\.\d+\.\d+$`)

	// With these top-level domains, a name with one dot is far more often a file's.
	fileName = lazyregexp.New(`^[^.]+\.(?:md|py|rs|sh|tf|zip|mov|java)$`)

	// These have the form of a bare host, and are a product of Microsoft's or a sentence with no space before it. They
	// can carry no more than a few plain words.
	noHost = lazyregexp.New(`(^|[\s("])(?:[A-Z][A-Za-z]{1,8}\.NET|[A-Za-z]{1,20}(?:\.[A-Z][a-z]{0,19})*\.(?:` +
		`It|In|To|So|No|Is|Me|My|At|As|Be|By|Do|Am|Us|Im|Id|How|Now|New|Here|Next|One|You|Today|Call|Help|Best|Love|` +
		`Open|Read|Run|Click|Like|Free|Hot|Got|Final|Also|Live|Work|Email|Meet|Page|Plus|Review|Save|Show|Talk|Total` +
		`))([.,;:!?)"]*(?:\s|$))`)

	// Markdown and lists put one link right after another: [https://a.example](https://b.example).
	linkBreaks = strings.NewReplacer("](", " ", ",http", " http", ";http", " http", "|", " ", "(http", " http")
)

// Links returns each link in prose once, as it is written and as it reads when folded. A bare host name gets
// "https://". A host is taken for one if it begins with www, ends in a public suffix, or is an address with a path.
func Links(prose string) []string {
	var links []string
	seen := map[string]bool{}
	for range 2 { // a match takes the space that the next one begins with
		prose = noHost.ReplaceAllString(prose, "$1$2")
	}
	both := prose + " " + Fold(prose)
	words := strings.Fields(linkBreaks.Replace(both))
	for word := range strings.FieldsSeq(both) {
		if strings.Contains(word, "@") { // read whole, all before the @ may be the user of one URL
			words = append(words, word)
		}
	}
	for _, word := range words {
		if !strings.ContainsAny(word[:len(word)-1], ".:") { // most words need no regex
			continue
		}
		for _, m := range linkPattern.FindAllStringSubmatch(word, -1) {
			link, user, host, rest := m[1], m[2], strings.ToLower(m[3]), m[4]
			if link == "" {
				hasPath := strings.Trim(rest, "#"+punctuation) != ""
				if !isHost(host, hasPath) || (user != "" && !hasPath) {
					continue
				}
				link = "https://" + m[0]
			}
			link = strings.TrimRight(link, punctuation)
			if key := strings.ToLower(link); !seen[key] {
				seen[key] = true
				links = append(links, link)
			}
		}
	}
	return links
}

func isHost(host string, hasPath bool) bool {
	if strings.HasPrefix(host, "www.") {
		return true
	}
	if ipv4.MatchString(host) {
		return hasPath
	}
	_, public := publicsuffix.PublicSuffix("x" + host[strings.LastIndexByte(host, '.'):])
	return public && (hasPath || !fileName.MatchString(host))
}
