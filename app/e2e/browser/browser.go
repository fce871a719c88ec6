package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

// Browser is a tab of a real Chromium. It fails its test on any error in the console,
// such as a breach of the Content-Security-Policy.
type Browser struct {
	t       *testing.T
	ctx     context.Context
	latency time.Duration
}

// NewBrowser starts Chromium, from CHROMIUM or PATH, and stops it with the test.
func NewBrowser(t *testing.T) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.WindowSize(desktopWidth, desktopHeight),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
	)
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
func (b *Browser) NewTab() *Browser {
	return newTab(b.ctx, b.t, chromedp.WithNewWindow(true))
}

func newTab(parent context.Context, t *testing.T, options ...chromedp.ContextOption) *Browser {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	messages := chromedp.Console(ctx)
	consoleClosed := make(chan struct{})
	go func() {
		defer close(consoleClosed)
		for message, err := range messages {
			if err == nil && isPageError(message) {
				t.Errorf("the browser's console: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-consoleClosed
	})
	return &Browser{t: t, ctx: ctx}
}

// isPageError reports whether a message in the console shows a bug in the page.
func isPageError(message chromedp.ConsoleMessage) bool {
	if message.Type != chromedp.ConsoleError {
		return message.Type == chromedp.ConsoleException
	}
	if message.Source != "network" {
		return true
	}
	// The browser logs each answer with an error status, which a refused form rightly has. A missing asset is a bug.
	return strings.Contains(message.URL, "/static/") && strings.Contains(message.Text, "404")
}

// Do performs chromedp actions, each of which waits for its element.
func (b *Browser) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, b.PageText())
	}
}

// Open loads an address.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(url))
}

// Reload loads the current page again.
func (b *Browser) Reload() {
	b.t.Helper()
	b.Do(chromedp.Reload())
}

// SetUpAdmin creates the admin through the server's one-time link, and ends signed in on the home page.
func (b *Browser) SetUpAdmin(link string) {
	b.t.Helper()
	b.Open(link)
	b.Type("email", Email)
	b.Type("password", Password)
	b.Click("Create account")
	b.ExpectText("h1", "Home")
}

// SignIn fills in and submits the sign-in page, which must be open.
func (b *Browser) SignIn(email string) {
	b.t.Helper()
	b.Type("email", email)
	b.Type("password", Password)
	b.Click("Sign in")
}

// Eval returns the value of a JavaScript expression as text, or "" while the page is being replaced.
// Like the other methods that read the page, it doesn't wait.
func (b *Browser) Eval(expression string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return text
}

// isTrue reports whether the expression that a format gives is true now.
func (b *Browser) isTrue(format string, args ...any) bool {
	return b.Eval(fmt.Sprintf(format, args...)) == "true"
}

// PageText returns the text that the page shows.
func (b *Browser) PageText() string {
	return b.Eval("document.body.innerText")
}

// PageHTML returns the page's HTML, with all that is hidden.
func (b *Browser) PageHTML() string {
	return b.Eval("document.documentElement.outerHTML")
}

// TextOf returns the text of the element that a selector finds.
func (b *Browser) TextOf(selector string) string {
	return b.Eval(fmt.Sprintf("document.querySelector(%q).textContent", selector))
}

// Count returns how many elements a selector finds.
func (b *Browser) Count(selector string) int {
	b.t.Helper()
	count, err := strconv.Atoi(b.Eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
	if err != nil {
		b.t.Fatalf("count %s: %v", selector, err)
	}
	return count
}
