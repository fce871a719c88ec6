package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/service/history"
)

// Tally counts the runs that started in a period and have ended.
type Tally struct {
	From      time.Time `json:"from"`
	Until     time.Time `json:"until"`
	Completed int       `json:"completed"`
	Failed    int       `json:"failed"`
	Cancelled int       `json:"cancelled"`
	Usage     Usage     `json:"usage,omitzero" required:"false" doc:"Given for one workflow."`
}

type outcomesInput struct {
	Workflow string `query:"workflow" doc:"A workflow's name or id."`
	Periods  int    `query:"periods" default:"24" minimum:"1" maximum:"400"`
	Hours    int    `query:"hours" default:"1" minimum:"1" maximum:"744" doc:"The length of each period."`
}

func (s *server) outcomeRoutes() {
	handle(s, route{
		id:         "list-outcomes",
		method:     http.MethodGet,
		path:       "/outcomes",
		permission: access.Read,
		summary:    "Count runs by outcome, the oldest period first. Tests are left out",
	}, s.listOutcomes)
}

func (s *server) listOutcomes(ctx context.Context, caller access.Caller, in *outcomesInput) (List[Tally], error) {
	var workflowID *uuid.UUID
	if in.Workflow != "" {
		entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindWorkflow, in.Workflow)
		if err != nil {
			return List[Tally]{}, err
		}
		workflowID = &entry.ID
	}
	tallies, err := s.History.Outcomes(ctx, caller.Tenant, workflowID, in.Periods, in.Hours)
	if err != nil {
		return List[Tally]{}, err
	}
	return List[Tally]{Items: convertAll(tallies, newTally)}, nil
}

func newTally(t history.Tally) Tally {
	return Tally{
		From:      t.From,
		Until:     t.Until,
		Completed: t.Completed,
		Failed:    t.Failed,
		Cancelled: t.Cancelled,
		Usage:     newUsage(t.Usage),
	}
}
