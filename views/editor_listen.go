package views

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
)

// The editor's actions on a test delivery.
const (
	ListenOp          = "listen"
	StopListeningOp   = "stop-listening"
	DropDeliveryOp    = "drop-delivery"
	ReleaseDeliveryOp = "release-delivery"
)

// Listening is the reader's wait for a test delivery, which may have run out.
type Listening struct {
	catalog.Listener
	Address string
	// Refusal says why the latest request was refused, if it came during the wait.
	Refusal string
}

// draftWebhook returns the settings of the draft's webhook, or nil if it has none.
func (e Editor) draftWebhook() *workflow.Webhook {
	if e.Draft.Resource.Workflow == nil {
		return nil
	}
	return e.Draft.Resource.Workflow.Triggers.Webhook()
}

func (e Editor) isListening() bool { return e.Listening != nil && e.Listening.IsListening() }

// whyNotListenable returns "" if the editor can listen.
func (e Editor) whyNotListenable() string {
	if err := e.Draft.WhyNotListenable(); err != nil {
		return err.Error()
	}
	return ""
}

// senderSetupURL returns the address of the Webhook tab for the draft's settings.
func (e Editor) senderSetupURL() string { return WorkflowURL(e.Draft.Saved.Name) + "/webhook?draft=1" }

// holdsBackRun reports whether the test delivery would have started a run, which has not been started since.
func (e Editor) holdsBackRun() bool {
	d := e.Sample.Delivery
	return d != nil && d.HeldRun != nil && d.Run == uuid.Nil
}

// announcesHeldRun reports whether a run was held back just now, and no open panel says so already.
func (e Editor) announcesHeldRun() bool {
	isInView := e.draftWebhook() != nil && (e.Part() == SettingsPart || e.stepID() == workflow.StartID)
	return e.holdsBackRun() && !isInView && time.Since(e.Sample.Delivery.ReceivedAt) < catalog.ListenTime
}

// deliveryExcerpt returns the beginning of the test delivery's body.
func (e Editor) deliveryExcerpt() string {
	const maxLength = 2000
	text, isText := e.Sample.Delivery.Trigger.(string)
	if !isText {
		text = value.Encode(e.Sample.Delivery.Trigger).Indented()
	}
	return value.Shorten(text, maxLength)
}
