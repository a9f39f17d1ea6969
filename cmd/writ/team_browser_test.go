//go:build unix && browser && npm

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// startProvider runs npm's oidc-provider. It serves once register has named the console.
func startProvider(t *testing.T) (issuer string, register func(console string)) {
	cmd := exec.CommandContext(t.Context(), "node", "provider.mjs")
	cmd.Dir, cmd.Env = npmFolder(t), []string{}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	lines := bufio.NewScanner(out)
	line := func() string {
		if !lines.Scan() {
			t.Fatal("the provider has ended: run `node provider.mjs` in WRIT_TEST_NPM to see why")
		}
		return lines.Text()
	}
	return line(), func(console string) {
		fmt.Fprintln(in, console)
		line()
	}
}

// A tab is Chromium at a phone's width. It reaches nothing but the console and the provider.
type tab struct {
	t       *testing.T
	ctx     context.Context
	console string
}

func newTab(t *testing.T, console string) tab {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(375, 720)))
	return tab{t, ctx, console}
}

func (b tab) eval(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")) // it fails between two pages
	return value
}

func (b tab) says(words string) {
	b.t.Helper()
	const text = `document.readyState == "complete" && document.body.innerText`
	for start := time.Now(); !strings.Contains(b.eval(text), words); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			b.t.Fatalf("the page does not say %q: %s", words, b.eval(text))
		}
	}
}

// press clicks, and waits for a page with these words.
func (b tab) press(selector, words string) {
	b.t.Helper()
	b.eval(`document.getAnimations().forEach((animation) => animation.finish())`)
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	must(b.t, err)
	b.says(words)
}

// signIn goes from the console's sign-in page through the provider's two forms.
func (b tab) signIn(email, words string) {
	b.t.Helper()
	b.press("#oidc", "Sign-in")
	must(b.t, chromedp.Do(b.ctx, chromedp.SetValue("[name=login]", email), chromedp.SetValue("[name=password]", "any")))
	b.press("[type=submit]", "Authorize")
	b.press("[type=submit]", words)
}

// become is another person, whose browser has none of the earlier one's cookies.
func (b tab) become(email, path, words string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, cdp.Empty{})
	must(b.t, err)
	must(b.t, chromedp.Do(b.ctx, chromedp.Navigate(b.console+path)))
	b.says("Sign in with your account")
	b.signIn(email, words)
}

func TestBrowserTwoPeopleFromFinanceApproveThroughARealProvider(t *testing.T) {
	t.Parallel()
	issuer, register := startProvider(t)
	s := newShop(t, fmt.Sprintf("ledger: %q\nconsole: {oidc: {issuer: %q, client_id: writ, client_secret_file: oidc}}\n",
		enginetest.Source(t), issuer))
	secret := func(text string) { must(t, os.WriteFile(filepath.Join(s.dir, "oidc"), []byte(text), 0o600)) }
	secret("another-secret")
	_, console := s.startServing("serve")
	register(console)
	s.says("", "refuses the console's client_id or its secret", "doctor")
	secret("the-client-secret")
	s.says("", "accepts the console; people who may sign in: 4", "doctor")

	first, b := s.refund().ID, newTab(t, console)
	// A disabled button is only a courtesy, so the server is asked all the same.
	insist := func(words string) {
		t.Helper()
		b.eval(`document.querySelector(".approve button").disabled = false`)
		b.press(".approve button", words)
	}
	b.become("unverified@example.com", "/holds/"+first, "no verified e-mail address")
	b.signIn("cy@example.com", "Your approval would not count") // with another account, and to the page first asked for
	insist("This approval does not count")

	b.become("ana@example.com", "/", needsFinance+"Nobody has approved it yet.")
	b.press(".approve button", "Approved so far by ana@example.com.")
	insist("Approved so far by ana@example.com.")
	s.refund()
	must(t, chromedp.Do(b.ctx, chromedp.Click(".edit summary"), chromedp.SetValue("[name='/body']", "refund 120")))
	b.press(".edit .primary", "Nobody has approved it yet.")

	b.become("bo@example.com", "/", "refund 120")
	b.press(".approve button", "Approved so far by bo@example.com.")
	s.refund()
	b.become("auditor@example.com", "/", "who can only read")
	if buttons := b.eval(`[...document.querySelectorAll("button")].map((b) => b.textContent)`); buttons != "Sign out" {
		t.Errorf("a viewer has the buttons %s", buttons)
	}
	b.become("ana@example.com", "/", "Approved so far by bo@example.com.")
	b.press(".approve button", "Approved by bo@example.com, ana@example.com.")
	s.refund("refund 120")
	s.writ("log", "verify")

	b.press("[href^='/record?']", "Verdicts in the last 24 hours")
	must(t, chromedp.Do(b.ctx, chromedp.SetValue("[name=text]", "refund 120"),
		chromedp.SetValue("[name=verdict]", "allow")))
	b.press(".filter button", "1 decision in the last 24 hours")
	b.press("[data-bar]", "1 decision ")
	b.press("[data-row]", "bo@example.com, ana@example.com approved it")
	b.press("#back", "1 decision ")
}
