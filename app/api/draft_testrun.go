package api

import (
	"context"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/service/testrun"
)

type draftTestInput struct {
	DraftPath
	Step string `query:"step" doc:"Run only this step, on the data of the last run."`
	Body *Start
}

func (s *server) testDraft(ctx context.Context, caller access.Caller, in *draftTestInput) (Run, error) {
	inputs, err := in.Body.inputs()
	if err != nil {
		return Run{}, err
	}
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Run{}, err
	}
	id, err := s.Tests.TestDraft(ctx, caller, d, testrun.DraftTest{Step: in.Step, Inputs: inputs})
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, id)
}

// ChatMessage is a message to a playbook.
type ChatMessage struct {
	Message string `json:"message"`
	After   string `json:"after,omitempty" format:"uuid" doc:"The run of the message that this one follows."`
}

type chatInput struct {
	Name string `path:"name"`
	Body ChatMessage
}

func (s *server) chatWithPlaybook(ctx context.Context, caller access.Caller, in *chatInput) (Run, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindPlaybook, in.Name)
	if err != nil {
		return Run{}, err
	}
	id, err := s.Tests.SendToPlaybook(ctx, caller, d, in.Body.Message, parseID(in.Body.After))
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, id)
}
