package doctor

import (
	"context"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
)

// checkNotices sends one, since only the owner can see whether it arrives. It says nothing without a webhook.
func (d *doctor) checkNotices(ctx context.Context) {
	const check = "notices"
	if !d.HasNotices() || d.faulty(check, d.wiring.Faults[app.Notices]) {
		return
	}
	params := action.NoticeSendParams{Text: "This is a test from `writ doctor`.", Link: d.ConsoleURL() + "/"}
	test := action.New(action.NoticeSend, params, "")
	if limited := d.operator.Decide(ctx, test); !limited.RetryAt.IsZero() {
		f := denied(check, limited.Reasons)
		f.Status, f.Message = Warn, "no test was sent: "+f.Message
		d.report(f)
		return
	}
	f, ok := d.try(ctx, check, test, nil, app.Operator)
	if ok {
		f.Message = "the webhook took a test, which links to " + params.Link
	}
	if ok && (strings.Contains(params.Link, "://127.") || strings.Contains(params.Link, "://localhost:")) {
		f.Advice = []string{"that link opens only on this machine; for a phone, set console.url in writ.yaml"}
	}
	d.report(f)
}
