package llm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// A stream repeats its envelope around every few letters, so it may be far longer than the reply.
const maxStream = 8 * value.MaxBytes

// sender puts an SDK's requests under the same rules as an HTTP step's.
type sender struct{ Model }

func (s sender) Do(r *http.Request) (*http.Response, error) {
	if err := outbound.Authorize(r, s.Credential); err != nil {
		return nil, err
	}
	if s.Provider == resource.Anthropic && s.Credential.Type == "bearer" {
		r.Header.Set("X-Api-Key", s.Credential.Secret) // Anthropic reads a key there, and gateways read either.
	}
	response, err := s.Client.Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxStream)
		return response, nil
	}
	body, err := outbound.ReadBody(response)
	if err != nil {
		return nil, err
	}
	from := fmt.Sprintf("the model %q at %s", s.Name, r.URL)
	if response.StatusCode/100 != 2 {
		return nil, &outbound.StatusError{From: from, Response: response, Body: complaint(body)}
	}
	whole, err := value.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("%s did not answer as a model does. %s", from, s.checkAddress())
	}
	// Some gateways answer at once, though they were asked to stream. That reads as a stream of one event.
	response.Body = io.NopCloser(bytes.NewBufferString("event: message\ndata: " + string(value.Encode(whole)) + "\n\n"))
	return response, nil
}

// complaint is the message and the code of an error in either protocol's shape, or else the body as it is.
func complaint(body []byte) string {
	whole, _ := value.JSON(body).Object()
	if e := whole.Object("error"); e.Text("message") != "" && !e.Has("metadata") {
		return strings.TrimSuffix(fmt.Sprintf("%s (%s)", e.Text("message"), cmp.Or(e.Text("code"), e.Text("type"))), " ()")
	}
	return string(body)
}

var (
	outOfCredit = regexp.MustCompile(`(?i)insufficient_quota|credit balance|billing_error`)
	tooLong     = regexp.MustCompile(`(?i)context[ _](?:length|size|window)|prompt is too long|request_too_large`)
	aboutModel  = regexp.MustCompile(`(?i)model_not_found|\bmodel\b.*(?:not found|not exist|not a valid)|(?:invalid|unknown) model|^model: `)
	ownFault    = regexp.MustCompile(`invalid_request_error|authentication_error|permission_error`)
)

// explain puts the remedy first, since a server's own words may be long. It also marks what no retry can mend.
func (m Model) explain(err error) error {
	if err == nil {
		return nil
	}
	code, text := 0, err.Error()
	if status, ok := errors.AsType[*outbound.StatusError](err); ok {
		code, text = status.Response.StatusCode, status.Body
	}
	final := func(remedy string) error { return outbound.Refusal(remedy + ": " + err.Error()) }
	_, unreachable := errors.AsType[*net.OpError](err)
	_, endless := errors.AsType[*http.MaxBytesError](err)
	switch {
	case endless:
		return outbound.ErrTooLarge
	case outOfCredit.MatchString(text):
		return final("the account has run out of credit")
	case tooLong.MatchString(text) && code != http.StatusTooManyRequests:
		return final("the conversation is too long for the model; give it less, or use a model with a larger context")
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("the key was refused; check %s: %w", m.source("secret", "_API_KEY"), err)
	case code/100 == 4 && aboutModel.MatchString(text):
		return fmt.Errorf("the server has no model %q; check the id: %w", m.ID, err)
	case code == http.StatusNotFound || code == http.StatusMethodNotAllowed:
		return fmt.Errorf("%w. %s", err, m.checkAddress())
	case unreachable:
		return fmt.Errorf("the model %q can't be reached: %w. %s", m.Name, err, m.checkAddress())
	case code == 0 && ownFault.MatchString(text):
		return final("the request was refused")
	default:
		return err
	}
}

func (m Model) checkAddress() string {
	ending := map[string]string{resource.OpenAI: "usually ends in /v1", resource.Anthropic: "has no /v1 at its end"}[m.Provider]
	return fmt.Sprintf("Check %s, which %s", m.source("baseUrl", "_BASE_URL"), ending)
}

func (m Model) source(field, variable string) string {
	switch provider, _, _ := strings.Cut(m.Name, "/"); {
	case m.Credential.Name != "":
		return fmt.Sprintf("the %s of the credential %q", field, m.Credential.Name)
	case provider == ollama:
		return "OLLAMA_HOST"
	default:
		return strings.ToUpper(provider) + variable
	}
}
