package apptest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"millrace/app/api"
)

// WebhookPath is where the webhook of a workflow in the first tenant listens.
func WebhookPath(workflow string) string {
	return "/api/workflow-webhooks/default/default/" + workflow
}

// NewWebhookSecret creates or rotates a workflow's webhook secret.
func (c Client) NewWebhookSecret(workflow string) string {
	c.T.Helper()
	return Must[api.WebhookSecret](c, http.MethodPost, "/workflows/"+workflow+"/webhook-secret", "").Secret
}

// Deliver sends a signed webhook. The answer is the run's id if the delivery was accepted, and otherwise the whole body.
func (c Client) Deliver(workflow, secret, body string, headers ...string) (status int, answer string) {
	c.T.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	signature := []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil))}

	status, answer = c.Send(http.MethodPost, WebhookPath(workflow), body, append(signature, headers...)...)
	if status != http.StatusAccepted {
		return status, answer
	}
	var delivered api.Delivered
	NoError(c.T, json.Unmarshal([]byte(answer), &delivered))
	return status, delivered.RunID
}
