package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"

	"millrace/app"
	"millrace/app/access"
	"millrace/app/engine"
	"millrace/app/live"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/run"
)

// follower shows a local run's progress on standard error, and asks its approvals.
type follower struct {
	*app.App
	caller access.Caller
	id     uuid.UUID
	shown  map[int]string

	// asking is the approval on the screen. Its answer takes two lines: yes or no, then a note.
	asking   *engine.Approval
	approved *bool
	typed    chan string
}

// follow returns the run once it has ended. An interrupt cancels it.
func follow(ctx context.Context, local *app.App, caller access.Caller, id uuid.UUID) (*engine.Run, error) {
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

func (f *follower) result(ctx context.Context, err error) (*engine.Run, error) {
	if err != nil {
		return nil, err
	}
	return f.Engine.Run(ctx, f.caller.Tenant, f.id, engine.WithData)
}

func (f *follower) refresh(ctx context.Context) (ended bool, err error) {
	// Approvals are read first, so that the step that asks is shown before its question.
	open, err := f.Engine.Approvals(ctx, f.caller.Tenant, &f.id, paging.Request{})
	if err != nil {
		return false, err
	}
	r, err := f.Engine.Run(ctx, f.caller.Tenant, f.id, engine.Detail{})
	if err != nil {
		return false, err
	}
	if f.asking != nil && (len(open.Items) == 0 || open.Items[len(open.Items)-1].ID != f.asking.ID) {
		f.asking = nil
		fmt.Fprintln(os.Stderr, "(closed)")
	}
	for _, v := range r.Visits {
		if line := progressLine(r, v); line != f.shown[v.Number] {
			f.shown[v.Number] = line
			fmt.Fprintln(os.Stderr, harmless(line))
		}
	}
	if f.asking == nil && len(open.Items) > 0 {
		f.asking, f.approved = &open.Items[len(open.Items)-1], nil
		fmt.Fprintf(os.Stderr, "\n%s\nApprove? [y/n] ", harmless(f.asking.Message))
	}
	return r.Status.Ended(), nil
}

func progressLine(r *engine.Run, v engine.Visit) string {
	mark := map[run.Status]string{run.Running: "▸", run.Waiting: "…", run.Completed: "✓", run.Failed: "✗", run.Cancelled: "–"}[v.Status]
	details := []string{string(v.Status)}
	if v.FinishedAt != nil {
		details[0] += " in " + took(v.StartedAt, v.FinishedAt)
	}
	if v.Branch != "" {
		details = append(details, r.Definition.Step(v.Step).Type.BranchLabel(v.Branch))
	}
	if v.Attempts > 1 {
		details = append(details, fmt.Sprintf("attempt %d", v.Attempts))
	}
	line := fmt.Sprintf("%s %s: %s", mark, r.Definition.Step(v.Step).Name, strings.Join(details, ", "))
	if v.Status == run.Waiting {
		line = fmt.Sprintf("%s %s: %s", mark, r.Definition.Step(v.Step).Name, v.Reason)
	}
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
	case f.approved != nil:
		id := f.asking.ID
		f.asking = nil
		fmt.Fprintln(os.Stderr)
		if _, err := f.Engine.Decide(ctx, f.caller, id, *f.approved, line); !problem.Is(err, problem.Conflict) {
			return err
		}
	case !open:
		return f.Engine.Cancel(ctx, f.caller, f.id, true)
	case word == "y" || word == "yes" || word == "n" || word == "no":
		f.approved = new(word[0] == 'y')
		fmt.Fprint(os.Stderr, "Note (optional): ")
	default:
		fmt.Fprint(os.Stderr, "Type y or n: ")
	}
	return nil
}
