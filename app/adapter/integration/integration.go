// Package integration performs the actions on GitHub, GitLab and Slack. An action on a repository can be
// repeated after a lost reply: it looks for what an earlier attempt may have done before it does it again.
//
// The errors of this package become a step's failure message, so they are returned as they are.
package integration

import (
	"context"
	"net/http"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Call is one attempt at an action, which may take several requests.
type Call struct {
	Client     *outbound.Client
	Credential *resource.Credential
	// With holds the action's inputs, checked and with their defaults.
	With *value.Object
	// Key is the step's idempotency key, which is the same in all of its attempts.
	Key string
	// Since is when an earlier attempt began that may have taken effect. It is zero if there was none.
	Since time.Time

	// Do sets Response and Body to the reply that best shows how the action ended. Response is nil if none came.
	Response *http.Response
	Body     value.JSON

	ctx      context.Context
	provider provider
}

// action performs one action, and returns the members that it adds to the step's output.
type action func(*Call) (*value.Object, error)

// provider declares a service and its actions.
type provider struct {
	actions map[string]action
	// headers are sent with every request.
	headers map[string]string
	// basePath returns the path, under the credential's address, that starts the paths of all requests.
	basePath func(*Call) string
	// guards escape the data in those inputs in which the service would read it as an instruction.
	guards map[actionInput]template.Guard
}

// actionInput names one input of one action.
type actionInput struct {
	action string
	input  string
}

var providers = map[string]provider{"github": github, "gitlab": gitlab, "slack": slack}

// Guard returns what escapes a placeholder's value in an action's input, or nil if the input needs no escaping.
func Guard(provider, action, input string) template.Guard {
	return providers[provider].guards[actionInput{action: action, input: input}]
}

// Do performs an action, and returns the members that it adds to the step's output.
func (c *Call) Do(ctx context.Context, provider, action string) (*value.Object, error) {
	c.ctx = ctx
	c.provider = providers[provider]
	return c.provider.actions[action](c)
}

// input returns one of the action's inputs as text.
func (c *Call) input(name string) string { return value.Text(c.With.Get(name)) }

// omitEmpty builds an object from alternating keys and values, and leaves out those that are nil or "".
func omitEmpty(pairs ...any) *value.Object {
	object := value.NewObject()
	for key, v := range value.NewObject(pairs...).All() {
		if v != nil && v != "" {
			object.Set(key, v)
		}
	}
	return object
}
