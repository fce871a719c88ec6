package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/engine"
	"millrace/app/service/history"
)

// Approval is a question that waits for a person.
type Approval struct {
	ID        string          `json:"id" format:"uuid"`
	Run       string          `json:"run" format:"uuid"`
	Workflow  string          `json:"workflow"`
	Step      string          `json:"step"`
	Message   string          `json:"message"`
	Approvers []string        `json:"approvers,omitempty" doc:"The people and roles that may decide, if not every operator may."`
	Fields    json.RawMessage `json:"fields,omitempty" doc:"The values that the approver may change, declared like inputs."`
	OpenedAt  time.Time       `json:"openedAt"`
	ExpiresAt time.Time       `json:"expiresAt"`
}

// Decision is the answer to an approval.
type Decision struct {
	Approved bool            `json:"approved"`
	Note     string          `json:"note,omitempty"`
	Values   json.RawMessage `json:"values,omitempty" doc:"An object of the fields to change. The others keep their defaults."`
}

type approvalListInput struct {
	Run string `query:"run" doc:"Only the approvals of this run."`
	Paging
}

type decisionInput struct {
	IDPath
	Body Decision
}

func (s *server) approvalRoutes() {
	handle(s, route{
		id:         "list-approvals",
		method:     http.MethodGet,
		path:       "/approvals",
		permission: access.Read,
		summary:    "List open approvals",
	}, s.listApprovals)
	handle(s, route{
		id:         "decide-approval",
		method:     http.MethodPost,
		path:       "/approvals/{id}",
		permission: access.Trigger,
		summary:    "Approve or refuse. The first decision wins; a later one gets 409",
	}, s.decideApproval)
}

func (s *server) listApprovals(ctx context.Context, caller access.Caller, in *approvalListInput) (List[Approval], error) {
	var runID *uuid.UUID
	if in.Run != "" {
		runID = new(parseID(in.Run))
	}
	page, err := s.History.ApprovalsFor(ctx, caller, runID, in.page())
	if err != nil {
		return List[Approval]{}, err
	}
	return newList(page, newApproval), nil
}

func newApproval(a history.Approval) Approval {
	return Approval{
		ID:        a.ID.String(),
		Run:       a.RunID.String(),
		Workflow:  a.Workflow,
		Step:      a.Step,
		Message:   a.Message,
		Approvers: a.Approvers,
		Fields:    json.RawMessage(a.Fields),
		OpenedAt:  a.OpenedAt,
		ExpiresAt: a.ExpiresAt,
	}
}

func (s *server) decideApproval(ctx context.Context, caller access.Caller, in *decisionInput) (Run, error) {
	values, err := parseObject("values", in.Body.Values)
	if err != nil {
		return Run{}, err
	}
	decision := engine.Decision{Approved: in.Body.Approved, Note: in.Body.Note, Values: values}
	runID, err := s.Engine.Decide(ctx, caller, in.id(), decision)
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, runID)
}
