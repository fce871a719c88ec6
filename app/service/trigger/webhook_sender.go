package trigger

import (
	"cmp"
	"net/http"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// sender is what is particular to one value of triggers.webhook.auth.
type sender struct {
	verify verifier
	// id returns what a repeat of a delivery is known by. It may be nil. body is nil unless the body is an object.
	id func(header http.Header, body *value.Object) string
	// event returns the sender's name for the kind of event. It may be nil.
	event func(header http.Header, body *value.Object) string
}

// senders has an entry for each of workflow.WebhookAuths.
var senders = map[string]sender{
	workflow.AuthSignature: {verify: verifySignature},
	workflow.AuthToken:     {verify: verifyToken},
	workflow.AuthHMAC:      {verify: verifyHMAC},
	workflow.AuthURL:       {verify: verifyURL},
	workflow.AuthStripe:    {verify: verifyStripe, id: inBody("id"), event: inBody("type")},
	workflow.AuthSlack:     {verify: verifySlack, id: inBody("event_id"), event: slackEvent},
	workflow.AuthShopify:   {verify: verifyShopify, id: inHeader("X-Shopify-Webhook-Id"), event: inHeader("X-Shopify-Topic")},
	workflow.AuthStandard:  {verify: verifyStandard, id: standardID, event: inBody("type")},
}

func inBody(key string) func(http.Header, *value.Object) string {
	return func(_ http.Header, body *value.Object) string { return value.Text(body.Get(key)) }
}

func inHeader(name string) func(http.Header, *value.Object) string {
	return func(header http.Header, _ *value.Object) string { return header.Get(name) }
}

func standardID(header http.Header, _ *value.Object) string { return standardHeader(header, "Id") }

func slackEvent(_ http.Header, body *value.Object) string {
	return cmp.Or(body.Object("event").Text("type"), body.Text("type"), body.Text("command"))
}

// deliveryID returns the id that the sender gave a delivery, or "".
func (s sender) deliveryID(header http.Header, body *value.Object) string {
	var own string
	if s.id != nil {
		own = s.id(header, body)
	}
	return cmp.Or(own, header.Get("X-GitHub-Delivery"), header.Get("Idempotency-Key"))
}

// eventName returns what the sender calls the event that a delivery is about, fit for the log.
func (s sender) eventName(header http.Header, body *value.Object) string {
	const maxLength = 60
	name := cmp.Or(header.Get("X-GitHub-Event"), header.Get("X-Gitlab-Event"))
	if s.event != nil {
		name = cmp.Or(s.event(header, body), name)
	}
	return value.Printable(value.Shorten(name, maxLength))
}
