package apptest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// The admin that SetUp creates.
const (
	Email    = "admin@example.com"
	Password = "a long password"
)

// Browser is a tab of a real Chromium. It fails its test on a script error or a breach of the content policy.
type Browser struct {
	t   *testing.T
	ctx context.Context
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
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &Browser{t, ctx}
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range messages {
			if text := fmt.Sprint(message); err == nil && (strings.Contains(text, "Content Security Policy") || message.Type == chromedp.ConsoleException) {
				t.Errorf("the browser's console: %s", text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-watched
	})
	return b
}

// Do performs actions, each of which waits for its element.
func (b *Browser) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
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

// Click presses the button, link or row whose text starts with label.
func (b *Browser) Click(label string) {
	b.t.Helper()
	b.Do(chromedp.Click(chromedp.Search(fmt.Sprintf(`(//main//*[self::button or self::a or self::summary][starts-with(normalize-space(), %q)])[1]`, label))))
}

// Type types into the field with the given name.
func (b *Browser) Type(name, text string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("[name=%q]", name)), text))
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

// SetUp creates the admin through the one-time link, and ends signed in.
func (b *Browser) SetUp(link string) {
	b.t.Helper()
	b.Go(link)
	b.Type("email", Email)
	b.Type("password", Password)
	b.Click("Create account")
	b.See("h1", "Home")
}
