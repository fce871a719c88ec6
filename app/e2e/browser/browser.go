package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

// Browser is a tab of a real Chromium. It fails its test on any error in the console, such as a breach of the content policy.
type Browser struct {
	t       *testing.T
	ctx     context.Context
	latency time.Duration
}

// NewBrowser starts Chromium, from CHROMIUM or PATH, and stops it with the test.
func NewBrowser(t *testing.T) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			options = append(options, chromedp.ExecPath(path))
			break
		}
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	return newTab(ctx, t)
}

// NewTab opens another tab of the same browser, in a window of its own so that both count as visible.
func (b *Browser) NewTab() *Browser { return newTab(b.ctx, b.t, chromedp.WithNewWindow(true)) }

func newTab(parent context.Context, t *testing.T, options ...chromedp.ContextOption) *Browser {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for m, err := range messages {
			// The browser also logs each answer with an error status, which a refused form rightly has.
			if err == nil && (m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleError && (m.Source != "network" || strings.Contains(m.URL, "/static/") && strings.Contains(m.Text, "404"))) {
				t.Errorf("the browser's console: %s (%s:%d)", m.Text, m.URL, m.Line+1)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-watched
	})
	return &Browser{t: t, ctx: ctx}
}

// Do performs actions, each of which waits for its element.
func (b *Browser) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, b.Eval("document.body.innerText"))
	}
}

// Eval returns an expression's value as text, or "" while the page is being replaced.
func (b *Browser) Eval(expression string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return text
}

// Go opens an address.
func (b *Browser) Go(url string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(url))
}

// Wait waits until an expression is truthy, and the editor, if there is one, has nothing in flight.
func (b *Browser) Wait(format string, args ...any) {
	b.t.Helper()
	expression, held := fmt.Sprintf(format, args...), false
	defer func() {
		if !held {
			b.t.Logf("the focus is on %.200s, and the page says:\n%s", b.Eval("document.activeElement.outerHTML"), b.Eval("document.body.innerText"))
		}
	}()
	Until(b.t, expression, func() bool {
		return b.Eval(`document.readyState === "complete" && !document.querySelector("[data-sync]:not([data-sync=stuck])") && Boolean(`+expression+`)`) == "true"
	})
	held = true
}

// Count waits until a selector finds so many elements.
func (b *Browser) Count(selector string, want int) {
	b.t.Helper()
	b.Wait("document.querySelectorAll(%q).length === %d", selector, want)
}

// Holds waits until a field has a value.
func (b *Browser) Holds(id, want string) {
	b.t.Helper()
	b.Wait("document.getElementById(%q)?.value === %q", id, want)
}

// See waits until the element that selector finds shows each of the words.
func (b *Browser) See(selector string, words ...string) {
	b.t.Helper()
	text, seen := "", false
	defer func() {
		if !seen {
			b.t.Logf("%s says: %s", selector, text)
		}
	}()
	for _, word := range words {
		Until(b.t, word, func() bool {
			text = b.Eval(fmt.Sprintf("document.readyState === 'complete' && document.querySelector(%q)?.innerText", selector))
			return strings.Contains(text, word)
		})
	}
	seen = true
}

// SeeListed is See for rows that a live list may hold back. It presses the list's "3 new" while it waits.
func (b *Browser) SeeListed(selector string, words ...string) {
	b.t.Helper()
	offer := selector + " .new-rows"
	for _, word := range words {
		seen := fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, word)
		for b.Eval(seen) != "true" {
			b.Wait("%s || document.querySelector(%q)", seen, offer)
			if b.Eval(fmt.Sprintf("document.querySelector(%q) !== null", offer)) == "true" {
				b.ClickOn(offer)
			}
		}
	}
}

// SetUp creates the admin through the one-time link, and ends signed in.
func (b *Browser) SetUp(link string) {
	b.t.Helper()
	b.Go(link)
	b.Type("email", Email)
	b.Type("password", Password)
	b.Click("Create account")
	b.See("h1", "Home")
}

// SignIn fills in the page that asks for it.
func (b *Browser) SignIn(email string) {
	b.t.Helper()
	b.Type("email", email)
	b.Type("password", Password)
	b.Click("Sign in")
}

// Audit fails the test if axe-core finds a serious violation, if the page is wider than its window, or the wizard taller.
func (b *Browser) Audit(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(NPMPath("axe-core/axe.min.js"))
	if err != nil {
		b.t.Fatalf("%v; make test-browser installs it", err)
	}
	b.Wait("document.getAnimations().every(a => a.effect.getTiming().iterations === Infinity)")
	found, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`window.axe || (() => {`+string(axe)+`
})();
		axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations.filter(v => /serious|critical/.test(v.impact))
			.map(v => v.id + ": " + v.nodes.slice(0, 3).map(n => n.html.slice(0, 200) + " " + n.failureSummary).join("\\n"))
			.concat(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [])
			.concat(document.querySelector(".wizard") && document.documentElement.scrollHeight > innerHeight ? ["the wizard's frame scrolls"] : []).join("\\n"))`, chromedp.EvalAwaitPromise))
	if err != nil || found != "" {
		b.t.Errorf("%s: %s %v", name, found, err)
	}
}
