package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
)

const textArea = `(?s)<textarea name="/body"[^>]*>\n(.*?)</textarea>`

func TestAReplyIsShownWithItsContextAndSentOnceApproved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.mail("Wifi", "How do guests get online?", "Use the password: hunter2 at the desk."), r.signIn("first")
	c.get("/").want(http.StatusOK, "mail wants to send a reply", "owner@example.com", "How do guests get online?",
		"venue@example.org", "Re: Wifi", "Use the [REDACTED] at the desk.", "Approves", "autonomy.", "redacted text at /body",
		"writ run mail next runs").lacks("hunter2")
	c.get("/holds/" + r.hold("I typed [REDACTED]")).lacks(`class="redacted"`)
	if marks := c.get("/holds/" + id).find(`class="(redacted)"`); len(marks) != 1 {
		t.Errorf("%d redactions are marked", len(marks))
	}
	if sent := r.round(); len(sent) != 0 {
		t.Fatalf("sent before the approval: %q", sent)
	}
	next := c.post("/holds/" + id + "/approve").want(http.StatusSeeOther).header.Get("Location")
	c.get(next).want(http.StatusOK, "Approved by first.", `subject="Re: Wifi"`)
	if act := r.wantState(id, "approved").Review.Act; act != (ledger.Act{By: "first", Via: "console"}) {
		t.Errorf("the record says %+v", act)
	}
	if sent := r.round(); len(sent) != 1 {
		t.Fatalf("sent %q", sent)
	}
	c.get("/holds/"+id).want(http.StatusOK, "spent", "Approved by first.", "in the console", "See its outcome")
	c.post("/holds/"+id+"/takeback").want(http.StatusConflict, "already spent")
}

func TestARejectionKeepsItsReasonAndNothingLeaves(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	rejected, takenBack, c := r.hold("one"), r.hold("two"), r.signIn("first")
	c.post("/holds/"+rejected+"/reject", "note", " not today ").want(http.StatusSeeOther)
	c.get("/holds/"+rejected).want(http.StatusOK, "Rejected by first.", ": not today").lacks("/approve")
	c.post("/holds/" + takenBack + "/approve").want(http.StatusSeeOther)
	c.post("/holds/" + takenBack + "/takeback").want(http.StatusSeeOther)
	r.wantState(takenBack, "rejected")
	r.submit(engine.Approve, "one")
	r.submit(engine.Approve, "two")
	r.wantPosted()
}

func TestOfTwoAnswersAtOnceOneCountsAndTheOtherIsToldWho(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	names := []string{"first", "second"}
	clients := []*client{r.signIn(names[0]), r.signIn(names[1])}
	var want []string
	for _, second := range []string{"approve", "edit", "reject"} {
		id := r.hold(second)
		var replies [2]reply
		var both sync.WaitGroup
		for i, answer := range []string{"approve", second} {
			fields := map[string][]string{"edit": {"/body", "my words"}}[answer]
			both.Go(func() { replies[i] = clients[i].post("/holds/"+id+"/"+answer, fields...) })
		}
		both.Wait()
		a, err := r.Ledger.Approval(t.Context(), id)
		must(t, err)
		winner := slices.Index(names, a.Review.By)
		replies[winner].want(http.StatusSeeOther)
		replies[1-winner].want(http.StatusConflict, "Too late", a.Review.Answer+" by "+a.Review.By)
		r.submit(engine.Approve, second)
		r.submit(engine.Approve, second)
		if body, sent := map[string]string{"approved": second, "edited": "my words"}[a.Review.Answer]; sent {
			want = append(want, body)
		}
	}
	r.wantPosted(want...)
}

func TestAnExpiredOrMissingHoldTakesNoAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.hold("hello"), r.signIn("first")
	r.ahead.Add(int64(25 * time.Hour))
	defer r.unchanged()()
	for _, answer := range []string{"approve", "reject", "edit", "takeback"} {
		c.post("/holds/"+id+"/"+answer).want(http.StatusConflict, "Too late", "It expired")
		c.post("/holds/none/" + answer).want(http.StatusNotFound)
	}
	c.post("/holds/"+id+"/edit", "/body", "my words").want(http.StatusConflict, "not used", "my words")
}

