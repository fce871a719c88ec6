package llm

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

// ErrCutOff is wrapped in the error for a reply that reached its length limit.
var ErrCutOff = outbound.Refusal("was cut off at its length limit")

func (m Model) cutOffError() error {
	return fmt.Errorf("the reply of the model %q %w; raise the limit in its arguments (max_tokens), or ask for less",
		m.Name, ErrCutOff)
}

func (m Model) declinedError(reason string) error {
	return outbound.Refusal(fmt.Sprintf("the model %q declined to answer. %s", m.Name, reason))
}

func (m Model) unfinishedError() error {
	return fmt.Errorf("the model %q sent no reply, or stopped in the middle of it", m.Name)
}

// These recognize the cause of an error in the words of the common servers.
var (
	outOfCredit  = regexp.MustCompile(`(?i)insufficient_quota|credit balance|billing_error`)
	tooLong      = regexp.MustCompile(`(?i)context[ _](?:length|size|window)|prompt is too long|request_too_large`)
	unknownModel = regexp.MustCompile(
		`(?i)model_not_found|\bmodel\b.*(?:not found|not exist|not a valid)|(?:invalid|unknown) model|^model: `)
	badRequest = regexp.MustCompile(`invalid_request_error|authentication_error|permission_error`)
)

// explainError adds the remedy to an error, mostly at the start, since a server's own words may be long.
// It turns an error that no retry can fix into an outbound.Refusal.
func (m Model) explainError(err error) error {
	if outbound.IsThrottled(err) {
		return err
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return outbound.ErrTooLarge
	}
	// code stays 0 for an error that came without a status, as one inside a stream does.
	var code int
	text := err.Error()
	if status, ok := errors.AsType[*outbound.StatusError](err); ok {
		code = status.Response.StatusCode
		text = status.Body
	}
	_, unreachable := errors.AsType[*net.OpError](err)

	switch {
	case outOfCredit.MatchString(text):
		return permanent("the account has run out of credit", err)
	case tooLong.MatchString(text) && code != http.StatusTooManyRequests:
		return permanent("the conversation is too long for the model; give it less, or use a model with a larger context", err)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("the key was refused; check %s: %w", m.settingName("secret", "_API_KEY"), err)
	case code/100 == 4 && unknownModel.MatchString(text):
		return fmt.Errorf("the server has no model %q; check the id: %w", m.ID, err)
	case code == http.StatusNotFound || code == http.StatusMethodNotAllowed:
		return fmt.Errorf("%w. %s", err, m.addressHint())
	case unreachable:
		return fmt.Errorf("the model %q can't be reached: %w. %s", m.Name, err, m.addressHint())
	case code == 0 && badRequest.MatchString(text):
		return permanent("the request was refused", err)
	default:
		return err
	}
}

// permanent returns an error that is not retried. It doesn't wrap the cause, whose status might count as transient.
func permanent(explanation string, cause error) error {
	return outbound.Refusal(explanation + ": " + cause.Error())
}

// addressHint tells the user where the model's address is set, and what it should look like.
func (m Model) addressHint() string {
	shape := "usually ends in /v1"
	if m.Provider == resource.Anthropic {
		shape = "has no /v1 at its end"
	}
	return fmt.Sprintf("Check %s, which %s", m.settingName("baseUrl", "_BASE_URL"), shape)
}

// settingName says where a setting of the model comes from: a field of its credential, or an environment variable.
func (m Model) settingName(credentialField, variableSuffix string) string {
	if m.Credential.Name != "" {
		return fmt.Sprintf("the %s of the credential %q", credentialField, m.Credential.Name)
	}
	provider, _, _ := strings.Cut(m.Name, "/")
	if provider == ollama {
		return "OLLAMA_HOST"
	}
	return strings.ToUpper(provider) + variableSuffix
}
