package browser

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// The methods in this file act through the browser's own input, as a person would. None calls a page's scripts.

// Point is a place in the window.
type Point struct{ X, Y float64 }

// hasLabelJS is a function that reports whether an element's text, ARIA label or <label> starts with a prefix.
const hasLabelJS = `((element, prefix) => [element.innerText, element.ariaLabel, element.labels?.[0]?.innerText]
	.some((text) => (text ?? "").trim().replace(/\s+/g, " ").startsWith(prefix)))`

// centerJS is a function that scrolls to an element, and gives its center as "x y". It gives "" if the element
// is missing or covered.
const centerJS = `((element) => {
	if (!element) return "";
	if (!element.closest("graph-view")) element.scrollIntoView({block: "nearest"});
	const box = element.getClientRects()[0];
	if (!box) return "";
	const x = box.x + box.width / 2;
	const y = box.y + box.height / 2;
	return element.contains(document.elementFromPoint(x, y)) ? x + " " + y : "";
})`

const nextFrameJS = `new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 0, true)))`

// center waits until the element that a JavaScript expression gives is in sight and on top, and returns its center.
func (b *Browser) center(element string) Point {
	b.t.Helper()
	expression := centerJS + "(" + element + ")"
	for {
		b.Expect("%s", expression)
		// A graph moves its nodes a frame after its size has changed, so the place is read again then.
		if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](nextFrameJS, chromedp.EvalAwaitPromise)); err != nil {
			continue // The page was replaced meanwhile.
		}
		var p Point
		if _, err := fmt.Sscan(b.Eval(expression), &p.X, &p.Y); err == nil {
			return p
		}
	}
}

// CenterOf returns the center of the element that a selector finds, once that can be clicked.
func (b *Browser) CenterOf(selector string) Point {
	b.t.Helper()
	return b.center(fmt.Sprintf("document.querySelector(%q)", selector))
}

// CenterOfLabel returns the center of the first button, link, row or option whose label starts with the given one.
// It looks in the open dialog, or else in the page.
func (b *Browser) CenterOfLabel(label string) Point {
	b.t.Helper()
	const (
		scope     = `(document.querySelector("dialog[open]") ?? document.querySelector("#editor, main") ?? document)`
		clickable = "button, a:not(.node-card), summary, label, [role=option]"
	)
	candidates := fmt.Sprintf("[...%s.querySelectorAll(%q)]", scope, clickable)
	return b.center(fmt.Sprintf("%s.find((e) => e.checkVisibility() && %s(e, %q))", candidates, hasLabelJS, label))
}

// Click clicks the element that CenterOfLabel finds.
func (b *Browser) Click(label string) {
	b.t.Helper()
	b.ClickAt(b.CenterOfLabel(label))
}

// ClickOn clicks the element that a selector finds.
func (b *Browser) ClickOn(selector string, modifiers ...kb.Modifier) {
	b.t.Helper()
	p := b.CenterOf(selector)
	b.Do(chromedp.MouseClickXY(p.X, p.Y, chromedp.ButtonModifiers(modifiers...)))
}

// ClickAt clicks a point, whatever is there by now.
func (b *Browser) ClickAt(p Point) {
	b.t.Helper()
	b.Do(chromedp.MouseClickXY(p.X, p.Y))
}

// ClickAndConfirm clicks a button that asks a question first, and agrees to that.
func (b *Browser) ClickAndConfirm(label string) {
	b.t.Helper()
	b.Click(label)
	b.ExpectCount("dialog[open]", 1)
	b.ClickOn("#confirm-yes")
}

// DoubleClick clicks a point twice with a gap between, and doesn't look at the page before the second click.
func (b *Browser) DoubleClick(p Point, gap time.Duration) {
	b.t.Helper()
	b.Do(
		chromedp.MouseClickXY(p.X, p.Y),
		chromedp.Sleep(gap),
		chromedp.MouseClickXY(p.X, p.Y, chromedp.ClickCount(2)),
	)
}

// Hover moves the pointer with no button down.
func (b *Browser) Hover(to Point) {
	b.t.Helper()
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to.X, to.Y))
}

// Drag presses at one point, moves in steps, and lets go at another.
func (b *Browser) Drag(from, to Point, modifiers ...kb.Modifier) {
	b.t.Helper()
	const steps = 8
	options := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1), chromedp.ButtonModifiers(modifiers...)}
	b.Hover(from)
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, options...))
	for step := 1.0; step <= steps; step++ {
		x := from.X + (to.X-from.X)*step/steps
		y := from.Y + (to.Y-from.Y)*step/steps
		b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y, options...))
	}
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, options...))
}

// Press presses keys one after another, wherever the focus is.
func (b *Browser) Press(keys string, modifiers ...kb.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		// chromedp sends a key's text as an event of its own, which a page can't prevent as it can a real key's.
		// So the text goes with the key-down event.
		events := kb.Encode(key)
		down := events[0]
		up := events[len(events)-1]
		if !slices.Contains(modifiers, kb.ModifierCtrl) {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			b.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
				_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, *event)
				return err
			}))
		}
	}
}

// Type types into the field with a name, after what is there.
func (b *Browser) Type(name, text string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("[name=%q]", name)), text))
}

// Fill clicks into the field with an id, and types over what is there.
func (b *Browser) Fill(id, text string) {
	b.t.Helper()
	b.ClickOn(fmt.Sprintf("[id=%q]", id))
	b.Press("a", kb.ModifierCtrl)
	b.Press(kb.Delete + text)
}

// Focus gives the focus to the element that a selector finds, without clicking it.
func (b *Browser) Focus(selector string) {
	b.t.Helper()
	b.ExpectReachable(selector)
	b.Do(chromedp.Focus(chromedp.CSS(selector)))
}

// Select picks an option of a <select> by typing the start of its label. A test can't click in the list that opens,
// because the system draws that.
func (b *Browser) Select(selector, label string) {
	b.t.Helper()
	b.Focus(selector)
	b.Press(label)
	b.Expect("document.querySelector(%q).selectedOptions[0].text.startsWith(%q)", selector, label)
}

// TabTo presses Tab until the focus is on something whose label starts with the given one.
func (b *Browser) TabTo(label string, modifiers ...kb.Modifier) {
	b.t.Helper()
	const maxPresses = 120
	b.Expect("true") // This waits only for the page to be idle.
	for range maxPresses {
		b.Press(kb.Tab, modifiers...)
		if b.isTrue("document.activeElement !== document.body && %s(document.activeElement, %q)", hasLabelJS, label) {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %q; the page says:\n%s", label, b.PageText())
}
