//go:build browser

package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
)

// watchForms makes the page count its submissions in place of sending them, so that a test need not wait to see none.
func (b *browser) watchForms() {
	b.eval(`window.sent = 0, addEventListener("submit", (event) => { event.preventDefault(); sent++ })`)
}

func TestBrowserKeysAnswerOnlyTheChosenHold(t *testing.T) {
	b := newBrowser(t)
	left, approved, edited, rejected := b.hold("one"), b.hold("two"), b.hold("three"), b.hold("four")
	b.enter("first")
	b.do(chord())
	b.untilSays("No hold is chosen")
	b.load(keys("jjjk"), chord()) // at once: the keyboard does not wait for the buttons
	b.wantState(approved, "approved")
	b.want("document.activeElement.id", "answered")
	b.want(`document.activeElement.innerText.includes('body="two"')`, "true")
	b.do(keys("je"), chromedp.KeyEvent(kb.Escape), keys("e"))
	b.want("document.activeElement.name", "/url")
	b.load(chromedp.KeyEvent(kb.Tab+kb.End+" jar"), chord())
	b.wantState(edited, "approved")
	b.do(keys("jra rude one"), chord())
	b.untilSays("Nothing was approved. A form is open")
	b.load(chromedp.KeyEvent(kb.Enter))
	if a := b.wantState(rejected, "rejected"); a.Review.Note != "a rude one" {
		t.Errorf("the reason is %q", a.Review.Note)
	}
	b.submit(engine.Approve, "three")
	b.wantPosted("three jar")

	// A hold that has just appeared takes no click, and says so.
	button := in(left, ".approve button")
	b.eval(element(button) + `.animate({pointerEvents: ["none", "none"]}, 1e6)`)
	b.do(chromedp.Click(chromedp.CSS(button)))
	b.untilSays("only just appeared")
	b.load(keys("4"))
	b.want("location.pathname", "/record")
	b.wantState(left, "pending")
}

func TestBrowserTypingWordsNeverApproves(t *testing.T) {
	b := newBrowser(t)
	greyed := b.hold("one")
	b.callTool(engine.Approve, `{"sum": 500}`)
	last := b.hold("three")
	b.enter("first")
	must(t, b.Ledger.Reject(t.Context(), greyed, ledger.Act{By: "second"}))
	b.untilSays("Rejected by second")
	b.watchForms()
	for _, typed := range []string{"jjemake it 50", "jrjust say no", "rjust ask 1", "jjack a ka", "jjokk"} {
		b.do(chromedp.KeyEvent(kb.Escape), keys(typed), chromedp.KeyEvent(kb.Enter), chord())
		b.untilSays("nothing was approved")
	}
	b.do(chromedp.KeyEvent(kb.Escape), keys("jja"), chromedp.KeyEvent(kb.Enter))
	b.untilSays("press Ctrl+Enter")
	for _, typed := range []string{"a bit less", "no way"} {
		b.do(chromedp.KeyEvent(kb.Escape), chromedp.Focus(chromedp.CSS(in(last, ".approve button"))), keys(typed))
		b.do(chromedp.KeyEvent(kb.Enter))
	}
	b.want("[sent, location.pathname]", "0,/")
}

func TestBrowserKeysApproveNoTextThatIsOutOfSight(t *testing.T) {
	b := newBrowser(t)
	short, long := b.hold("one"), b.hold(strings.Repeat("a line\n", 100))
	b.enter("first")
	b.watchForms()
	b.do(keys("j"))
	b.eval(element(in(short, ".answers")) + ".scrollIntoView()") // its buttons are in view, and the next hold's text
	b.do(chord())
	b.untilSays("is not in view")
	b.do(keys("j"), chord()) // the end of this one was never shown
	b.want("sent", "0")
	b.eval(element(in(long, ".answers")) + ".scrollIntoView(false)")
	b.do(chord())
	b.want("sent", "1")
}

func TestBrowserSaysThatKeysWereIgnoredWhileAnAnswerWasOnItsWay(t *testing.T) {
	b := newBrowser(t)
	b.hold("one")
	b.hold("two")
	b.enter("first")
	b.watchForms() // so the first answer stays on its way
	b.do(keys("j"), chord(), keys("j"), chord())
	b.want("sent", "1")
	b.press(".brand")
	b.untilSays("the keys that you pressed after it did nothing")
}

func TestBrowserRemembersOnlyAScopeThatIsInView(t *testing.T) {
	b := newBrowser(t)
	id := b.hold("one")
	b.hold(strings.Repeat("line\n", 80))
	b.enter("first")
	b.look("remember")
	b.untilReady()
	b.watchForms()
	button := element(in(id, ".remember button"))
	b.eval(button + ".focus()")
	b.do(keys("a word or two "))
	b.want("sent", "0")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.eval(button + ".focus({preventScroll: true})")
	b.eval("scrollBy(0, " + button + ".getBoundingClientRect().top + 5)") // the scope begins above the button
	b.want(button+".getBoundingClientRect().bottom > 0", "true")
	b.do(keys("\r"))
	b.untilSays("all that this would cover")
	b.want("sent", "0")

	b.open("/")
	b.press(in(id, ".remember button"))
	b.untilSays("It covers like calls")
	b.open("/agents")
	b.look("remembered")
	b.press(".remembered button")
	b.wantState(id, "withdrawn")
}
