package browser

import (
	"fmt"
	"strings"

	. "millrace/app/e2e/apptest"
)

// isIdleJS is true once the page has loaded, and its editor, if it has one, has nothing in flight.
// An editor that is stuck without its server counts as idle.
const isIdleJS = `document.readyState === "complete" && !document.querySelector("[data-sync]:not([data-sync=stuck])")`

// Expect waits until the page is idle, and the JavaScript expression that a format gives is truthy.
func (b *Browser) Expect(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	succeeded := false
	defer func() {
		if !succeeded {
			focused := b.Eval("document.activeElement.outerHTML")
			b.t.Logf("the focus is on %.200s, and the page says:\n%s", focused, b.PageText())
		}
	}()
	Until(b.t, expression, func() bool { return b.isTrue("%s && Boolean(%s)", isIdleJS, expression) })
	succeeded = true
}

// ExpectCount waits until a selector finds that many elements.
func (b *Browser) ExpectCount(selector string, want int) {
	b.t.Helper()
	b.Expect("document.querySelectorAll(%q).length === %d", selector, want)
}

// ExpectValue waits until the field with an id has a value.
func (b *Browser) ExpectValue(id, want string) {
	b.t.Helper()
	b.Expect("document.getElementById(%q)?.value === %q", id, want)
}

// ExpectFocus waits until the focus is on an element that matches a selector.
func (b *Browser) ExpectFocus(selector string) {
	b.t.Helper()
	b.Expect("document.activeElement.matches(%q)", selector)
}

// ExpectReachable waits until the element that a selector finds can be clicked: it is in sight, and nothing covers it.
func (b *Browser) ExpectReachable(selector string) {
	b.t.Helper()
	b.CenterOf(selector)
}

// ExpectText waits until the element that a selector finds has shown each of the words, in turn.
func (b *Browser) ExpectText(selector string, words ...string) {
	b.t.Helper()
	readText := fmt.Sprintf("document.readyState === 'complete' && document.querySelector(%q)?.innerText", selector)
	text := ""
	succeeded := false
	defer func() {
		if !succeeded {
			b.t.Logf("%s says: %s", selector, text)
		}
	}()
	for _, word := range words {
		Until(b.t, word, func() bool {
			text = b.Eval(readText)
			return strings.Contains(text, word)
		})
	}
	succeeded = true
}

// ExpectTextInList is ExpectText for rows that a live list may hold back. It presses the list's "3 new" while it waits.
func (b *Browser) ExpectTextInList(selector string, words ...string) {
	b.t.Helper()
	newRowsButton := selector + " .new-rows"
	hasButton := fmt.Sprintf("document.querySelector(%q) !== null", newRowsButton)
	for _, word := range words {
		hasWord := fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, word)
		for !b.isTrue("%s", hasWord) {
			b.Expect("%s || %s", hasWord, hasButton)
			if b.isTrue("%s", hasButton) {
				b.ClickOn(newRowsButton)
			}
		}
	}
}
