//go:build browser

package console

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/writ-engine/writ/engine/ledger"
)

// A browser is Chromium on a rig. Its test fails on a script's error or a breach of the content security policy.
type browser struct {
	*rig
	ctx context.Context
}

// newBrowser starts one that reaches nothing but 127.0.0.1. Its deadline only turns a hang into a failure with a name.
func newBrowser(t *testing.T) *browser {
	r := newRig(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-smooth-scrolling", true), // or a typed space would still scroll when the test does
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	t.Cleanup(func() { cancel(); <-read })
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			} else if m.Source != "network" && (m.Type == "error" || m.IsException()) { // that source tells of each 4xx
				t.Errorf("the browser says: %s", m)
			}
		}
	}()
	return &browser{r, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// load does what leads to another page, and waits for that.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, steps...)
	must(b.t, err)
}

// open goes to an address as a bookmark does, without the session's key. A browser that has the key then loads the page
// a second time, and in between there is no page to ask.
func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.until(`document.readyState == "complete" &&
		(document.documentElement.dataset.key || document.querySelector(".welcome"))`)
}

func (b *browser) enter(name string) { b.open(SignInPath + b.secret(ledger.TokenLink, name)) }

func (b *browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return value
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (b *browser) until(condition string) {
	b.t.Helper()
	for start := time.Now(); !b.holds(condition); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			b.t.Fatalf("still waiting until %s in: %s", condition, b.eval("document.body.innerText"))
		}
	}
}

// holds is false also while one page replaces another.
func (b *browser) holds(condition string) bool {
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+condition+")"))
	return err == nil && holds
}

func (b *browser) untilSays(words string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.body.innerText.includes(%q)", words))
}

// untilReady waits until the buttons that have just appeared take clicks.
func (b *browser) untilReady() { b.until("document.getAnimations().length == 0") }

// press clicks a button or a link, and waits for the next page.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.untilReady()
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

// keys types as a keyboard does: a key that the page takes for itself writes nothing. With chromedp's own it would.
func keys(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range text {
			down := input.DispatchKeyEventParams{Type: "keyDown", Key: string(key), Text: string(key)}
			if key == '\r' {
				down.Key = "Enter"
			}
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, down); err != nil {
				return err
			}
		}
		return nil
	})
}

func chord() chromedp.Action[chromedp.Void] {
	return chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl))
}

func (b *browser) withoutScript() {
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled,
		emulation.SetScriptExecutionDisabledParams{Value: true})
	must(b.t, err)
}

func (b *browser) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
}

// in is the selector of something in a hold's card.
func in(id, selector string) string { return fmt.Sprintf("[data-hold='%s'] %s", id, selector) }

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }
