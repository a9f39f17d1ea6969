package oauth

import (
	"fmt"
	"time"
)

// A Status says whether an account can get tokens, as far as is known without asking the provider.
type Status struct {
	Granted time.Time // when the person signed in; zero if nobody has
	Problem string    // empty, or why a person is needed, ending with the command to run
}

// ReadStatus reads the status of the named section's account from its token file alone.
func ReadStatus(name, tokenFile string) Status {
	g, err := readGrant(tokenFile)
	return statusOf(name, g, err)
}

// Status is [ReadStatus] with what only this account knows: a lapse that could not be saved, and a token that is from
// another origin than the configured one. It does not wait for a refresh.
func (a *Account) Status() Status {
	_, g, err := a.load()
	return statusOf(a.name, g, err)
}

func statusOf(name string, g grant, err error) Status {
	s, login := Status{Granted: g.Granted}, fmt.Sprintf("run `writ login %s`", name)
	switch {
	case err != nil:
		s.Problem = fmt.Sprintf("%s has no usable sign-in (%v): %s", name, err, login)
	case g.Lapse.Client != "":
		s.Problem = fmt.Sprintf("the OAuth client for %s is refused (%v): correct its ID or secret in %[1]s.oauth "+
			"and start Writ again, or %[3]s", name, g.Lapse.refusal, login)
	case g.Lapse.Code != "":
		s.Problem = fmt.Sprintf("the sign-in for %s has lapsed (%v): %s", name, g.Lapse.refusal, login)
	}
	return s
}
