package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
)

const searched = 200 // how many of the newest messages are read to find the owner's

const assistant = mail.Name

// withoutMail reports whether the project has no mail assistant.
func (d *doctor) withoutMail() bool { return d.Mail.Address == "" && d.Mail.Inbox == "" }

func (d *doctor) assistantChecks() []func(context.Context) {
	if d.withoutMail() {
		return nil
	}
	return []func(context.Context){
		d.checkModel, d.checkMailbox, d.checkSending, d.checkCalendar, d.checkContacts, d.checkSearch,
	}
}

// aboutAssistant ends the sentence which says that the bundle loads.
func (d *doctor) aboutAssistant(s engine.Status) string {
	if d.withoutMail() {
		return ""
	} else if s.Tier == engine.Approve {
		return ", and the assistant acts at the tier approve: each reply waits for `writ approvals`"
	}
	return ", and the assistant acts at the tier " + string(s.Tier)
}

func (d *doctor) checkMailbox(ctx context.Context) {
	const check = "mailbox"
	if d.faulty(check, d.wiring.Faults[app.Mail]) {
		return
	}
	var list action.MailListResult
	latest := action.New(action.MailList, action.MailListParams{Latest: searched}, "")
	f, ok := d.try(ctx, check, latest, &list, mail.Name)
	if ok {
		f.Message = "the inbox can be read"
	}
	d.report(withRoute(f, "mail.inbox"))
	if doubt := d.ReceiverDoubt(); doubt != "" {
		d.report(Finding{Check: "receiver", Status: Warn, Message: doubt})
	}
	if ok {
		d.report(d.checkOwner(ctx, list.IDs))
	}
}

func (d *doctor) checkSending(ctx context.Context) {
	const check = "sending"
	if d.wiring.Faults[app.Mail] != nil {
		d.report(Finding{Check: check, Status: Off, Message: "it cannot be tried until the mail section is fixed"})
		return
	}
	// Policy would deny this reply for many reasons. Only the grant and the origins are of interest.
	ref := strings.Repeat("0", 32)
	reply := action.MailSendParams{Ref: ref, Thread: ref, To: d.Mail.Owner[:1], Body: "Hello."}
	if reasons := d.objections(ctx, mail.Name, action.New(action.MailSend, reply, "")); len(reasons) > 0 {
		d.report(denied(check, reasons))
		return
	}
	var result action.MailCheckResult
	f, ok := d.try(ctx, check, action.New(action.MailCheck, struct{}{}, ""), &result)
	if ok {
		f.Message = "the outbox would take a reply to the owner; none was sent"
	}
	if result.Sent != "" {
		f.Message += fmt.Sprintf(". Copies go to %q", result.Sent)
	}
	d.report(withRoute(f, "mail.outbox"))
}

// withRoute adds advice to the one failure that comes without any, since the dialer knows no keys.
func withRoute(f Finding, key string) Finding {
	if strings.HasPrefix(f.Message, "connecting to ") {
		f.Advice = append(f.Advice, "check the host and port in "+key+", and that no firewall is in the way")
	}
	return f
}

// checkOwner puts the owner's latest message to policy, as one that opens a thread.
func (d *doctor) checkOwner(ctx context.Context, ids []string) Finding {
	const check = "owner's mail"
	for _, id := range slices.Backward(ids) {
		var m action.MailMessage
		run := d.operator.InRun("/doctor/" + id)
		read, ok := agent.Do(ctx, run, action.New(action.MailRead, action.MailReadParams{ID: id}, ""), &m)
		if !ok && read.Deferred() {
			return Finding{Check: check, Status: Fail, Message: agent.Why(read)}
		}
		if ok && len(m.Automatic) == 0 && slices.ContainsFunc(m.From, d.isOwner) {
			return d.admission(ctx, check, run, m)
		}
	}
	return Finding{
		Check: check, Status: Warn, Message: fmt.Sprintf("the newest %d messages hold none that the owner wrote", searched),
		Advice: []string{fmt.Sprintf("write from %s to %s, and run `writ doctor` again", d.Mail.Owner[0], d.Mail.Address)},
	}
}

func (d *doctor) isOwner(a action.MailAddress) bool {
	owner, _ := d.wiring.AddressBook.Lookup(a.Party)
	return owner
}

func (d *doctor) admission(ctx context.Context, check string, run *engine.Agent, m action.MailMessage) Finding {
	params := action.MailAdmitParams{ID: m.ID, Digest: m.Digest, Ref: m.Ref, Thread: m.Ref}
	decision := run.Decide(ctx, action.New(action.MailAdmit, params, ""))
	which := fmt.Sprintf("%q of %s", m.Subject, m.Arrived.Local().Format("2 January 15:04"))
	reasons := slices.DeleteFunc(slices.Clone(decision.Reasons), func(r action.Reason) bool {
		return r.Rule == "mail.too_old" // that says nothing of the set-up
	})
	_, domain, _ := strings.Cut(m.From[0].Party, "@")
	if len(reasons) > 0 {
		f := denied(check, reasons)
		f.Message = which + " would be refused: " + f.Message
		if decision.Because("mail.unauthenticated") && len(m.From) == 1 {
			f.Advice = slices.DeleteFunc(f.Advice, func(hint string) bool { return strings.Contains(hint, "writ doctor") })
			d.suggest(&f, domain, m.Auth)
		}
		return f
	}
	f := Finding{Check: check, Status: OK, Message: which + " would be admitted"}
	if decision.Because("mail.too_old") {
		f.Message += " if it were new"
	}
	switch {
	case slices.Contains(m.Auth.DMARC, domain) || slices.Contains(m.Auth.DKIM, domain):
		f.Message += ": " + m.Auth.Note
	case m.Auth.Internal:
		f.Message += ": it is the provider's internal mail, which mail.internal in the settings accepts"
	default:
		f.Message += ": " + m.Auth.Note + ", and the settings accept that"
	}
	return f
}
