package mail

import (
	"bytes"
	"errors"
	"fmt"
	"net/textproto"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
)

const (
	resultsHeader = "Authentication-Results"

	gmailServer     = "mx.google.com"
	microsoftServer = "mx.microsoft.com"
	fastmailServers = ".messagingengine.com"
	maxRun          = 8 // headers of Fastmail's
)

// A receiver is the server that takes in the assistant's mail. It puts its own results on top of each message from
// outside, so any below them are the sender's work. The zero receiver vouches for nobody.
type receiver struct {
	profile string
	server  string // the name in its results, if that is always the same
}

func newReceiver(profile, name string) (receiver, error) {
	r := receiver{lower(profile), lower(name)}
	switch {
	case !slices.Contains([]string{"", "none", "gmail", "microsoft", "fastmail", "own"}, r.profile):
		return r, fmt.Errorf("mail.receiver is %q: write gmail, microsoft, fastmail, own or none", profile)
	case r.profile == "own" && name == "":
		return r, errors.New("mail.receiver is own: set mail.receiver_name to the name that begins your server's " +
			resultsHeader + " header")
	case r.profile != "own" && name != "":
		return r, errors.New("mail.receiver_name is only for mail.receiver: own: remove it")
	case r.profile == "gmail":
		r.server = gmailServer
	}
	return r, nil
}

// authenticate reports what the receiver says of a message, which has this header.
func (r receiver) authenticate(header textproto.MIMEHeader, message []byte) action.MailAuth {
	if r.profile == "" || r.profile == "none" {
		return noAuth("mail.receiver names no server to believe")
	}
	values := header.Values(resultsHeader)
	if len(values) == 0 {
		auth := noAuth("there is no " + resultsHeader + " header")
		// Google checks all that comes from outside, so only a Workspace's own mail has no trace of a check.
		auth.Internal = r.profile == "gmail" && len(header.Values("Received-SPF")) == 0 ||
			r.profile == "microsoft" && saysInternal(header)
		return auth
	}
	top, err := parseAuthResults(values[0])
	if err != nil {
		return noAuth("the top " + resultsHeader + " header has " + err.Error())
	}
	switch {
	case r.profile == "microsoft":
		return microsoft(top, header)
	case r.profile == "fastmail" && strings.HasSuffix(top.server, fastmailServers):
		return fastmail(top, values[1:min(len(values), max(1, adjacent(message)), maxRun)])
	case r.server != "" && top.server == r.server:
		return top.auth(r.server)
	}
	return foreign(top)
}

func foreign(top authResults) action.MailAuth {
	return noAuth(fmt.Sprintf("the top %s header names %.60q, which is not mail.receiver", resultsHeader, top.server))
}

// Microsoft's header seldom names a server. Within a tenant it has no verdicts, and may begin with a stray domain.
func microsoft(top authResults, header textproto.MIMEHeader) action.MailAuth {
	auth := foreign(top)
	if top.server == "" || top.server == microsoftServer {
		auth = top.auth("Microsoft")
	}
	auth.Internal = saysInternal(header) && !slices.ContainsFunc(top.results, func(result []string) bool {
		return result[0] != "dkim=none" && result[0] != "dmarc=none" // mail from outside always has a result for SPF
	})
	return auth
}

// Exchange strips this header from outside mail and adds its own. If it did not strip it, there would be two.
func saysInternal(header textproto.MIMEHeader) bool {
	values := header.Values("X-MS-Exchange-Organization-AuthAs")
	return len(values) == 1 && lower(values[0]) == "internal"
}

// Fastmail spreads its results over adjacent headers from one host.
func fastmail(top authResults, next []string) action.MailAuth {
	for _, value := range next {
		s, err := parseAuthResults(value)
		// Its own verdict on DMARC ends the run, so that a sender's header right below cannot add another.
		if err != nil || s.server != top.server || slices.ContainsFunc(top.results, isDMARC) {
			break
		}
		top.results = append(top.results, s.results...)
	}
	return top.auth("Fastmail")
}

func isDMARC(result []string) bool { return strings.HasPrefix(result[0], "dmarc=") }

// adjacent counts the results headers from the first on, until another header stands between.
func adjacent(message []byte) (n int) {
	for line := range bytes.Lines(message) {
		name, _, _ := bytes.Cut(line, []byte(":"))
		switch {
		case line[0] == ' ' || line[0] == '\t':
		case bytes.EqualFold(name, []byte(resultsHeader)):
			n++
		case n > 0:
			return n
		}
	}
	return n
}