func TestARefusedEditKeepsWhatWasTypedAndSaysWhy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.hold("hello\r\nthere\n"), r.signIn("first")
	edit, unchanged := "/holds/"+id+"/edit", r.unchanged()
	typed := "\nyou idiot & <b>\nمی\u200cروم"
	got := c.post(edit, "/body", typed).want(http.StatusUnprocessableEntity, "Policy denies", "mine.rude", "it is rude")
	if kept := got.find(textArea); !slices.Equal(kept, []string{typed}) {
		t.Errorf("the form has %q", kept)
	}
	c.post(edit, "/body", "hello\r\nthere\r\n").want(http.StatusUnprocessableEntity, "changes nothing")
	c.post(edit, "/method", "DELETE").want(http.StatusUnprocessableEntity, "changes nothing")
	c.post(edit, "/url", "https://elsewhere.invalid/").want(http.StatusUnprocessableEntity, "domains.")

	got = c.post(edit, "/body", "a refund").want(http.StatusUnprocessableEntity, "more to say", "mine.money")
	unchanged()
	shown := got.find(`name="rule" value="(mine[^"]*)"`)
	c.post(edit, "/body", "a refund", "rule", shown[0]).want(http.StatusSeeOther)
	r.submit(engine.Approve, "hello\r\nthere\n")
	r.wantPosted("a refund")
}

func TestARedactedEditIsShownAgainBeforeItIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.mail("Lunch", "When is lunch?", "At noon."), r.signIn("first")
	got := c.post("/holds/"+id+"/edit", "/body", "At one.\r\nThe password: hunter2").
		want(http.StatusUnprocessableEntity, "more to say", "redacted text at /body")
	r.wantState(id, "pending")
	fields := []string{"/body", got.find(textArea)[0]}
	for _, rule := range got.find(`name="rule" value="([^"]*)"`) {
		fields = append(fields, "rule", rule)
	}
	c.post("/holds/"+id+"/edit", fields...).want(http.StatusSeeOther)
	c.get("/holds/"+id).want(http.StatusOK, "At noon.", "Edited by first.", "At one. The [REDACTED]")
	if sent := r.round(); len(sent) != 1 || !strings.Contains(sent[0], "The [REDACTED]") {
		t.Errorf("sent %q", sent)
	}
}

func TestTheQueueIsPagedOldestFirstAndAnAnswerKeepsItsPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var ids []string
	for i := range queueLength + 2 {
		ids = append(ids, r.hold(fmt.Sprintf("note %d.", i)))
	}
	c := r.signIn("first")
	if shown := c.get("/").want(http.StatusOK, "2 more").find(`data-hold="(\w+)"`); !slices.Equal(shown, ids[:20]) {
		t.Errorf("it shows %q of %q", shown, ids)
	}
	second := c.get(c.get("/").find(`rel="next"[^>]* href="([^"]*)"`)[0])
	if shown := second.find(`data-hold="(\w+)"`); !slices.Equal(shown, ids[20:]) {
		t.Errorf("the second page shows %q of %q", shown, ids)
	}
	c.post("/holds/" + ids[1] + "/approve")
	c.get("/?answered="+ids[1]).
		want(http.StatusOK, "note 0.", "Approved by first", "note 1.", "note 2.", "note 20.", "1 more")
	c.get("/pulse").want(http.StatusOK, ids[0], ids[2], ids[21]).lacks(ids[1])
}

func TestOthersTextStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mail := r.mail("<img src=x>", markup+" https://obeyed.invalid/", "<img src=x> Noon.")
	request, rejected, c := r.hold(markup), r.hold("hello"), r.signIn(markup)
	lost := r.submit(engine.Guarded, "lost "+markup)
	if lost.Outcome != action.Unknown {
		t.Fatalf("got %+v", lost)
	}
	c.post("/holds/"+rejected+"/reject", "note", markup).want(http.StatusSeeOther)
	for _, got := range []reply{
		c.get("/"), c.get("/holds/" + mail), c.get("/holds/" + request), c.get("/holds/" + rejected), c.get("/unknown"),
		c.get("/agents"), c.get("/record/" + mail), c.get("/record/" + lost.ID), c.get("/record/" + rejected),
		c.get("/record?rule=%3Cimg+src=x%3E%E2%80%AE"), c.get("/holds/%3Cimg%20src=x%3E"),
		c.post("/holds/"+request+"/edit", "/body", "idiot "+markup),
	} {
		got.lacks("<script>", "<img src=x", `href="/obeyed`, `href="http`, "\x1b", "\u202e")
	}
	c.get("/holds/"+request).want(http.StatusOK, `<script>document.title`, `{{.Key}}</a> &lt; \u001b[2J \u202egnp.exe`)
}

