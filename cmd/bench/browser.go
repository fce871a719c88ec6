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

const canvasSteps = 200

// inBrowser gives a measure a signed-in Chromium.
func inBrowser(take func(ctx context.Context, s *server, p *peer) (float64, string, error)) take {
	return func(s *server, p *peer) (float64, string, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1440, 900), chromedp.Flag("disable-component-update", true))
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox)
		}
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		ctx, stop := chromedp.NewExecAllocator(ctx, options...)
		defer stop()
		ctx, closeTab := chromedp.NewContext(ctx)
		defer closeTab()
		err := errors.Join(s.signIn(), chromedp.Do(ctx, chromedp.Navigate("http://"+s.addr+"/sign-in"),
			chromedp.SendKeys(chromedp.CSS("[name=email]"), email), chromedp.SendKeys(chromedp.CSS("[name=password]"), password+"\n"), chromedp.WaitReady(chromedp.CSS(".sidebar"))))
		if err != nil {
			return 0, "", err
		}
		return take(ctx, s, p)
	}
}

func await[T any](ctx context.Context, promise string) (T, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[T](promise, chromedp.EvalAwaitPromise))
}

// openCanvas returns the milliseconds from asking for the editor until a frame has shown its graph: ten branches of twenty steps.
func openCanvas(ctx context.Context, s *server, p *peer) (float64, error) {
	steps := make([]object, canvasSteps)
	for i := range steps {
		steps[i] = p.step("/ok")
		if steps[i]["id"] = fmt.Sprint("s", i); i+10 < canvasSteps {
			steps[i]["next"], steps[i]["onError"] = fmt.Sprint("s", i+10), fmt.Sprint("s", i/10*10+10+(i+1)%10)
		}
	}
	if err := errors.Join(s.call("POST", "/apply?name=canvas", object{"steps": steps}, nil), chromedp.Do(ctx, chromedp.Navigate("http://"+s.addr+"/workflows/canvas/edit"))); err != nil {
		return 0, err
	}
	return await[float64](ctx, `new Promise(function look(shown) {
		requestAnimationFrame(() => document.querySelector("#node-s199").checkVisibility({visibilityProperty: true}) ? setTimeout(() => shown(performance.now())) : look(shown))
	})`)
}

func canvasOpens(ctx context.Context, s *server, p *peer) (float64, string, error) {
	times := make([]float64, 5)
	for i := range times {
		var err error
		if times[i], err = openCanvas(ctx, s, p); err != nil {
			return 0, "", err
		}
	}
	return slices.Max(times), fmt.Sprintf("slowest of %d; fastest %.0f ms", len(times), slices.Min(times)), nil
}

// droppedFrames moves a node once a frame for three seconds, and counts the frames that the browser skips.
func droppedFrames(ctx context.Context, s *server, p *peer) (float64, string, error) {
	const frame, moves = time.Second / 60, 180
	_, err := openCanvas(ctx, s, p)
	at, atErr := await[[2]float64](ctx, `new Promise(r => setTimeout(r, 1000)).then(() => {
		window.frames = [];
		requestAnimationFrame(function note(time) { frames.push(time); requestAnimationFrame(note) });
		const box = document.querySelector("#node-s14").getBoundingClientRect();
		return [box.x + 40, box.y + 20];
	})`)
	mouse := func(kind input.DispatchMouseEventType, by float64) {
		err = errors.Join(err, chromedp.Do(ctx, chromedp.MouseEvent(kind, at[0]+2*by, at[1]+by, chromedp.ButtonLeft, chromedp.ClickCount(1))))
	}
	mouse(input.DispatchMouseEventTypeMousePressed, 0)
	tick := time.Tick(frame)
	for i := range moves {
		<-tick
		mouse(input.DispatchMouseEventTypeMouseMoved, float64(i))
	}
	counts, countErr := await[[2]float64](ctx, `document.querySelector("#node-s14.dragged").id &&
		[frames.length, frames.slice(1).reduce((skipped, time, i) => skipped + Math.max(Math.round((time - frames[i]) * 0.06) - 1, 0), 0)]`)
	mouse(input.DispatchMouseEventTypeMouseReleased, moves)
	settled, settleErr := await[float64](ctx, `(began => new Promise(r => document.addEventListener("morphed", () => r(performance.now() - began))))(performance.now())`)
	return counts[1], fmt.Sprintf("of %.0f; stored and redrawn %.0f ms after letting go", counts[0]+counts[1], settled), errors.Join(err, atErr, countErr, settleErr)
}

// liveDelay runs from a step's reply leaving its peer until the open page shows the step as completed.
func liveDelay(ctx context.Context, s *server, p *peer) (float64, string, error) {
	const changes = 20
	steps := []object{{"type": "delay", "delay": object{"seconds": 2}}}
	for i := range changes {
		steps = append(steps, p.step(fmt.Sprintf("/mark/{{ run.id }}/%d", i)), object{"type": "delay", "delay": object{"seconds": 0.3}})
	}
	err := s.apply("watched", nil, steps...)
	r, beginErr := s.begin("watched", nil)
	if err = errors.Join(err, beginErr, chromedp.Do(ctx, chromedp.Navigate("http://"+s.addr+"/runs/"+r.ID))); err != nil {
		return 0, "", err
	}
	shown, err := await[map[string]int64](ctx, `new Promise(ended => {
		const shown = {};
		document.addEventListener("morphed", () => requestAnimationFrame(() => {
			for (const node of document.querySelectorAll("graph-node[data-tone=completed]")) shown[node.step] ??= Date.now();
			if (document.querySelector("#run-status [data-tone=completed]")) ended(shown);
		}));
	})`)
	delays := make([]float64, changes)
	for i := range delays {
		delays[i] = time.UnixMilli(shown[fmt.Sprint("s", 2*i+1)]).Sub(p.arrival(fmt.Sprintf("/mark/%s/%d", r.ID, i))).Seconds() * 1000
	}
	if slices.Sort(delays); err == nil && delays[0] < 0 {
		err = errors.New("a step was never shown as completed")
	}
	return delays[changes-1], fmt.Sprintf("slowest of %d; median %.0f ms", changes, delays[changes/2]), err
}
