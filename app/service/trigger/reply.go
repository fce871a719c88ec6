package trigger

import (
	"context"

	"millrace/db"
)

// heldDelivery is the log's line for a delivery whose request waits for its run's reply.
type heldDelivery struct {
	entry loggedDelivery
	// logged is closed once the line has been written.
	logged chan struct{}
}

// AwaitsReply reports whether the request is to be held until its run responds. The caller must then call Answered.
func (d Delivery) AwaitsReply() bool { return d.held != nil }

// hold writes a delivery to the log while its request waits for the reply.
func (t *Triggers) hold(entry loggedDelivery) Delivery {
	entry.ID = db.NewID()
	held := &heldDelivery{entry: entry, logged: make(chan struct{})}
	go func() {
		defer close(held.logged)
		db.LogFailure("log a delivery", t.deliveries.Submit(context.Background(), held.entry, 0))
	}()
	d := entry.Delivery
	d.held = held
	return d
}

// Answered returns once a held delivery is in the log. The status that it is answered with follows there a moment later.
func (t *Triggers) Answered(d Delivery, status int) {
	<-d.held.logged
	entry := d.held.entry
	if entry.Status == status {
		return
	}
	entry.Status = status
	go func() {
		db.LogFailure("log the status of a reply", t.deliveries.Submit(context.Background(), entry, 0))
	}()
}