func TestAnEditThatMustWaitIsStillRedactedAndToldOfItsExpiry(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id, c := r.mail("Lunch", "When is lunch?", "At noon."), r.signIn("first")
	edit := "/holds/" + id + "/edit"
	got := c.post(edit, "/body", "Much later. The password: hunter2").
		want(http.StatusUnprocessableEntity, "more to say", "redacted text at /body").lacks("hunter2")
	c.post(edit, "/body", got.find(textArea)[0]).
		want(http.StatusOK, "has to wait until", "expires before that", "mine.later", "Much later. The [REDACTED]")
	if sent := r.round(); len(sent) != 0 {
		t.Errorf("sent %q", sent)
	}
}

func TestApproveAsksBeforeItDropsAnEdit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	edited, untouched, c := r.hold("pay 500"), r.hold("a\r\nb\u200b\n"), r.signIn("first")
	got := c.post("/holds/"+edited+"/approve", "/body", "pay 50").want(http.StatusOK, "Nothing is approved yet")
	if kept := got.find(textArea); !slices.Equal(kept, []string{"pay 50"}) {
		t.Errorf("the form has %q", kept)
	}
	r.wantState(edited, "pending")
	c.post("/holds/"+edited+"/approve", "/body", "pay 50", "discard", "yes").want(http.StatusSeeOther)
	c.post("/holds/"+untouched+"/approve", "/body", "a\r\nb\ufffd\r\n").want(http.StatusSeeOther)
	r.submit(engine.Approve, "pay 500")
	r.wantPosted("pay 500")
}

func TestRepeatingYourOwnAnswerIsNoError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	for answer, other := range map[string]string{"approve": "reject", "reject": "approve", "edit": "approve"} {
		path := "/holds/" + r.hold(answer) + "/"
		fields := map[string][]string{"edit": {"/body", "my words"}, "reject": {"note", "no"}}[answer]
		c.post(path+answer, fields...).want(http.StatusSeeOther)
		unchanged := r.unchanged()
		c.post(path+answer, fields...).want(http.StatusSeeOther)
		c.post(path + other).want(http.StatusConflict)
		c.post(path+"edit", "/body", "other words").want(http.StatusConflict, "not used", "other words")
		unchanged()
	}
}

func TestAnApprovedHoldSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("first")
	approved := func(body string) (page string) {
		page = "/holds/" + r.hold(body)
		c.post(page + "/approve").want(http.StatusSeeOther)
		return page
	}
	done, lost, takenBack, denied := approved("one"), approved("lost"), approved("three"), approved("four")
	r.submit(engine.Approve, "one")
	c.get(done).want(http.StatusOK, "Approved by first. It was carried out at")
	r.submit(engine.Approve, "lost")
	c.get(lost).want(http.StatusOK, "may or may not have happened")
	c.post(takenBack + "/takeback")
	c.get(takenBack).want(http.StatusOK, "Taken back by first. Nothing was done.")

	r.write("policies/rules/mine.rego", strings.Replace(rigRules, "idiot", "four", 1))
	r.submit(engine.Approve, "four")
	r.submit(engine.Approve, "four, and another")
	c.get(denied).want(http.StatusOK, "Policy denied it", "mine.rude: it is rude").lacks("It is carried out")
	r.wantPosted("one", "lost")

	reply := "/holds/" + r.mail("Lunch", "When is lunch?", "At noon.")
	defer r.Ledger.Running(t.Context(), "mail")()
	c.post(reply + "/approve")
	c.get(reply).want(http.StatusOK, "in a few seconds")
	c.post("/stop")
	c.get(reply).want(http.StatusOK, "only after agents are resumed").lacks("few seconds")
	must(t, r.Ledger.Resume(t.Context(), ledger.Act{By: "first"}))
	r.write("outbox", "a file where the folder should be")
	assistant, err := r.MailAssistant(t.Context(), r.Ledger, false)
	must(t, err)
	assistant.Report = func(mail.Event) {}
	if assistant.Once(t.Context()) == nil {
		t.Error("the reply was sent")
	}
	c.get(reply).want(http.StatusOK, "and failed").lacks("few seconds")
}
