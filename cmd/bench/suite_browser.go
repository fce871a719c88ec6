package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

const (
	canvasSteps    = 200
	canvasBranches = 10
)

// inBrowser calls measure with the context of a tab in Chromium, where the admin is signed in.
func inBrowser(measure func(tab context.Context, s *server, p *peer) (result, error)) measureFunc {
	return func(s *server, p *peer) (result, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.WindowSize(1440, 900),
			chromedp.Flag("disable-component-update", true),
		)
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox)
		}
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		browser, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
		defer closeBrowser()
		tab, closeTab := chromedp.NewContext(browser)
		defer closeTab()

		if err := s.setUpAdmin(); err != nil {
			return result{}, err
		}
		err := chromedp.Do(tab,
			chromedp.Navigate(s.url("/sign-in")),
			chromedp.SendKeys(chromedp.CSS("[name=email]"), adminEmail),
			chromedp.SendKeys(chromedp.CSS("[name=password]"), adminPassword+"\n"),
			chromedp.WaitReady(chromedp.CSS(".sidebar")),
		)
		if err != nil {
			return result{}, fmt.Errorf("sign in: %w", err)
		}
		return measure(tab, s, p)
	}
}

// evaluate returns the value of a script in the page. If that is a promise, it waits for it.
func evaluate[T any](tab context.Context, script string) (T, error) {
	return chromedp.Run(tab, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// openCanvas saves a workflow of ten branches of twenty steps, and opens it in the editor. It returns the
// milliseconds from asking for the page until a frame has shown the graph.
func openCanvas(tab context.Context, s *server, p *peer) (float64, error) {
	steps := make([]object, canvasSteps)
	for i := range steps {
		steps[i] = p.step("/ok")
		steps[i]["id"] = stepID(i)
		// A step leads down its own branch, and on an error to the branch beside it.
		if nextRow := (i/canvasBranches + 1) * canvasBranches; nextRow < canvasSteps {
			steps[i]["next"] = stepID(nextRow + i%canvasBranches)
			steps[i]["onError"] = stepID(nextRow + (i+1)%canvasBranches)
		}
	}
	if err := s.applyWorkflow("canvas", object{"steps": steps}); err != nil {
		return 0, err
	}
	if err := chromedp.Do(tab, chromedp.Navigate(s.url("/workflows/canvas/edit"))); err != nil {
		return 0, fmt.Errorf("open the editor: %w", err)
	}
	return evaluate[float64](tab, `new Promise(function check(resolve) {
		requestAnimationFrame(() => {
			const shown = document.querySelector("#node-s199").checkVisibility({visibilityProperty: true});
			if (shown) setTimeout(() => resolve(performance.now()));
			else check(resolve);
		});
	})`)
}

func canvasOpenTime(tab context.Context, s *server, p *peer) (result, error) {
	times := make([]float64, 5)
	for i := range times {
		took, err := openCanvas(tab, s, p)
		if err != nil {
			return result{}, err
		}
		times[i] = took
	}
	return result{
		figure: slices.Max(times),
		remark: fmt.Sprintf("slowest of %d; fastest %.0f ms", len(times), slices.Min(times)),
	}, nil
}

// recordFramesScript lets the page settle for a second, and starts to record the time of each frame.
// It returns a point on the node to drag.
const recordFramesScript = `new Promise((resolve) => setTimeout(resolve, 1000)).then(() => {
	window.frameTimes = [];
	requestAnimationFrame(function record(time) {
		frameTimes.push(time);
		requestAnimationFrame(record);
	});
	const box = document.querySelector("#node-s14").getBoundingClientRect();
	return {x: box.x + 40, y: box.y + 20};
})`

// countFramesScript counts the frames that were drawn, and those that were dropped at 60 frames a second.
const countFramesScript = `(() => {
	if (!document.querySelector("#node-s14.dragged")) throw new Error("the node is not being dragged");
	const framesPerMillisecond = 0.06;
	let dropped = 0;
	for (let i = 1; i < frameTimes.length; i++) {
		const elapsedFrames = Math.round((frameTimes[i] - frameTimes[i - 1]) * framesPerMillisecond);
		dropped += Math.max(elapsedFrames - 1, 0);
	}
	return {drawn: frameTimes.length, dropped};
})()`

// timeRedrawScript returns the milliseconds until the page is next updated from the server.
const timeRedrawScript = `new Promise((resolve) => {
	const began = performance.now();
	document.addEventListener("morphed", () => resolve(performance.now() - began));
})`

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type frameCounts struct {
	Drawn   float64 `json:"drawn"`
	Dropped float64 `json:"dropped"`
}

// droppedFrames moves a node once a frame for three seconds, and counts the frames that the browser skips.
func droppedFrames(tab context.Context, s *server, p *peer) (result, error) {
	const (
		frameTime = time.Second / 60
		moves     = 180
	)
	if _, err := openCanvas(tab, s, p); err != nil {
		return result{}, err
	}
	start, err := evaluate[point](tab, recordFramesScript)
	if err != nil {
		return result{}, fmt.Errorf("record frames: %w", err)
	}
	mouse := func(event input.DispatchMouseEventType, move int) error {
		x := start.X + 2*float64(move)
		y := start.Y + float64(move)
		return chromedp.Do(tab, chromedp.MouseEvent(event, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}

	if err := mouse(input.DispatchMouseEventTypeMousePressed, 0); err != nil {
		return result{}, fmt.Errorf("press the mouse button: %w", err)
	}
	nextFrame := time.Tick(frameTime)
	for move := range moves {
		<-nextFrame
		if err := mouse(input.DispatchMouseEventTypeMouseMoved, move); err != nil {
			return result{}, fmt.Errorf("move the mouse: %w", err)
		}
	}
	frames, err := evaluate[frameCounts](tab, countFramesScript)
	if err != nil {
		return result{}, fmt.Errorf("count frames: %w", err)
	}
	if err := mouse(input.DispatchMouseEventTypeMouseReleased, moves); err != nil {
		return result{}, fmt.Errorf("release the mouse button: %w", err)
	}
	redrawTime, err := evaluate[float64](tab, timeRedrawScript)
	if err != nil {
		return result{}, fmt.Errorf("wait for the redraw: %w", err)
	}
	return result{
		figure: frames.Dropped,
		remark: fmt.Sprintf("of %.0f; stored and redrawn %.0f ms after letting go", frames.Drawn+frames.Dropped, redrawTime),
	}, nil
}

// watchRunScript waits for the run to complete. It returns when each step was first shown as completed,
// in Unix milliseconds.
const watchRunScript = `new Promise((resolve) => {
	const shownAt = {};
	document.addEventListener("morphed", () => requestAnimationFrame(() => {
		for (const node of document.querySelectorAll("graph-node[data-tone=completed]")) shownAt[node.step] ??= Date.now();
		if (document.querySelector("#run-status [data-tone=completed]")) resolve(shownAt);
	}));
})`

// liveUpdateDelay times a step from the peer's reply until an open run page shows the step as completed.
func liveUpdateDelay(tab context.Context, s *server, p *peer) (result, error) {
	const requests = 20
	steps := []object{delayStep(2)} // This gives the page time to open.
	for i := range requests {
		steps = append(steps, p.step(fmt.Sprintf("/mark/{{ run.id }}/%d", i)), delayStep(0.3))
	}
	if err := s.applySequence("watched", nil, steps...); err != nil {
		return result{}, err
	}
	r, err := s.startRun("watched", nil)
	if err != nil {
		return result{}, err
	}
	if err := chromedp.Do(tab, chromedp.Navigate(s.url("/runs/"+r.ID))); err != nil {
		return result{}, fmt.Errorf("open the run's page: %w", err)
	}
	shownAt, err := evaluate[map[string]int64](tab, watchRunScript)
	if err != nil {
		return result{}, fmt.Errorf("watch the run: %w", err)
	}

	delays := make([]float64, requests)
	for i := range delays {
		replied := p.arrival(fmt.Sprintf("/mark/%s/%d", r.ID, i))
		shown := time.UnixMilli(shownAt[stepID(2*i+1)])
		delays[i] = milliseconds(shown.Sub(replied))
	}
	if slices.Min(delays) < 0 {
		return result{}, errors.New("a step was never shown as completed")
	}
	return result{
		figure: slices.Max(delays),
		remark: fmt.Sprintf("slowest of %d; median %.0f ms", requests, median(delays)),
	}, nil
}
