package integration

import (
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// maxClockSkew is how far our clock and the provider's may differ.
const maxClockSkew = 2 * time.Minute

// findFunc looks for something at the provider. It returns nil if that doesn't exist.
type findFunc func() (*value.Object, error)

// isRetry reports whether an earlier attempt may have taken effect.
func (c *Call) isRetry() bool { return !c.Since.IsZero() }

// mayBeOurs reports whether something is new enough to have been created by an earlier attempt.
func (c *Call) mayBeOurs(item *value.Object) bool {
	if !c.isRetry() {
		return false
	}
	createdAt, err := time.Parse(time.RFC3339, item.Text("created_at"))
	return err != nil || createdAt.After(c.Since.Add(-maxClockSkew))
}

// createOnce posts a body to a path, unless this is a retry and find shows that an earlier attempt has done so.
func (c *Call) createOnce(path string, body *value.Object, find findFunc) (*value.Object, error) {
	if c.isRetry() {
		existing, err := find()
		if err != nil {
			return nil, err
		}
		if existing != nil {
			return existing, nil
		}
	}
	return c.post(path, body)
}

// findAfterRefusal checks whether a request was refused only because its work is done already, and returns what
// find has found. Otherwise it returns the refusal, unless find has failed in a way that is worth another attempt.
func (c *Call) findAfterRefusal(refusal error, find findFunc) (*value.Object, error) {
	restore := c.saveResponse()
	existing, err := find()
	if err != nil {
		if transient, _ := outbound.Transient(err, time.Now()); transient {
			return nil, err
		}
	} else if existing != nil {
		return existing, nil
	}
	restore()
	return nil, refusal
}

// saveResponse returns a function that makes the present reply the call's again, after further requests.
func (c *Call) saveResponse() (restore func()) {
	response, body := c.Response, c.Body
	return func() {
		c.Response = response
		c.Body = body
	}
}
