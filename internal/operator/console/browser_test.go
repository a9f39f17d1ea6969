//go:build browser

package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
)

func TestBrowserWithoutScriptSignsInAnswersAndStops(t *testing.T) {
	b := newBrowser(t)
	approved, edited, rejected := b.hold("one"), b.hold("two"), b.hold("three")
	b.withoutScript()
	b.open("/")
	b.untilSays("writ token link")
	link := b.url + SignInPath + b.secret(ledger.TokenLink, "first")
	b.do(chromedp.Navigate("data:text/html," + url.PathEscape(`<a href="`+link+`">from another site</a>`)))
	b.press("a")
	b.want("location.pathname", "/")

	b.press(in(approved, ".approve button"))
	b.untilSays("Approved by first")
	b.do(chromedp.Click(in(edited, ".edit summary")), chromedp.SendKeys(in(edited, "[name='/body']"), kb.End+" idiot"))
	b.do(chromedp.Click(in(edited, ".edit summary")))
	b.press(in(edited, ".approve button"))
	b.untilSays("Nothing is approved yet")
	b.press(in(edited, ".edit .primary"))
	b.untilSays("it is rude")
	b.do(chromedp.SendKeys(in(edited, "[name='/body']"), kb.End+strings.Repeat(kb.Backspace, 5)+"more"))
	b.press(in(edited, ".edit .primary"))
	b.do(chromedp.Click(in(rejected, ".reject summary")), chromedp.SendKeys(in(rejected, "[name=note]"), "not today"))
	b.press(in(rejected, ".reject button"))
	if note := b.wantState(rejected, "rejected").Review.Note; note != "not today" {
		t.Errorf("the reason is %q", note)
	}

	b.press(".bar button")
	b.untilSays("Every action is denied")
	b.submit(engine.Approve, "one")
	b.wantPosted()
	b.press(".switch button")
	for _, body := range []string{"one", "two", "three"} {
		b.submit(engine.Approve, body)
	}
	b.wantPosted("one", "two more")
	b.press("nav a[href^='/record']")
	b.press(".filter button")
	b.press("[data-row]")
	b.untilSays("An action of default")
	b.press("footer button")
	b.open("/record")
	b.untilSays("writ token link")
}

func TestBrowserQueueUpdatesWithoutMovingAHoldOrLosingTyping(t *testing.T) {
	b := newBrowser(t)
	b.enter("first")
	b.untilSays("Nothing waits")
	above, mine := b.hold("one"), b.hold("two")
	b.until(element(in(mine, "")))
	b.do(chromedp.Click(in(mine, ".edit summary")), chromedp.SendKeys(in(mine, "[name='/body']"), kb.End+" and"))
	place := fmt.Sprintf("[scrollY, %s.getBoundingClientRect().y]", element(in(mine, ".approve")))
	before := b.eval(place)

	second := ledger.Act{By: "second"}
	must(t, b.Ledger.Reject(t.Context(), above, second))
	later := b.hold("three")
	must(t, b.Ledger.Stop(t.Context(), second))
	b.untilSays("Rejected by second")
	b.untilSays("Every action is denied")
	b.until(element(in(later, "")))
	b.want(place, before)
	b.want(element(in(above, ".approve button"))+".disabled", "true")
	b.want("document.title", "(2) Queue · Writ")

	must(t, b.Ledger.Approve(t.Context(), mine, second))
	b.untilSays("Approved by second")
	b.untilSays("only after agents are resumed")
	b.do(chromedp.KeyEvent(" more"))
	b.want("document.activeElement.value", "two and more")

	must(t, b.Ledger.TakeBack(t.Context(), mine, second))
	b.untilSays("Taken back by second")

	b.ahead.Add(int64(sessionLife))
	b.untilSays("You are signed out")
}

func TestBrowserShowsADraftFullOfMarkupAsText(t *testing.T) {
	b := newBrowser(t)
	drawn := b.hold(markup)
	b.enter("first")
	fetched := b.hold(markup + "\n\nمی\u200cروم")
	b.until(element(in(fetched, "")))
	shown := strings.NewReplacer("\x1b", `\u001b`, "\u202e", `\u202e`).Replace(markup)
	editable := strings.NewReplacer("\x1b", "\ufffd", "\u202e", "\ufffd").Replace(markup)
	b.want(element(in(drawn, ".ours .text:last-child"))+".textContent", shown)
	b.want(element(in(fetched, ".ours .text:last-child"))+".textContent", shown+"\n\nمی\\u200cروم")
	b.want(element(in(fetched, "[name='/body']"))+".value", editable+"\n\nمی\u200cروم")
	b.want(`document.querySelectorAll("main :is(script, img, [style], .text a)").length`, "0")
	b.want(`document.title.includes("obeyed")`, "false")
}

func TestBrowserGivesAnotherPortNothingOfWorth(t *testing.T) {
	b := newBrowser(t)
	id, received := b.hold("private words"), make(chan http.Header, 10)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- r.Header }))
	defer other.Close()
	b.enter("first")
	b.want("location.href", b.url+"/")
	b.load(chromedp.Func(func(context.Context, *chromedp.Target) error {
		b.eval(fmt.Sprintf("location.href = %q", other.URL))
		return nil
	}))
	b.want("localStorage.length", "0")

	header, thief := <-received, b.stranger()
	_, cookie, _ := strings.Cut(header.Get("Cookie"), "=")
	if cookie == "" || header.Get("Referer") != "" {
		t.Fatalf("the other port got %v", header)
	}
	unchanged := b.unchanged()
	thief.header.Set("Cookie", header.Get("Cookie"))
	for _, thief.csrf = range []string{"", cookie} {
		thief.get("/").want(http.StatusUnauthorized).lacks("private words", "csrf")
		thief.post("/holds/" + id + "/approve").want(http.StatusUnauthorized)
	}
	unchanged()

	b.open("/holds/" + id) // as from a notice
	b.untilSays("private words")
	b.want("location.href", b.url+"/holds/"+id)
}

func TestBrowserGoesBackToWhereItWas(t *testing.T) {
	b := newBrowser(t)
	b.hold(strings.Repeat("a line\n", 100))
	b.enter("first")
	b.eval("scrollTo(0, 500)")
	b.load(keys("2"))
	b.eval("history.back()")
	b.until(`location.pathname == "/" && scrollY == 500`)
}
