package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"millrace/app/outbound"
	"millrace/app/value"
)

// Complete returns the model's reply. One that was cut off or withheld is an error, not an answer.
func Complete(ctx context.Context, client *outbound.Client, request Request) (string, error) {
	// openai.NewClient would send the environment's OPENAI_API_KEY to whatever address a credential names.
	chat := openai.NewChatCompletionService(
		option.WithBaseURL(request.Credential.BaseURL.String()),
		option.WithHTTPClient(sender{client, request}),
		option.WithMaxRetries(0),
	)
	completion, err := chat.New(ctx, parameters(request))
	if err != nil {
		return "", err
	}
	if len(completion.Choices) == 0 {
		return "", fmt.Errorf("the model %q sent no reply: %s", request.Model.Name, completion.RawJSON())
	}
	switch choice := completion.Choices[0]; {
	case choice.FinishReason == "length":
		return "", outbound.Refusal(fmt.Sprintf("the reply of the model %q was cut off at its length limit; raise max_tokens in its arguments, or ask for less", request.Model.Name))
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		return "", outbound.Refusal(fmt.Sprintf("the model %q declined to answer. %s", request.Model.Name, choice.Message.Refusal))
	default:
		return replyText(request, choice.Message)
	}
}

// replyText reads the raw content, because some servers send a list of parts where the SDK expects text.
func replyText(request Request, message openai.ChatCompletionMessage) (string, error) {
	raw, _ := value.JSON(message.RawJSON()).Object()
	switch content := raw.Get("content").(type) {
	case string:
		return content, nil
	case []any:
		var text strings.Builder
		for _, part := range raw.Objects("content") {
			text.WriteString(part.Text("text"))
		}
		return text.String(), nil
	default:
		return "", fmt.Errorf("the model %q sent a reply with no text: %s", request.Model.Name, message.RawJSON())
	}
}

func parameters(request Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: request.Model.ID}
	for _, m := range request.Messages {
		switch m.Role {
		case System:
			params.Messages = append(params.Messages, openai.SystemMessage(m.Text))
		case User:
			params.Messages = append(params.Messages, openai.UserMessage(m.Text))
		case Assistant:
			params.Messages = append(params.Messages, openai.AssistantMessage(m.Text))
		}
	}
	extra := map[string]any{}
	for _, arguments := range []*value.Object{request.Model.Arguments, request.Arguments} {
		for key, v := range arguments.All() {
			extra[key] = value.Encode(v)
		}
	}
	params.SetExtraFields(extra)
	return params
}

// sender puts the SDK's requests under the same rules as an HTTP step's.
type sender struct {
	client  *outbound.Client
	request Request
}

func (s sender) Do(r *http.Request) (*http.Response, error) {
	if err := outbound.Authorize(r, s.request.Credential); err != nil {
		return nil, err
	}
	response, err := s.client.Do(r)
	if err != nil {
		return nil, err
	}
	body, err := outbound.ReadBody(response)
	if err != nil {
		return nil, err
	}
	from := fmt.Sprintf("the model %q at %s", s.request.Model.Name, r.URL)
	if response.StatusCode/100 != 2 {
		return nil, &outbound.StatusError{From: from, Response: response, Body: string(body)}
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return nil, errors.New(from + " did not answer with JSON; check the credential's baseUrl, which usually ends in /v1")
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
