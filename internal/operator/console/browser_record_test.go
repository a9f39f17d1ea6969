//go:build browser

package console

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/writ-engine/writ/engine"
)

func TestBrowserABarLeadsToItsDecisionsAndBackKeepsTheFilters(t *testing.T) {
	b := newBrowser(t)
	b.submit(engine.Guarded, "an early invoice")
	b.submit(engine.Guarded, "an invoice, idiot")
	b.submit(engine.Guarded, "hello")
	b.ahead.Add(int64(3 * time.Hour))
	b.submit(engine.Guarded, "a later invoice")
	b.enter("owner")
	b.do(chromedp.EmulateViewport(375, 720))
	b.open("/record")
	b.do(chromedp.SetValue("[name=text]", "invoice"))
	b.press(".filter button")
	b.untilSays("3 decisions")
	b.press("[data-bar]")
	b.untilSays("2 decisions")
	b.want("document.documentElement.scrollWidth", "375")

	const filtered = `document.querySelector("[name=text]").value == "invoice" &&
		document.querySelector("[name=to]").value && document.querySelectorAll("[data-row]").length == 2 &&
		document.readyState == "complete"`
	b.press("[data-row]")
	b.untilSays("it is rude")
	b.press("#back")
	b.until(filtered)
	b.press("[data-row]")
	b.untilSays("it is rude")
	b.eval("history.back()")
	b.until(filtered)
	b.look("filtered")
}
