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

	"millrace/app/service/engine"

	"github.com/google/uuid"

	"millrace/app"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/app/service/live"
)

// follower shows a local run's progress on standard error, and asks its approvals.
type follower struct {
	*app.App
	caller access.Caller
	id     uuid.UUID
	shown  map[int]string

	// asking is the approval on the screen. Its answer is a line for yes or no, one for each field that is left to ask, and a note.
	asking   *history.Approval
	approved *bool
	fields   workflow.Inputs
	values   *value.Object
	typed    chan string
}

// follow returns the run once it has ended. An interrupt cancels it.
func follow(ctx context.Context, local *app.App, caller access.Caller, id uuid.UUID) (*history.Run, error) {
	changed, stop := local.Hub.Watch(live.RunChanged(id))
	defer stop()
	f := &follower{App: local, caller: caller, id: id, shown: map[int]string{}}
	interrupted := ctx.Done()
	for ctx = context.WithoutCancel(ctx); ; {
		ended, err := f.refresh(ctx)
		if ended || err != nil {
			return f.result(ctx, err)
		}
		select {
		case <-changed:
			time.Sleep(20 * time.Millisecond) // A burst of changes becomes one reading.
		case <-interrupted:
			interrupted, err = nil, f.Engine.Cancel(ctx, caller, id, true)
		case line, open := <-f.answers():
			err = f.hear(ctx, line, open)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (f *follower) result(ctx context.Context, err error) (*history.Run, error) {
	if err != nil {
		return nil, err
	}
	return f.History.Run(ctx, f.caller.Tenant, f.id, history.WithData)
}

func (f *follower) refresh(ctx context.Context) (ended bool, err error) {
	// Approvals are read first, so that the step that asks is shown before its question.
	open, err := f.History.Approvals(ctx, f.caller.Tenant, &f.id, paging.Request{Limit: 10_000})
	if err != nil {
		return false, err
	}
	r, err := f.History.Run(ctx, f.caller.Tenant, f.id, history.Detail{})
	if err != nil {
		return false, err
	}
	if f.asking != nil {
		if slices.ContainsFunc(open.Items, func(a history.Approval) bool { return a.ID == f.asking.ID }) {
			return false, nil // Other branches go on, but their lines must not break into the question.
		}
		f.asking = nil
		fmt.Fprintln(os.Stderr, "(closed)")
	}
	for _, v := range r.Visits {
		if line := progressLine(r.Definition.Step(v.Step), v); line != f.shown[v.Number] {
			f.shown[v.Number] = line
			fmt.Fprintln(os.Stderr, harmless(line))
		}
	}
	if len(open.Items) > 0 {
		f.asking, f.approved, f.values = &open.Items[len(open.Items)-1], nil, value.NewObject()
		fmt.Fprintf(os.Stderr, "\n%s\n", harmless(f.asking.Message))
		for _, in := range f.asking.Inputs() {
			fmt.Fprintln(os.Stderr, harmless("  "+in.Label+": "+value.Text(in.Default)))
		}
		fmt.Fprint(os.Stderr, "Approve? [y/n] ")
	}
	return r.Status.Ended(), nil
}

var marks = map[run.Status]string{run.Running: "▸", run.Waiting: "…", run.Completed: "✓", run.Failed: "✗", run.Cancelled: "–", run.Skipped: "–"}

// progressLine is printed whenever it changes. For a step that repeats, that is at each tenth of its items.
func progressLine(step *workflow.Step, v history.Visit) string {
	var details []string
	switch {
	case v.Status == run.Skipped:
		details = []string{"skipped, because " + v.Reason}
	case v.FinishedAt != nil:
		details = []string{string(v.Status) + " in " + took(v.StartedAt, v.FinishedAt), step.Type.BranchLabel(v.Branch)}
		if v.FailedItems > 0 {
			details = append(details, fmt.Sprintf("%d of %d items failed", v.FailedItems, v.Items))
		}
	case step.Repeats():
		v.Status, v.Error, details = run.Running, "", []string{"running"}
		if v.Items > 0 {
			details = append(details, fmt.Sprintf("%d%% of %d items", v.ItemsEnded*10/v.Items*10, v.Items))
		}
	default:
		details = []string{cmp.Or(v.Reason, string(v.Status))}
	}
	if v.Attempts > 1 && !step.Repeats() {
		details = append(details, fmt.Sprintf("attempt %d", v.Attempts))
	}
	line := fmt.Sprintf("%s %s: %s", marks[v.Status], step.Name, strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), ", "))
	if v.Error != "" && v.Status != run.Running {
		line += "\n    " + strings.ReplaceAll(v.Error, "\n", "\n    ")
	}
	return line
}

// answers is nil, and so never ready, while nothing is being asked.
func (f *follower) answers() <-chan string {
	if f.asking == nil {
		return nil
	}
	if f.typed == nil {
		f.typed = make(chan string)
		go func() {
			defer close(f.typed)
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				f.typed <- strings.TrimSpace(lines.Text())
			}
		}()
	}
	return f.typed
}

func (f *follower) hear(ctx context.Context, line string, open bool) error {
	switch word := strings.ToLower(line); {
	case f.approved != nil && len(f.fields) > 0 && open:
		f.hearField(line)
	case f.approved != nil:
		id := f.asking.ID
		f.asking = nil
		fmt.Fprintln(os.Stderr)
		if _, err := f.Engine.Decide(ctx, f.caller, id, engine.Decision{Approved: *f.approved, Note: line, Values: f.values}); !problem.Is(err, problem.Conflict) {
			return err
		}
	case !open:
		return f.Engine.Cancel(ctx, f.caller, f.id, true)
	case word == "y" || word == "yes" || word == "n" || word == "no":
		if f.approved, f.fields = new(word[0] == 'y'), nil; *f.approved {
			f.fields = f.asking.Inputs()
		}
		f.prompt()
	default:
		fmt.Fprint(os.Stderr, "Type y or n: ")
	}
	return nil
}

func (f *follower) hearField(line string) {
	in := f.fields[0]
	switch _, err := in.Convert(line); {
	case line == "" && in.Required && in.Default == nil:
		fmt.Fprintln(os.Stderr, "This is required.")
	case line == "":
		f.fields = f.fields[1:]
	case err != nil:
		fmt.Fprintln(os.Stderr, harmless("This "+err.Error()))
	default:
		f.values.Set(in.Name, line)
		f.fields = f.fields[1:]
	}
	f.prompt()
}

func (f *follower) prompt() {
	if len(f.fields) > 0 {
		fmt.Fprint(os.Stderr, harmless(f.fields[0].Label+" (Enter keeps it): "))
	} else {
		fmt.Fprint(os.Stderr, "Note (optional): ")
	}
}
