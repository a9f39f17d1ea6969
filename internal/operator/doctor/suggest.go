package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

const (
	signerRisk = "whoever can have mail signed by that domain can write as anyone at %s. Add the line only if the owner " +
		"really wrote this message, since a forger's would name the forger's signer. A DKIM key for the domain itself " +
		"is safer."
	internalRisk = "whatever puts mail into this inbox from inside the organisation (another account, an app, a relay " +
		"or an import) may be able to write as anyone at %s. Add the line only if the assistant is in that organisation, " +
		"and the owner really wrote this message."
)

// Anyone can have an address at these, so they are no organisation's.
var publicDomains = []string{"gmail.com", "googlemail.com", "outlook.com", "hotmail.com", "live.com", "msn.com"}

// suggest gives the setting that would let an unauthenticated message in, where there is one worth its risk. The
// message may be a forger's, who hopes for just that.
func (d *doctor) suggest(f *Finding, domain string, auth action.MailAuth) {
	s := d.settings().Mail
	signer := slices.IndexFunc(auth.DKIM, func(signer string) bool { return maySignFor(signer, domain) })
	switch {
	case slices.Contains(publicDomains, domain), d.ReceiverDoubt() != "", signer < 0 && !auth.Internal:
		f.Advice = append(f.Advice, fmt.Sprintf("check mail.receiver in writ.yaml, and that mail from %s is signed "+
			"with a DKIM key of that domain: see docs/mail-providers.md", domain))
	case signer < 0:
		f.Setting, f.Line, f.Risk = "mail", "internal: "+list(s.Internal, domain), fmt.Sprintf(internalRisk, domain)
	case len(s.Signers[domain]) > 0:
		f.Advice = append(f.Advice, fmt.Sprintf("mail.signers names another signer for %s, so this message may be "+
			"forged: see docs/mail-providers.md", domain))
	default:
		entries := []string{strconv.Quote(domain) + ": " + list(nil, auth.DKIM[signer])}
		for _, other := range slices.Sorted(maps.Keys(s.Signers)) {
			if other != domain {
				entries = append(entries, strconv.Quote(other)+": "+list(s.Signers[other]))
			}
		}
		f.Setting, f.Line, f.Risk = "mail", "signers: {"+strings.Join(entries, ", ")+"}", fmt.Sprintf(signerRisk, domain)
	}
}

// maySignFor knows the two providers that sign with a domain for each customer. To accept a shared one is to accept all
// its users. Google names the signer after the customer's domain; a Microsoft tenant chooses its name.
func maySignFor(signer, domain string) bool {
	return strings.HasSuffix(signer, ".onmicrosoft.com") ||
		strings.HasSuffix(signer, ".gappssmtp.com") && strings.HasPrefix(signer, strings.ReplaceAll(domain, ".", "-")+".")
}
