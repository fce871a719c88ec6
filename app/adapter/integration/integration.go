// Package integration performs the actions on GitHub, GitLab and Slack. Each can be
// repeated after a lost reply: it looks for what it may have done before it does it again.
package integration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Call is one performance of an action.
type Call struct {
	Client     *outbound.Client
	Credential *resource.Credential
	// With has the inputs, checked and with their defaults.
	With *value.Object
	// Key is the same across the attempts at one step.
	Key string
	// Since, unless it is zero, is when an earlier attempt began, which may have taken effect.
	Since time.Time

	// Response and Body are the reply that tells most of how the action ended.
	Response *http.Response
	Body     value.JSON

	ctx context.Context
	provider
}

// action returns its own part of the step's output.
type action func(*Call) (*value.Object, error)

type provider struct {
	actions map[string]action
	headers map[string]string
	// root is the path that those of an action's requests start with.
	root func(*Call) string
	// guards has, by action and input, what keeps a value there from being read as an instruction.
	guards map[string]template.Guard
}

var providers = map[string]provider{"github": github, "gitlab": gitlab, "slack": slack}

// Guard is nil for an input in which any text is only text.
func Guard(provider, action, input string) template.Guard {
	return providers[provider].guards[action+" "+input]
}

// Do performs the action.
func (c *Call) Do(ctx context.Context, provider, action string) (*value.Object, error) {
	c.ctx, c.provider = ctx, providers[provider]
	return c.actions[action](c)
}

func (c *Call) text(input string) string { return value.Text(c.With.Get(input)) }

// answered reports whether an error is a reply with one of the statuses, and no rate limit.
func answered(err error, statuses ...int) bool {
	status, ok := errors.AsType[*outbound.StatusError](err)
	_, busy := errors.AsType[outbound.Busy](err)
	return ok && !busy && slices.Contains(statuses, status.Response.StatusCode)
}

// Two machines' clocks may differ by this much.
const skew = 2 * time.Minute

// isRecent reports whether an earlier attempt could have made something.
func (c *Call) isRecent(made *value.Object) bool {
	at, err := time.Parse(time.RFC3339, made.Text("created_at"))
	return !c.Since.IsZero() && (err != nil || at.After(c.Since.Add(-skew)))
}

// unless passes on a refusal, unless look finds that what was asked for is so already.
func (c *Call) unless(refusal error, look func() (*value.Object, error)) (*value.Object, error) {
	response, body := c.Response, c.Body
	found, err := look()
	if transient, _ := outbound.Transient(err, time.Now()); err == nil && found != nil || err != nil && transient {
		return found, err
	}
	c.Response, c.Body = response, body
	return nil, refusal
}

// once creates something, unless an earlier attempt has.
func (c *Call) once(look, create func() (*value.Object, error)) (*value.Object, error) {
	if !c.Since.IsZero() {
		if found, err := look(); err != nil || found != nil {
			return found, err
		}
	}
	return create()
}

// given is an object of the pairs whose value is not empty.
func given(pairs ...any) *value.Object {
	o := value.NewObject()
	for key, v := range value.NewObject(pairs...).All() {
		if v != nil && v != "" {
			o.Set(key, v)
		}
	}
	return o
}

func notText(path string) error {
	return outbound.Refusal(fmt.Sprintf("%q is not a text file in UTF-8; clone the repository to work with it", path))
}
