package app

import (
	"errors"
	"fmt"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/adapters/webhook"
	"github.com/writ-engine/writ/internal/operator/notice"
)

func (w *Wiring) notices() ([]engine.Kind, error) {
	if !w.project.HasNotices() {
		return nil, nil
	}
	s := w.project.Webhook
	address, urlErr := w.secret("notices.url", s.URLEnv, s.URLFile)
	token, tokenErr := w.secret("notices.token", s.TokenEnv, s.TokenFile)
	client, caErr := w.client(Notices, s.CAFile)
	if err := errors.Join(urlErr, tokenErr, caErr); err != nil {
		return nil, err
	}
	return webhook.Kinds(webhook.Webhook{Format: s.Format, URL: address, Token: token}, client)
}

// noticeWatcher returns nil if the project has no section for notices. A faulty section is an error, since
// an owner who counts on notices would take their absence for good news.
func (v *Live) noticeWatcher() (*notice.Watcher, error) {
	if !v.HasNotices() {
		return nil, nil
	}
	trial := &Wiring{project: v.Project, keyring: new(egress.Keyring), plain: new(egress.Client)}
	if _, err := trial.notices(); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Source, err)
	}
	return &notice.Watcher{
		Ledger: v.Ledger, Engine: v.Engine, Operator: Operator, SignIns: v.SignIns, Console: v.LinkURL,
		Now: v.Now, Warn: func(cause string) { v.Log.Warn(cause) },
	}, nil
}
