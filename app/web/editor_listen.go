package web

import (
	"millrace/app/core/paging"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/trigger"
	"millrace/views"
)

// applyListenAction carries out one of the editor's actions on a test delivery.
func (q *request) applyListenAction(e *views.Editor, op string) error {
	d, err := q.Catalog.Draft(q.ctx, q.caller, q.kind.Name, q.param("name"))
	if err != nil {
		return err
	}
	switch op {
	case views.StopListeningOp:
		return q.Catalog.StopListening(q.ctx, q.caller, d)
	case views.DropDeliveryOp:
		return q.Catalog.DropTestDelivery(q.ctx, q.caller.Tenant, d)
	case views.ReleaseDeliveryOp:
		_, err := q.Triggers.StartHeldRun(q.ctx, q.caller, d)
		return err
	default:
		e.SetParams("run", "")
		if e.URL.Query().Get("part") != views.SettingsPart {
			e.SetParams("part", views.WorkflowPart, "step", workflow.StartID, "in", "", "source", "", "ask", "")
		}
		return q.Catalog.Listen(q.ctx, q.caller, d)
	}
}

// loadListening reads what the editor shows while it waits for a test delivery: the address, and the latest refusal.
func (q *request) loadListening(e *views.Editor) error {
	saved := e.Draft.Saved
	if saved.Kind != resource.KindWorkflow || saved.Listener.Name != q.caller.Name {
		return nil
	}
	w := catalog.Workflow{Entry: saved, Tenant: q.caller.Tenant}
	e.Listening = &views.Listening{Listener: saved.Listener, Address: q.Triggers.Address(w)}
	latest, err := q.Triggers.Deliveries(q.ctx, w, paging.Request{Limit: 1})
	if err != nil {
		return err
	}
	began := saved.Listener.Until.Add(-catalog.ListenTime)
	for _, d := range latest.Items {
		if d.Outcome == trigger.Refused && d.ReceivedAt.After(began) {
			e.Listening.Refusal = d.Reason
		}
	}
	return nil
}
