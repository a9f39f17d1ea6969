//go:build browser

package console

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
)

const storedDrafts = `Object.keys(localStorage).filter((name) => !name.endsWith(" key")).length`

func (b *browser) typeEdit(id, text string) {
	b.do(chromedp.Click(in(id, ".edit summary")), chromedp.SendKeys(in(id, "[name='/body']"), text))
}

func TestBrowserShowsAnUnsentEditAndApproveAsks(t *testing.T) {
	b := newBrowser(t)
	id := b.hold("pay 500")
	b.enter("first")
	b.typeEdit(id, kb.End+kb.Backspace+kb.Escape)
	b.want(element(in(id, ".unsent"))+".innerText.trim()", "YOUR EDIT, NOT SENT\npay 50")
	b.load(chord())
	b.untilSays("Nothing is approved yet")
	b.wantState(id, "pending")
	b.press(".edit .primary")
	b.submit(engine.Approve, "pay 500")
	b.wantPosted("pay 50")
}

func TestBrowserKeepsAnEditUntilItsHoldIsAnswered(t *testing.T) {
	b := newBrowser(t)
	answered, mine := b.hold("one"), b.hold("two")
	body, send := element(in(mine, "[name='/body']"))+"?.value", in(mine, ".edit .primary")
	b.enter("first")
	b.typeEdit(mine, kb.End+" idiot")
	b.press(in(answered, ".approve button"))
	b.want(body, "two idiot")

	b.press(send)
	b.untilSays("it is rude")
	b.open("/")
	b.until(body + ` == "two idiot"`)

	b.eval(element(in(mine, ".edit form")) + `.action = "/healthz"`) // it is sent, and never reaches the console
	b.press(send)
	b.eval("history.back()")
	b.until(body + ` == "two idiot"`)

	tokens, err := b.Ledger.Tokens(t.Context())
	must(t, err)
	must(t, b.Ledger.Revoke(t.Context(), tokens[0].ID, ledger.Act{By: "second"}))
	b.press(send)
	b.untilSays("a sign-in that has ended")
	b.enter("first")
	b.want("location.pathname", "/holds/"+mine)
	b.want(body, "two idiot")

	must(t, b.Ledger.Reject(t.Context(), mine, ledger.Act{By: "second"}))
	b.until(storedDrafts + " == 0")
	b.wantPosted()
}

func TestBrowserEditKeepsTheBytesThatItDoesNotTouch(t *testing.T) {
	b := newBrowser(t)
	const before, after = "\r\n--b\r\nName: a\r\n\r\none\ntwo\r\n", "\r\n--b--\r\n"
	id := b.hold(before + "500" + after)
	b.enter("first")
	b.do(chromedp.Click(in(id, ".edit summary")))
	b.eval(`((field) => field.value = field.value.replace("500", "50"))(` + element(in(id, "[name='/body']")) + ")")
	b.press(in(id, ".edit .primary"))
	b.submit(engine.Approve, before+"500"+after)
	b.wantPosted(before + "50" + after)
}

func TestBrowserMarkingOneWriteKeepsAnothersNote(t *testing.T) {
	b := newBrowser(t)
	noted, marked := b.submit(engine.Guarded, "lost one").ID, b.submit(engine.Guarded, "lost two").ID
	form := func(id string) string { return "[action='/unknown/" + id + "'] " }
	b.enter("first")
	b.press("nav a[href^='/unknown']")
	b.do(chromedp.SendKeys(form(noted)+"[name=note]", "asked Ana"))
	b.press(form(marked) + "[value=happened]")
	b.untilSays("Marked as happened by first")
	b.want(element(form(noted)+"[name=note]")+".value", "asked Ana")
	b.press(form(noted) + "[value=happened]")
	b.want(storedDrafts, "0")
}

func TestBrowserSendsAnEditAfterASignInInAnotherTab(t *testing.T) {
	b := newBrowser(t)
	id := b.hold("one")
	b.enter("first")
	b.typeEdit(id, kb.End+" more")
	b.eval(fmt.Sprintf("window.tab = open(%q)", SignInPath+b.secret(ledger.TokenLink, "first")))
	b.until(`Object.values(localStorage).includes(tab.document.documentElement.dataset.key)`)
	b.eval("tab.close()")
	b.press(in(id, ".edit .primary"))
	b.submit(engine.Approve, "one")
	b.wantPosted("one more")
}

func TestBrowserTabsShareADraft(t *testing.T) {
	b := newBrowser(t)
	id := b.hold("pay 500")
	b.enter("first")
	b.eval(`void (window.tab = open(document.querySelector(".brand").href))`)
	b.until(`tab.document.readyState == "complete" && tab.document.querySelector(".hold")`)
	b.eval(`((field) => { field.value = "pay 50"; field.dispatchEvent(new tab.Event("input", {bubbles: true})) })(tab.` +
		element(in(id, "[name='/body']")) + ")")
	b.until(element(in(id, ".unsent")) + `.innerText.includes("pay 50")`)
	b.eval("tab.close()")
	b.do(chromedp.Click(in(id, ".reject summary")), chromedp.SendKeys(in(id, "[name=note]"), "too much"))
	b.open("/")
	b.until(element(in(id, "[name='/body']")) + `?.value == "pay 50"`)
	b.want(element(in(id, "[name=note]"))+".value", "too much")
}
