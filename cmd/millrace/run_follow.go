package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/app/service/live"
)

const (
	// redrawPause makes a burst of changes one reading.
	redrawPause = 20 * time.Millisecond
	// maxOpenApprovals is how many of a run's open approvals are read.
	maxOpenApprovals = 10_000
)

// follower shows a local run's progress on standard error, and asks its approvals there.
type follower struct {
	local  *app.App
	caller access.Caller
	id     uuid.UUID
	// shown has the line that was last printed for each visit.
	shown map[int]string
	// question is the approval on the screen, if there is one.
	question *question
	// typed delivers the lines of standard input, from the first question on.
	typed chan string
}

// follow returns the run once it has ended. An interrupt cancels it.
func follow(ctx context.Context, local *app.App, caller access.Caller, id uuid.UUID) (*history.Run, error) {
	changed, stop := local.Hub.Watch(live.RunChanged(id))
	defer stop()
	f := &follower{local: local, caller: caller, id: id, shown: map[int]string{}}
	interrupted := ctx.Done()
	ctx = context.WithoutCancel(ctx) // After an interrupt, the run is still followed to its end.
	for {
		ended, err := f.refresh(ctx)
		if err != nil {
			return nil, err
		}
		if ended {
			return local.History.Run(ctx, caller.Tenant, id, history.WithData)
		}
		select {
		case <-changed:
			time.Sleep(redrawPause)
		case <-interrupted:
			interrupted = nil
			err = f.cancel(ctx)
		case line, open := <-f.answers():
			err = f.answer(ctx, line, !open)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (f *follower) cancel(ctx context.Context) error {
	return f.local.Engine.Cancel(ctx, f.caller, f.id, true)
}

// refresh prints what has changed, and asks the oldest open approval.
func (f *follower) refresh(ctx context.Context) (ended bool, err error) {
	// Approvals are read first, so that the step that asks is shown before its question.
	open, err := f.local.History.Approvals(ctx, f.caller.Tenant, &f.id, paging.Request{Limit: maxOpenApprovals})
	if err != nil {
		return false, err
	}
	r, err := f.local.History.Run(ctx, f.caller.Tenant, f.id, history.Detail{})
	if err != nil {
		return false, err
	}
	if f.question != nil {
		if slices.ContainsFunc(open.Items, func(a history.Approval) bool { return a.ID == f.question.approval.ID }) {
			return false, nil // Other branches go on, but their lines must not break into the question.
		}
		f.question = nil
		fmt.Fprintln(os.Stderr, "(closed)")
	}
	for _, v := range r.Visits {
		line := progressLine(r.Definition.Step(v.Step), v)
		if line != f.shown[v.Number] {
			f.shown[v.Number] = line
			fmt.Fprintln(os.Stderr, printable(line))
		}
	}
	if len(open.Items) > 0 {
		f.question = askQuestion(open.Items[len(open.Items)-1])
	}
	return r.Status.Ended(), nil
}

// answers returns nil, which is never ready, while nothing is being asked.
func (f *follower) answers() <-chan string {
	if f.question == nil {
		return nil
	}
	if f.typed == nil {
		f.typed = make(chan string)
		go readLines(f.typed)
	}
	return f.typed
}

func readLines(to chan<- string) {
	defer close(to)
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		to <- strings.TrimSpace(lines.Text())
	}
}

// answer takes a typed line, or the end of the input. That cancels the run, unless a yes or no has been given.
func (f *follower) answer(ctx context.Context, line string, inputEnded bool) error {
	q := f.question
	if inputEnded && !q.decided {
		return f.cancel(ctx)
	}
	if !inputEnded && !q.take(line) {
		return nil
	}
	f.question = nil
	fmt.Fprintln(os.Stderr)
	if err := q.paths.upload(ctx, f.local.Files.Of(f.caller.Tenant.ID), q.decision.Values); err != nil {
		return err
	}
	_, err := f.local.Engine.Decide(ctx, f.caller, q.approval.ID, q.decision)
	if problem.Is(err, problem.Conflict) { // It has timed out meanwhile, and the progress will say so.
		return nil
	}
	return err
}

var statusMarks = map[run.Status]string{
	run.Running:   "▸",
	run.Waiting:   "…",
	run.Completed: "✓",
	run.Failed:    "✗",
	run.Cancelled: "–",
	run.Skipped:   "–",
}

// progressLine is printed whenever it changes. For a step that repeats, that is at each tenth of its items.
func progressLine(step *workflow.Step, v history.Visit) string {
	if step.Repeats() && v.FinishedAt == nil { // Its items run and wait by turns, which would print a line each time.
		v.Status = run.Running
	}
	line := fmt.Sprintf("%s %s: %s", statusMarks[v.Status], step.Name, strings.Join(progressDetails(step, v), ", "))
	if v.Error != "" && v.Status != run.Running {
		line += "\n    " + strings.ReplaceAll(v.Error, "\n", "\n    ")
	}
	return line
}

func progressDetails(step *workflow.Step, v history.Visit) []string {
	var details []string
	switch {
	case v.Status == run.Skipped:
		details = append(details, "skipped, because "+v.Reason)
	case v.FinishedAt != nil:
		details = append(details, string(v.Status)+" in "+took(v.StartedAt, v.FinishedAt))
		if branch := step.Type.BranchLabel(v.Branch); branch != "" {
			details = append(details, branch)
		}
		if v.FailedItems > 0 {
			details = append(details, fmt.Sprintf("%d of %d items failed", v.FailedItems, v.Items))
		}
	case step.Repeats():
		details = append(details, "running")
		if v.Items > 0 {
			tenths := v.ItemsEnded * 10 / v.Items
			details = append(details, fmt.Sprintf("%d%% of %d items", tenths*10, v.Items))
		}
	default:
		details = append(details, cmp.Or(v.Reason, string(v.Status)))
	}
	if v.Attempts > 1 && !step.Repeats() {
		details = append(details, fmt.Sprintf("attempt %d", v.Attempts))
	}
	return details
}
