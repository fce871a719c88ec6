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

// Everything here goes through the browser's own input, as a hand would: none of it calls a page's scripts.

// Point is a place in the window.
type Point struct{ X, Y float64 }

// labelOf is what a person would call an element.
const labelOf = `(e => [e.innerText ?? "", e.ariaLabel ?? "", e.labels?.[0]?.innerText ?? ""].map(text => text.trim().replace(/\s+/g, " ")))`

// reach waits until the element that an expression gives is in sight and on top, and returns its middle.
func (b *Browser) reach(element string) (p Point) {
	b.t.Helper()
	middle := `(e => {
		if (!e) return "";
		if (!e.closest("graph-view")) e.scrollIntoView({block: "nearest"});
		const box = e.getClientRects()[0];
		const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [-1, -1];
		return e.contains(document.elementFromPoint(x, y)) ? x + " " + y : "";
	})(` + element + `)`
	b.Wait("%s", middle)
	// A graph fits itself to its room in the frame after that has changed.
	if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`new Promise(r => requestAnimationFrame(() => setTimeout(r, 0, true)))`, chromedp.EvalAwaitPromise)); err != nil {
		return b.reach(element)
	}
	if _, err := fmt.Sscan(b.Eval(middle), &p.X, &p.Y); err != nil {
		return b.reach(element)
	}
	return p
}

// At is the middle of the element that a selector finds.
func (b *Browser) At(selector string) Point {
	b.t.Helper()
	return b.reach(fmt.Sprintf("document.querySelector(%q)", selector))
}

// ClickOn clicks the element that a selector finds.
func (b *Browser) ClickOn(selector string, held ...kb.Modifier) {
	b.t.Helper()
	p := b.At(selector)
	b.Do(chromedp.MouseClickXY(p.X, p.Y, chromedp.ButtonModifiers(held...)))
}

// Labelled is the middle of the first button, link, row or option whose label starts with the given one:
// in the open dialog, or else in the page.
func (b *Browser) Labelled(label string) Point {
	b.t.Helper()
	return b.reach(fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document.querySelector("#editor, main") ?? document)
		.querySelectorAll("button, a:not(.node-card), summary, label, [role=option]")].find(e => e.checkVisibility() && %s(e).some(text => text.startsWith(%q)))`, labelOf, label))
}

// Click presses what Labelled finds.
func (b *Browser) Click(label string) {
	b.t.Helper()
	b.ClickAt(b.Labelled(label))
}

// ClickAt clicks a point, whatever is there by now.
func (b *Browser) ClickAt(p Point) {
	b.t.Helper()
	b.Do(chromedp.MouseClickXY(p.X, p.Y))
}

// DoubleClick clicks a point twice with a gap between, and doesn't look at the page before the second click.
func (b *Browser) DoubleClick(p Point, gap time.Duration) {
	b.t.Helper()
	b.Do(chromedp.MouseClickXY(p.X, p.Y), chromedp.Sleep(gap), chromedp.MouseClickXY(p.X, p.Y, chromedp.ClickCount(2)))
}

// Hover moves the pointer with no button down.
func (b *Browser) Hover(to Point) {
	b.t.Helper()
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to.X, to.Y))
}

// Drag presses at one point, moves in steps, and lets go at another.
func (b *Browser) Drag(from, to Point, held ...kb.Modifier) {
	b.t.Helper()
	const steps = 8
	options := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1), chromedp.ButtonModifiers(held...)}
	b.Hover(from)
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, from.X, from.Y, options...))
	for i := 1.0; i <= steps; i++ {
		b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, from.X+(to.X-from.X)*i/steps, from.Y+(to.Y-from.Y)*i/steps, options...))
	}
	b.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to.X, to.Y, options...))
}

// Keys types wherever the focus is.
func (b *Browser) Keys(keys string, held ...kb.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		// chromedp sends a key's text as an event of its own, which a page could not prevent as it can a keyboard's.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		if !slices.Contains(held, kb.ModifierCtrl) {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(held...)(event)
			b.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
				_, err := cdp.Call(ctx, t, input.DispatchKeyEvent, *event)
				return err
			}))
		}
	}
}

// Type types into the field with the given name, after what is there.
func (b *Browser) Type(name, text string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("[name=%q]", name)), text))
}

// Fill clicks into the field with an id, and types over what is there.
func (b *Browser) Fill(id, text string) {
	b.t.Helper()
	b.ClickOn(fmt.Sprintf("[id=%q]", id))
	b.Keys("a", kb.ModifierCtrl)
	b.Keys(kb.Delete + text)
}

// Choose picks an option of a select by typing the start of its label. A test can't reach the system's own list.
func (b *Browser) Choose(selector, label string) {
	b.t.Helper()
	b.At(selector)
	b.Do(chromedp.Focus(chromedp.CSS(selector)))
	b.Keys(label)
	b.Wait("document.querySelector(%q).selectedOptions[0].text.startsWith(%q)", selector, label)
}

// Focused waits until the focus is on the element that a selector finds.
func (b *Browser) Focused(selector string) {
	b.t.Helper()
	b.Wait("document.activeElement.matches(%q)", selector)
}

// TabTo presses Tab until the focus is on something whose label starts with the given one.
func (b *Browser) TabTo(label string, held ...kb.Modifier) {
	b.t.Helper()
	b.Wait("true")
	for range 120 {
		b.Keys(kb.Tab, held...)
		if b.Eval(fmt.Sprintf(`document.activeElement !== document.body && %s(document.activeElement).some(text => text.startsWith(%q))`, labelOf, label)) == "true" {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %q; the page says:\n%s", label, b.Eval("document.body.innerText"))
}
