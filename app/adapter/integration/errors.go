package integration

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// hasStatus reports whether an error is a reply with one of the statuses, and is not a rate limit.
func hasStatus(err error, statuses ...int) bool {
	if _, busy := errors.AsType[outbound.Busy](err); busy {
		return false
	}
	status, ok := errors.AsType[*outbound.StatusError](err)
	return ok && slices.Contains(statuses, status.Response.StatusCode)
}

// errorMessage returns what a provider's reply says is wrong, with the list of causes if there is one.
// GitHub's message alone may be just "Validation Failed".
func errorMessage(reply any) string {
	object, _ := reply.(*value.Object)
	message := cmp.Or(object.Get("message"), object.Get("error_description"), object.Get("error"))
	parts := []string{value.Text(message)}
	for _, cause := range object.List("errors") {
		detail, _ := cause.(*value.Object)
		fieldAndCode := strings.TrimSpace(detail.Text("field") + " " + detail.Text("code"))
		parts = append(parts, cmp.Or(detail.Text("message"), fieldAndCode, value.Text(cause)))
	}
	return strings.Join(parts, ": ")
}

// explainStatus marks a rate limit as temporary, and adds the remedy to the other failures that have one.
func (c *Call) explainStatus(status *outbound.StatusError) error {
	if wait, limited := rateLimitWait(status); limited {
		return outbound.Busy{Cause: status, For: wait}
	}
	code := status.Response.StatusCode
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%w. Check the secret of the credential %q, and what it is allowed to do", status, c.Credential.Name)
	case code == http.StatusNotFound:
		return fmt.Errorf("%w. Check the inputs, and that the credential %q may see the repository", status, c.Credential.Name)
	case code/100 == 3:
		return outbound.Refusal(fmt.Sprintf(
			"%s has moved to %s. Give the repository's present name, or correct the baseUrl of the credential %q",
			status.From, status.Response.Header.Get("Location"), c.Credential.Name))
	default:
		return status
	}
}

// rateLimitWait reports whether a reply is a rate limit, and how long it lasts. GitHub may send one as a 403.
func rateLimitWait(status *outbound.StatusError) (wait time.Duration, limited bool) {
	code := status.Response.StatusCode
	if code != http.StatusForbidden && code != http.StatusTooManyRequests {
		return 0, false
	}
	// A header that is no number counts as 0, which leaves the wait to the step's own back-off.
	header := status.Response.Header
	switch {
	case header.Get("Retry-After") != "":
		seconds, _ := strconv.Atoi(header.Get("Retry-After"))
		return time.Duration(seconds) * time.Second, true
	case header.Get("X-Ratelimit-Remaining") == "0":
		reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
		return time.Until(time.Unix(reset+1, 0)), true
	case code == http.StatusForbidden && strings.Contains(status.Body, "rate limit"):
		return time.Minute, true
	default:
		return 0, false
	}
}
