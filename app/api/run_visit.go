package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/service/history"
)

// Attempt is one job of a visit, item or round.
type Attempt struct {
	Number     int             `json:"number"`
	Stage      run.Stage       `json:"stage" doc:"work is an attempt at the step. The others test its if or until, or read its child, and are listed only if they have something to report."`
	Input      json.RawMessage `json:"input" doc:"The step's fields, as they were rendered."`
	Notes      []string        `json:"notes" doc:"Paths that were missing, and taken as empty."`
	Output     json.RawMessage `json:"output" doc:"What a failed attempt got back."`
	Error      *string         `json:"error"`
	Log        string          `json:"log,omitempty" doc:"The start and the end of what a command printed, both streams in their order, or what code logged."`
	Child      *string         `json:"child" doc:"The run that it started."`
	QueuedAt   time.Time       `json:"queuedAt"`
	StartedAt  time.Time       `json:"startedAt"`
	FinishedAt time.Time       `json:"finishedAt"`
}

// Work is the output of a visit, item or round, and a page of its attempts.
type Work struct {
	Item       json.RawMessage `json:"item"`
	Output     json.RawMessage `json:"output"`
	OutputNote string          `json:"outputNote,omitempty" doc:"Why the output is left out."`
	Attempts   List[Attempt]   `json:"attempts"`
	Printing   string          `json:"printing,omitempty" doc:"The end of what a running command has printed so far."`
	Sending    json.RawMessage `json:"sending,omitempty" doc:"The rendered fields of a running request, once it has taken 200 ms."`
}

// Part is an item of a foreach, or a round of a loop.
type Part struct {
	Index    *int       `json:"index" doc:"The item's, from 0."`
	Round    *int       `json:"round" doc:"From 1."`
	Status   run.Status `json:"status"`
	Attempts int        `json:"attempts"`
	Error    *string    `json:"error"`
}

// VisitPath is the path of a call about one visit.
type VisitPath struct {
	IDPath
	Visit int `path:"visit"`
}

// VisitRefPath is the path and query of a call about a visit, or about one of its items or rounds.
type VisitRefPath struct {
	VisitPath
	Index int `query:"index" default:"-1" doc:"An item of the visit's foreach."`
	Round int `query:"round" doc:"A round of its loop."`
}

func (p VisitRefPath) visitRef() run.VisitRef {
	return run.VisitRef{Run: p.id(), Visit: p.Visit, Part: run.Part{Item: p.Index + 1, Round: p.Round}}
}

type workInput struct {
	VisitRefPath
	Paging
}

type partsInput struct {
	VisitPath
	Failed bool `query:"failed" doc:"Only those that failed."`
	Paging
}

func (s *server) visitRoutes() {
	handle(s, route{
		id:         "get-visit",
		method:     http.MethodGet,
		path:       "/runs/{id}/steps/{visit}",
		permission: access.Read,
		summary:    "Read the output and the attempts of a visit, or of one of its items or rounds",
	}, s.getWork)
	handle(s, route{
		id:         "list-parts",
		method:     http.MethodGet,
		path:       "/runs/{id}/steps/{visit}/parts",
		permission: access.Read,
		summary:    "List a visit's items and rounds, first to last",
	}, s.listParts)
}

func (s *server) getWork(ctx context.Context, caller access.Caller, in *workInput) (Work, error) {
	work, err := s.History.Work(ctx, caller.Tenant, in.visitRef(), in.page())
	if err != nil {
		return Work{}, err
	}
	return Work{
		Item:       rawJSON(work.Item),
		Output:     rawJSON(work.Output),
		OutputNote: work.OutputNote,
		Attempts:   newList(work.Attempts, newAttempt),
		Printing:   work.LiveOutput,
		Sending:    json.RawMessage(work.PendingRequest),
	}, nil
}

func newAttempt(a history.Attempt) Attempt {
	return Attempt{
		Number:     a.Number,
		Stage:      a.Stage,
		Input:      rawJSON(a.Input),
		Notes:      a.Notes,
		Output:     rawJSON(a.Output),
		Error:      orNull(a.Error),
		Child:      idOrNull(a.Child),
		Log:        a.Log,
		QueuedAt:   a.QueuedAt,
		StartedAt:  a.StartedAt,
		FinishedAt: a.FinishedAt,
	}
}

func (s *server) listParts(ctx context.Context, caller access.Caller, in *partsInput) (List[Part], error) {
	visit := run.VisitRef{Run: in.id(), Visit: in.Visit}
	page, err := s.History.Parts(ctx, caller.Tenant, visit, history.PartsQuery{OnlyFailed: in.Failed}, in.page())
	if err != nil {
		return List[Part]{}, err
	}
	return newList(page, newPart), nil
}

func newPart(p history.Part) Part {
	part := Part{Status: p.Status, Attempts: p.Attempts, Error: orNull(p.Error)}
	if p.Item > 0 {
		part.Index = new(p.Item - 1)
	}
	if p.Round > 0 {
		part.Round = &p.Round
	}
	return part
}
