package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/db"
)

// MaxNote bounds an approver's note, in bytes.
const MaxNote = 64 << 10

var (
	errNoApproval     = problem.New(problem.NotFound, "There is no such approval. Check the id.")
	errApprovalClosed = problem.New(problem.Conflict,
		"This approval is no longer open: it was decided, timed out, or its run was cancelled. The run shows which.")
)

// Approval is a question for a person.
type Approval struct {
	ID, RunID               uuid.UUID
	Step, Message           string
	OpenedAt, ExpiresAt     time.Time
	Workflow, WorkflowTitle string
	// Test is set in a test of a draft. If Consent is too, Message is what a step is about to send.
	Test, Consent bool
	// Call is set if it is about a tool call. Message is then a line, and the arguments under it.
	Call bool
	run.Terms
	// Author is set if only the person who is testing a draft is asked.
	Author string
	// Closed is nil while it is open. Answer is nil unless somebody has decided.
	Closed *time.Time
	Answer *run.Answer

	visit, try int
	key        string
}

// TimedOut reports whether it was closed because nobody decided in time.
func (a Approval) TimedOut() bool {
	return a.Closed != nil && a.Answer == nil && !a.Closed.Before(a.ExpiresAt)
}

// Inputs declares the values that the approver may change.
func (a Approval) Inputs() workflow.Inputs { return step.Fields(a.Fields) }

// Refuses says why a caller may not decide; nil if they may.
func (a Approval) Refuses(caller access.Caller) error {
	return audience{Approvers: a.Approvers, Barred: a.Barred, Author: a.Author}.refuses(caller)
}

// audience is who may decide an approval. It is stored apart from the terms, so that approvals can be grouped by it.
type audience struct {
	Approvers []string `json:"approvers,omitempty"`
	Barred    []string `json:"barred,omitempty"`
	Author    string   `json:"author,omitempty"`
}

// audienceOf leaves the questions of a test to its author. A step that names its approvers still asks those: where
// changes need review, a test would otherwise be a way past them.
func audienceOf(l Lineage, terms run.Terms) audience {
	who := audience{Approvers: terms.Approvers, Barred: terms.Barred}
	if l.Test != nil && terms.Approvers == nil && len(l.Starters) > 0 {
		who.Author = l.Starters[0]
	}
	return who
}

func (a audience) refuses(caller access.Caller) error {
	if a.Author != "" && a.Author != caller.Person() {
		return problem.New(problem.Forbidden, "This is a test of a draft, so only its author, %s, may decide.", a.Author)
	}
	if a.Approvers != nil && !caller.IsAmong(a.Approvers) {
		return problem.New(problem.Forbidden, "Only these may decide this: %s. Ask one of them.", strings.Join(a.Approvers, ", "))
	}
	if slices.Contains(a.Barred, caller.Person()) {
		return problem.New(problem.Forbidden, "You started this run, so someone else has to decide. Ask a colleague.")
	}
	return caller.Require(access.Trigger)
}

// Decide answers an approval. The first decision wins. The run's id is returned whenever the approval exists.
func (e *Engine) Decide(ctx context.Context, caller access.Caller, id uuid.UUID, approved bool, note string, values *value.Object) (runID uuid.UUID, err error) {
	a, err := e.Approval(ctx, caller.Tenant, id)
	if err != nil {
		return uuid.Nil, err
	}
	if err := a.Refuses(caller); err != nil {
		return a.RunID, err
	}
	if a.Closed != nil {
		return a.RunID, errApprovalClosed
	}
	if len(note) > MaxNote {
		return a.RunID, problem.New(problem.Invalid, "The note is longer than the limit of %d KiB. Shorten it; the approval is still open.", MaxNote>>10)
	}
	answer := run.Answer{Approved: approved, Note: note, Actor: caller.Name}
	answer.Values, err = step.Values(a.Fields, values, approved)
	if err != nil {
		return a.RunID, err
	}
	action := "approval.refuse"
	if approved {
		action = "approval.approve"
	}
	// The note is left out, since nothing keeps a person from pasting a secret there. The run has it.
	entry := audit.Did(caller, action, a.Workflow, "Step %s of run %s", a.Step, a.RunID)
	decided := run.Decided{Ref: run.Ref{Visit: a.visit, Try: a.try}, Key: a.key, Answer: answer}
	applied, err := e.commit(ctx, request{runID: a.RunID, event: decided, bytes: len(note) + len(answer.Values), entry: &entry})
	if err == nil && !applied {
		err = errApprovalClosed
	}
	return a.RunID, err
}

// answers reads what was said to the questions that the job's work paused for.
func (j *job) answers(ctx context.Context) (map[string]run.Answer, error) {
	if !j.task.Paused {
		return nil, nil
	}
	rows, err := j.reads.ListAnswers(ctx, db.ListAnswersParams{TenantID: j.row.TenantID, RunID: j.RunID, Visit: j.Visit, Item: j.task.Item, Round: j.task.Round})
	answers := map[string]run.Answer{}
	for _, row := range rows {
		var answer run.Answer
		err = cmp.Or(err, decode(row.Answer, &answer))
		answers[row.Key] = answer
	}
	return answers, err
}
