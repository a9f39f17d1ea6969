package app

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/calendar"
	"github.com/writ-engine/writ/engine"
)

type calendarSection struct {
	Sources  []source
	Timezone string
	MaxAge   string `mapstructure:"max_age"`
	CAFile   string `mapstructure:"ca_file"`
	OAuth    oauthSection
}

// A source that is written as a plain text is its File.
type source struct {
	File         string
	URLEnv       string `mapstructure:"url_env"`
	URLFile      string `mapstructure:"url_file"`
	CalDAV, User string
	PasswordEnv  string `mapstructure:"password_env"`
	PasswordFile string `mapstructure:"password_file"`
	Google       string
	APIURL       string `mapstructure:"api_url"`
}

// HasCalendar reports whether the project names a calendar.
func (p *Project) HasCalendar() bool { return len(p.Calendar.Sources) > 0 }

// Zone returns the owner's time zone, which is this machine's unless the project names one.
func (p *Project) Zone() (*time.Location, error) {
	if p.Calendar.Timezone == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(p.Calendar.Timezone)
	if err != nil {
		return nil, fmt.Errorf("calendar.timezone is %q: write a name such as Europe/Berlin, in that letter case",
			p.Calendar.Timezone)
	}
	return zone, nil
}

func (w *Wiring) calendar() ([]engine.Kind, error) {
	p := w.project
	client, err := w.client(Calendar, p.Calendar.CAFile)
	if err != nil {
		return nil, err
	}
	tokens, err := w.tokens(Calendar, p.Calendar.OAuth, "", client)
	if err != nil {
		return nil, err
	}
	c := calendar.Config{Owner: p.Mail.Owner}
	for i, s := range p.Calendar.Sources {
		key := fmt.Sprintf("calendar.sources[%d]", i)
		if strings.Contains(s.File, "://") { // not quoted
			return nil, fmt.Errorf("%s is a URL, and whoever has that can read the calendar: put it in a file of mode "+
				"0600, and write {url_file: PATH}", key)
		}
		address, urlErr := w.secret(key+".url", s.URLEnv, s.URLFile)
		password, passwordErr := w.secret(key+".password", s.PasswordEnv, s.PasswordFile)
		if err := errors.Join(urlErr, passwordErr); err != nil {
			return nil, err
		}
		c.Sources = append(c.Sources, calendar.Source{
			File: s.File, URL: address, CalDAV: s.CalDAV, User: s.User, Password: password,
			Google: s.Google, GoogleURL: s.APIURL,
		})
		if s.Google != "" {
			c.Sources[i].Tokens = tokens
		}
	}
	if c.Zone, err = p.Zone(); err != nil {
		return nil, err
	}
	if c.MaxAge, err = Span("calendar.max_age", p.Calendar.MaxAge); err != nil {
		return nil, err
	}
	return calendar.Kinds(c, client)
}

// Span reads a length of time as the settings write it. An empty text is zero.
func Span(key, text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		length = time.Duration(days) * 24 * time.Hour
	}
	if text != "" && (err != nil || length < time.Second) {
		return 0, fmt.Errorf("%s is %q: write a length of time such as 90s, 15m, 24h or 7d", key, text)
	}
	return length, nil
}
