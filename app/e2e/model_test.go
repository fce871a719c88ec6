package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestAModelsFailureIsExplainedAndRetriedOnlyIfTransient(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const (
		halfReply    = `{"choices": [{"delta": {"content": "Half"}}]}`
		refusal      = `{"choices": [{"delta": {"refusal": "Not that."}, "finish_reason": "stop"}]}`
		messageStart = `{"type": "message_start", "message": {"usage": {"input_tokens": 9}}}`
		overloaded   = `{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}`
	)
	openAIError := func(status int, code, message string) http.HandlerFunc {
		return Reply(status, fmt.Sprintf(`{"error": {"message": %q, "code": %q}}`, message, code))
	}
	anthropicError := func(status int, kind, message string) http.HandlerFunc {
		return Reply(status, fmt.Sprintf(`{"error": {"type": %q, "message": %q}}`, kind, message))
	}
	stopsFor := func(reason string) http.HandlerFunc {
		return EventStream(messageStart, `{"type": "message_delta", "delta": {"stop_reason": "`+reason+`"}}`)
	}

	for _, test := range []struct {
		provider     string
		reply        http.HandlerFunc
		wantRequests int
		wantError    string
	}{
		{"openai", Reply(503, "loading"), 2, "503 Service Unavailable: loading"},
		{"openai", Reply(401, `{"error": {"message": "Wrong key `+ModelKey+`"}}`), 1, `check the secret of the credential "m"`},
		{"openai", openAIError(429, "rate_limit_exceeded", "Slow down"), 2, "Slow down"},
		{"openai", openAIError(429, "insufficient_quota", "Check your plan"), 1, "run out of credit"},
		{"openai", openAIError(400, "context_length_exceeded", "Too many"), 1, "too long for the model"},
		{"openai", openAIError(404, "model_not_found", "No"), 1, `has no model "small-1"`},
		{"openai", Completion("Half a sente", "length"), 1, "length limit"},
		{"openai", Completion("", "content_filter"), 1, "declined"},
		{"openai", EventStream(refusal), 1, "declined to answer. Not that."},
		{"openai", EventStream(halfReply, `{"error": {"message": "The server had an error"}}`), 2, "The server had an error"},
		{"openai", EventStream(halfReply), 2, "stopped in the middle"},
		{"openai", Reply(200, `{"choices": []}`), 2, "sent no reply"},
		{"openai", Reply(200, `{"choices": [{"finish_reason": "stop", "message": {"content": null}}]}`), 2, "no text"},
		{"openai", Reply(200, "<html>"), 2, "ends in /v1"},

		{"anthropic", anthropicError(529, "overloaded_error", "Overloaded"), 2, "Overloaded"},
		{"anthropic", anthropicError(400, "invalid_request_error", "prompt is too long: 9 > 8"), 1, "too long for the model"},
		{"anthropic", anthropicError(404, "not_found_error", "model: small-1"), 1, `has no model "small-1"`},
		{"anthropic", Reply(404, "Not found"), 1, "has no /v1 at its end"},
		{"anthropic", EventStream(messageStart, overloaded), 2, "Overloaded"},
		{"anthropic", EventStream(messageStart), 2, "stopped in the middle"},
		{"anthropic", stopsFor("max_tokens"), 1, "length limit"},
		{"anthropic", stopsFor("model_context_window_exceeded"), 1, "length limit"},
		{"anthropic", stopsFor("refusal"), 1, "declined"},
	} {
		t.Run(test.provider+" "+test.wantError, func(t *testing.T) {
			c := m.ForSubtest(t)
			model := NewPeer(t, test.reply)
			name := c.Apply(ModelYAML("m", test.provider, model.URL) + promptSpec(OneRetry, ""))
			r := c.RunToFailure(name, `{}`, test.wantError)
			NotContains(t, *r.Error, "model-key")
			Equal(t, model.Count(), test.wantRequests)

			// The test of a Model says the same, but may accept a reply that is only cut short or empty.
			finding := Must[api.Finding](c, "POST", "/catalog/Model/m/test", "")
			mayWork := test.wantError == "length limit" || test.wantError == "no text"
			if finding.Works && mayWork {
				return
			}
			Equal(t, finding.Works, false)
			Contains(t, finding.Message, test.wantError)
		})
	}
}

func TestAKeyThatIsAnOrdinaryWordIsMaskedOnlyInErrors(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, ModelReply(" \n"), ModelReply("Run ollama pull."), Reply(401, "ollama is no key"))
	m.Apply(CredentialYAML("m", model.URL+"/v1", "ollama") + `
kind: Model
metadata: {name: m}
spec: {provider: openai, model: small-1, apiCredential: m, arguments: {temperature: "0.2"}}`)
	name := m.Apply(clerkYAML("", OneRetry))

	Contains(t, m.RunForResult(name, `{}`), "Run ollama pull.")
	Contains(t, model.Next().Text, `"temperature":0.2`)
	m.RunToFailure(name, `{}`, "[secret] is no key")
}

