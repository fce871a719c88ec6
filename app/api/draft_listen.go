package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// Listening says whether the caller waits for a test delivery, and which one their draft has.
type Listening struct {
	Until    *time.Time    `json:"until" doc:"When the wait runs out. It is null if there is none."`
	Delivery *TestDelivery `json:"delivery,omitempty"`
}

// TestDelivery is a request to a webhook that was taken as a draft's sample.
type TestDelivery struct {
	ReceivedAt time.Time       `json:"receivedAt"`
	Trigger    json.RawMessage `json:"trigger"`
	Request    json.RawMessage `json:"request"`
	HeldRun    bool            `json:"heldRun" doc:"Whether the live version would have started a run for it."`
	Run        *string         `json:"run" doc:"That run, once it has been started."`
}

func (s *server) listenRoutes() {
	const path = "/workflows/{workflow}/draft/listen"
	handle(s, route{
		id:         "listen",
		method:     http.MethodPost,
		path:       path,
		permission: access.Write,
		summary:    "Take the next signed request to the webhook as your draft's sample, without starting a run",
	}, s.listen)
	handle(s, route{
		id:         "get-listening",
		method:     http.MethodGet,
		path:       path,
		permission: access.Write,
		summary:    "Read your test delivery, and whether you are waiting for one",
	}, s.getListening)
	handle(s, route{
		id:         "stop-listening",
		method:     http.MethodDelete,
		path:       path,
		permission: access.Write,
		summary:    "Stop waiting for a test delivery",
	}, s.stopListening)
	handle(s, route{
		id:         "start-held-run",
		method:     http.MethodPost,
		path:       path + "/run",
		permission: access.Write,
		summary:    "Start the live version's run for your test delivery",
	}, s.startHeldRun)
}

func (s *server) listen(ctx context.Context, caller access.Caller, in *DraftPath) (Listening, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Listening{}, err
	}
	if err := s.Catalog.Listen(ctx, caller, d); err != nil {
		return Listening{}, err
	}
	return s.getListening(ctx, caller, in)
}

func (s *server) stopListening(ctx context.Context, caller access.Caller, in *DraftPath) (Listening, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Listening{}, err
	}
	if err := s.Catalog.StopListening(ctx, caller, d); err != nil {
		return Listening{}, err
	}
	return s.getListening(ctx, caller, in)
}

func (s *server) getListening(ctx context.Context, caller access.Caller, in *DraftPath) (Listening, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Listening{}, err
	}
	var listening Listening
	if listener := d.Saved.Listener; listener.Name == caller.Name && listener.IsListening() {
		listening.Until = &listener.Until
	}
	delivery, err := s.Catalog.TestDelivery(ctx, caller.Tenant, d)
	if err != nil || delivery == nil {
		return listening, err
	}
	listening.Delivery = &TestDelivery{
		ReceivedAt: delivery.ReceivedAt,
		Trigger:    json.RawMessage(value.Encode(delivery.Trigger)),
		Request:    json.RawMessage(value.Encode(delivery.Request)),
		HeldRun:    delivery.HeldRun != nil,
		Run:        idOrNull(delivery.Run),
	}
	return listening, nil
}

func (s *server) startHeldRun(ctx context.Context, caller access.Caller, in *DraftPath) (Run, error) {
	d, err := s.Catalog.Draft(ctx, caller, resource.KindWorkflow, in.name())
	if err != nil {
		return Run{}, err
	}
	id, err := s.Triggers.StartHeldRun(ctx, caller, d)
	if err != nil {
		return Run{}, err
	}
	return s.readRun(ctx, caller, id)
}
