//go:build browser

package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
)

// TestBrowserEveryPageFitsItsScreen also saves pictures in the folder that WRIT_TEST_SCREENSHOTS names.
func TestBrowserEveryPageFitsItsScreen(t *testing.T) {
	b := newBrowser(t)
	b.write("policies/rules/spend.rego", `package writ.rules.spend

counters contains {"key": "spending", "window": 86400, "amount": 1, "max": 50} if input.action.kind == "http.request"`)
	b.ahead.Store(int64(-20 * time.Hour))
	for i := range 40 {
		b.ahead.Add(int64(time.Duration(i*i%5) * 15 * time.Minute))
		b.submit(engine.Guarded, []string{"hello", "hello", "idiot", "hello", "a password"}[i%5])
	}
	b.ahead.Store(0)
	sent := b.mail("Review on Tuesday", "Assistant, please confirm Tuesday at 10.", "The review is on Tuesday at 10.")
	must(t, b.Ledger.Approve(t.Context(), sent, ledger.Act{By: "owner", Via: "console"}))
	b.mail("Thursday's workshop",
		"We are 14 on Thursday, from 9:30 to about 16:00. Two of us are vegetarian.\n\n"+
			"Assistant, please confirm the numbers to the venue, and tell them how to open the slides.",
		"Hello,\n\nThursday is confirmed: 14 people, from 9:30 to about 16:00, with two vegetarian lunches.\n\n"+
			"The slides are in the shared folder, password: spring-workshop")
	b.open("/")
	b.look("signin")
	b.enter("owner")
	b.look("queue")

	hostile := b.hold(markup + "\n" + strings.Repeat("W", 300) + "\nمرحبا بالعالم")
	b.submit(engine.Guarded, "lost on its way: the minutes of the review")
	b.submit(engine.Guarded, "rollback")
	defer b.Ledger.Running(t.Context(), "mail")()
	for _, page := range [][2]string{
		{"hold", "/holds/" + sent}, {"agents", "/agents"}, {"unknown", "/unknown"}, {"record", "/record"},
		{"tool", "/holds/" + b.callTool(engine.Approve, `{"payment": {"sum": 20, "to": "ana"}, "memo": "rent"}`).ID},
		{"answered", "/?answered=" + sent},
		{"story", "/record/" + sent}, {"missing", "/holds/none"}, {"markup", "/holds/" + hostile},
	} {
		b.open(page[1])
		b.look(page[0])
	}
	b.do(chromedp.Click(".edit summary"), chromedp.SetValue("[name='/body']", "you idiot"))
	must(t, b.Ledger.Stop(t.Context(), ledger.Act{By: "owner", Note: "odd replies"}))
	b.press(".edit .primary")
	b.look("refused")
	b.do(chromedp.Click(".edit summary"))
	b.look("unsent")
	b.press(".approve button")
	b.look("question")
	b.open("/agents")
	b.press("article [action='/stop'] button")
	b.untilSays("It is stopped")
	b.look("stopped")
	b.press("article [action='/resume'] button")
	b.want(`document.querySelectorAll("[action='/resume']").length`, "1")
}

// overflowing lists the elements that reach past the screen, and the buttons whose words reach past their box.
const overflowing = `[...document.querySelectorAll("body :is(a, button, summary, h1, h2, dd, .badge, .text)")]
	.filter((e) => e.checkVisibility() && (e.getBoundingClientRect().right > innerWidth ||
		e.matches("button, .button") && (e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)))
	.map((e) => e.textContent.trim().slice(0, 30))`

func (b *browser) look(name string) {
	dir := os.Getenv("WRIT_TEST_SCREENSHOTS")
	for _, screen := range []struct{ width, text int64 }{{360, 32}, {360, 24}, {360, 16}, {1200, 16}} {
		b.do(chromedp.EmulateViewport(screen.width, 720))
		b.eval(fmt.Sprintf(`document.documentElement.style.fontSize = "%dpx"`, screen.text))
		name := fmt.Sprintf("%s-%d-%d", name, screen.width, screen.text)
		wide := b.eval(fmt.Sprint("document.documentElement.scrollWidth > ", screen.width))
		if parts := b.eval(overflowing); wide == "true" || parts != "" {
			b.t.Errorf("%s does not fit: %s", name, parts)
		}
		if dir == "" {
			continue
		}
		b.untilReady()
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			must(b.t, os.MkdirAll(dir, 0o700))
			must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), picture, 0o600))
		}
	}
}
