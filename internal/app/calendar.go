package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/adapters/calendar"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/config"
)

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
	if c.MaxAge, err = config.Span("calendar.max_age", p.Calendar.MaxAge); err != nil {
		return nil, err
	}
	return calendar.Kinds(c, client)
}
