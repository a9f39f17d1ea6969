package console

import (
	"net/http"

	"github.com/writ-engine/writ/internal/agent/mail"
)

func (v *visit) backlog() (mail.Backlog, error) {
	return mail.ReadBacklog(v.ctx, v.Ledger.State(mail.Name, nil), v.Now())
}

func (v *visit) unanswered() error { return v.showUnanswered(http.StatusOK, "") }

func (v *visit) showUnanswered(status int, problem string) error {
	b, err := v.backlog()
	if err == nil {
		v.show(status, page{Template: "mail", Title: "Unanswered mail", Section: "queue", Problem: problem, Body: b})
	}
	return err
}

// retry reopens the work that a decision belongs to. Policy then decides it again.
func (v *visit) retry() error {
	if _, err := v.Ledger.Retry(v.ctx, v.r.PathValue("id"), v.act()); err != nil {
		return v.showUnanswered(http.StatusConflict, sentence(err.Error()))
	}
	return v.goTo("/mail")
}