func TestAnOrdinarySchemaWorksOnEachProvider(t *testing.T) {
	t.Parallel()
	const schema = `outputSchema: {
  type: object,
  required: [total],
  properties: {
    total: {type: integer, minimum: 1},
    memo: {type: string, maxLength: 9, default: x},
    lines: {type: array, items: {$ref: "#/$defs/line"}}},
  $defs: {line: {type: object, properties: {sku: {enum: [a, b]}}}}}`

	inEachProtocol(t, func(t *testing.T, m *Server, provider string) {
		asking := func(model *Peer, retry string) string {
			return m.Apply(ModelYAML("m", provider, model.URL) + promptSpec(retry, schema))
		}

		// The model is told what is wrong, and a sloppy answer is repaired.
		learns := NewPeer(t,
			ModelReply(`{"total": 0}`),
			ModelReply("No."),
			ModelReply("Here:\n```json\n{'total': 8202522731445525542, \"memo\": null, \"lines\": [{\"sku\": null}],}\n```"),
		)
		Equal(t, m.RunForResult(asking(learns, NoRetry), `{}`), `{"total":8202522731445525542,"lines":[{}]}`)
		Contains(t, learns.Next().Text, "json_schema", `\"minimum\":1`)
		Contains(t, learns.Next().Text, "total: minimum")
		Equal(t, learns.Count(), 3)

		neverLearns := NewPeer(t, ModelReply(`{}`))
		r := m.RunToFailure(asking(neverLearns, OneRetry), `{}`, "in 3 tries", "missing property 'total'")
		Equal(t, neverLearns.Count(), 6)
		Equal(t, r.Usage.OutputTokens, 120)

		takesNoSchema := NewPeer(t,
			Reply(400, `{"error": {"message": "This model takes no json_schema"}}`),
			ModelReply(`{"total": 1}`),
		)
		Equal(t, m.RunForResult(asking(takesNoSchema, NoRetry), `{}`), `{"total":1}`)

		m.ApplyRefused(promptSpec(NoRetry, "outputSchema: {type: text}"), "not a valid JSON Schema")
		inAFile := "outputSchema: {$ref: 'file://" + t.TempDir() + "/schema.json'}"
		m.ApplyRefused(promptSpec(NoRetry, inAFile), "under $defs")
	})
}

func TestModelsComeFromEnvironmentVariables(t *testing.T) {
	openAI := NewPeer(t, ModelReply("One."))
	anthropic := NewPeer(t, ModelReply("Two."))
	ollama := NewPeer(t, ModelReply("Three."))
	t.Setenv("OPENAI_API_KEY", "own-key-1234\n")
	t.Setenv("OPENAI_BASE_URL", openAI.URL+"/v1")
	t.Setenv("ANTHROPIC_API_KEY", "own-key-5678")
	t.Setenv("ANTHROPIC_BASE_URL", anthropic.URL)
	t.Setenv("OLLAMA_HOST", strings.TrimPrefix(ollama.URL, "http://"))
	m := Serve(t, allowNoHosts, func(s *app.Settings) { s.Model = "openai/org/tiny" })
	ask := func(fields string) string { return m.RunForResult(m.Apply(promptSpec(NoRetry, fields)), `{}`) }

	Equal(t, ask(""), `"One."`)
	request := openAI.Next()
	Contains(t, request.Text, `"model":"org/tiny"`)
	Equal(t, request.Header.Get("Authorization"), "Bearer own-key-1234")

	Equal(t, ask("provider: anthropic, model: c"), `"Two."`)
	Equal(t, anthropic.Next().Header.Get("X-Api-Key"), "own-key-5678")

	Equal(t, ask("provider: ollama, model: 'q:7b'"), `"Three."`)
	Equal(t, ollama.Next().Header.Get("Authorization"), "")

	ask("provider: open_ai, model: other")
	Contains(t, openAI.Next().Text, `"model":"other"`)

	// The operator's address is trusted for the operator's model alone.
	sameAddress := m.Apply(ModelYAML("m", "openai", openAI.URL) + promptSpec(NoRetry, ""))
	m.RunToFailure(sameAddress, `{}`, "MILLRACE_ALLOW_HOSTS")

	noDefault := Serve(t)
	name := noDefault.Apply(promptSpec(NoRetry, "provider: gateway"))
	noDefault.Refused(409, "POST", "/workflows/"+name+"/runs", `{}`, "no model to ask", "MILLRACE_MODEL")

	noProvider := m.Settings
	noProvider.Model = "gpt"
	_, err := app.Serve(t.Context(), noProvider, io.Discard)
	Contains(t, fmt.Sprint(err), "openai/")
}

func TestABudgetCoversChildRunsAndStopsTheNextCall(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = `
kind: AgenticWorkflow
metadata: {name: spender}
spec:
  settings: {budget: {%s}}
  steps:
    - {id: own, type: prompt, prompt: {prompt: Hi, %s}, next: child}
    - id: child
      type: subworkflow
      subworkflow: {inline: {steps: [{id: ask, type: prompt, loop: {maxRounds: 5}, prompt: {prompt: Hi}}]}}`

	// The budget is enough for three of the six replies, and a retry gets it anew.
	model := NewPeer(t, ModelReply("More."))
	m.Apply(ModelYAML("m", "openai", model.URL))
	m.Applyf(file, "usd: 0.0018", "")
	r := m.RunToFailure("spender", `{}`, "budget", "0.0018 of 0.0018 USD")
	Equal(t, model.Count(), 3)
	Equal(t, r.Usage.USD, 0.0018)
	Equal(t, r.Steps[1].Usage.USD, 0.0012)
	Equal(t, List[api.Tally](m.Client, "/outcomes?workflow=spender&periods=1&hours=2")[0].Usage, r.Usage)
	Equal(t, m.WaitForRun(m.Retry(r.ID), run.Completed).Usage.InputTokens, 300)

	m.Applyf(file, "usd: 5", "provider: m, model: dearer")
	m.Refused(409, "POST", "/workflows/spender/runs", `{}`, "price of dearer")

	// A server that reports no usage still uses a budget up.
	silent := NewPeer(t, Completion(strings.Repeat("word ", 100), "stop"))
	m.Apply(ModelYAML("m", "openai", silent.URL))
	m.Applyf(file, "tokens: 200", "")
	m.RunToFailure("spender", `{}`, "of 200 tokens")
	Equal(t, silent.Count(), 2)
}
