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

const prompting = "%ssteps: [{id: a, type: prompt, %s, prompt: {prompt: Hello, %s}}]"

func TestModelFailures(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const begun, half = `{"type": "message_start", "message": {"usage": {"input_tokens": 9}}}`, `{"choices": [{"delta": {"content": "Half"}}]}`
	stopped := func(why string) http.HandlerFunc {
		return EventStream(begun, `{"type": "message_delta", "delta": {"stop_reason": "`+why+`"}}`)
	}
	for _, c := range []struct {
		provider string
		reply    http.HandlerFunc
		requests int
		message  string
	}{
		{"openai", Reply(503, "loading"), 2, "503 Service Unavailable: loading"},
		{"openai", Reply(401, `{"error": {"message": "Wrong key model-key-51a7"}}`), 1, `check the secret of the credential "m"`},
		{"openai", Reply(429, `{"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}`), 2, "Slow down"},
		{"openai", Reply(429, `{"error": {"message": "Check your plan", "code": "insufficient_quota"}}`), 1, "run out of credit"},
		{"openai", Reply(400, `{"error": {"message": "Too many", "code": "context_length_exceeded"}}`), 1, "too long for the model"},
		{"openai", Reply(404, `{"error": {"message": "No", "code": "model_not_found"}}`), 1, `has no model "small-1"`},
		{"openai", Completion("Half a sente", "length"), 1, "length limit"},
		{"openai", Completion("", "content_filter"), 1, "declined"},
		{"openai", EventStream(`{"choices": [{"delta": {"refusal": "Not that."}, "finish_reason": "stop"}]}`), 1, "declined to answer. Not that."},
		{"openai", EventStream(half, `{"error": {"message": "The server had an error"}}`), 2, "The server had an error"},
		{"openai", EventStream(half), 2, "stopped in the middle"},
		{"openai", Reply(200, `{"choices": []}`), 2, "sent no reply"},
		{"openai", Reply(200, `{"choices": [{"finish_reason": "stop", "message": {"content": null}}]}`), 2, "no text"},
		{"openai", Reply(200, "<html>"), 2, "ends in /v1"},
		{"anthropic", Reply(529, `{"error": {"type": "overloaded_error", "message": "Overloaded"}}`), 2, "Overloaded"},
		{"anthropic", Reply(400, `{"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 > 8"}}`), 1, "too long for the model"},
		{"anthropic", Reply(404, `{"error": {"type": "not_found_error", "message": "model: small-1"}}`), 1, `has no model "small-1"`},
		{"anthropic", Reply(404, "Not found"), 1, "has no /v1 at its end"},
		{"anthropic", EventStream(begun, `{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}`), 2, "Overloaded"},
		{"anthropic", EventStream(begun), 2, "stopped in the middle"},
		{"anthropic", stopped("max_tokens"), 1, "length limit"},
		{"anthropic", stopped("model_context_window_exceeded"), 1, "length limit"},
		{"anthropic", stopped("refusal"), 1, "declined"},
	} {
		model := NewPeer(t, c.reply)
		r := m.RunToFailure(m.Applyf(prompting, ModelYAML("m", c.provider, model.URL), oneRetry, ""), `{}`, c.message)
		if model.Count() != c.requests || strings.Contains(*r.Error, "model-key") {
			t.Errorf("%d requests, and then: %s", model.Count(), *r.Error)
		}
		if finding := Must[api.Finding](m.Client, "POST", "/catalog/Model/m/test", ""); !finding.Works {
			Contains(t, finding.Message, c.message)
		} else if c.message != "length limit" && c.message != "no text" {
			t.Errorf("the test of a model that %s says: %s", c.message, finding.Message)
		}
	}
}

func TestAnOrdinarySchemaWorksOnEachProvider(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, m *Server, provider string) {
		const schema = `outputSchema: {type: object, required: [total], properties: {total: {type: integer, minimum: 1}, memo: {type: string, maxLength: 9, default: x},
			lines: {type: array, items: {$ref: "#/$defs/line"}}}, $defs: {line: {type: object, properties: {sku: {enum: [a, b]}}}}}`
		model := NewPeer(t, ModelReply(`{"total": 0}`), ModelReply("No."), ModelReply("Here:\n```json\n{'total': 8202522731445525542, \"memo\": null, \"lines\": [{\"sku\": null}],}\n```"))
		Equal(t, m.RunForResult(m.Applyf(prompting, ModelYAML("m", provider, model.URL), noRetry, schema), `{}`), `{"total":8202522731445525542,"lines":[{}]}`)
		Contains(t, model.Next().Text, "json_schema", `\"minimum\":1`)
		Contains(t, model.Next().Text, "total: minimum")
		Equal(t, model.Count(), 3)

		never := NewPeer(t, ModelReply(`{}`))
		r := m.RunToFailure(m.Applyf(prompting, ModelYAML("m", provider, never.URL), oneRetry, schema), `{}`, "in 3 tries", "missing property 'total'")
		Equal(t, [2]int{never.Count(), int(r.Usage.OutputTokens)}, [2]int{6, 120})

		plain := NewPeer(t, Reply(400, `{"error": {"message": "This model takes no json_schema"}}`), ModelReply(`{"total": 1}`))
		Equal(t, m.RunForResult(m.Applyf(prompting, ModelYAML("m", provider, plain.URL), noRetry, schema), `{}`), `{"total":1}`)
		m.Refused(400, "POST", "/apply?name=bad", fmt.Sprintf(prompting, "", noRetry, "outputSchema: {type: text}"), "not a valid JSON Schema")
		m.Refused(400, "POST", "/apply?name=bad", fmt.Sprintf(prompting, "", noRetry, "outputSchema: {$ref: 'file:///schema.json'}"), "under $defs")
	})
}

func TestModelsFromTheEnvironment(t *testing.T) {
	first, second, third := NewPeer(t, ModelReply("One.")), NewPeer(t, ModelReply("Two.")), NewPeer(t, ModelReply("Three."))
	for name, text := range map[string]string{"OPENAI_API_KEY": "own-key-1234\n", "OPENAI_BASE_URL": first.URL + "/v1", "ANTHROPIC_API_KEY": "own-key-5678",
		"ANTHROPIC_BASE_URL": second.URL, "OLLAMA_HOST": strings.TrimPrefix(third.URL, "http://")} {
		t.Setenv(name, text)
	}
	m := Serve(t, func(s *app.Settings) { s.Model, s.AllowHosts = "openai/org/tiny", nil })
	for step, want := range map[string]string{"": "One.", "provider: anthropic, model: c": "Two.", "provider: ollama, model: 'q:7b'": "Three."} {
		Equal(t, m.RunForResult(m.Applyf(prompting, "", noRetry, step), `{}`), `"`+want+`"`)
	}
	asked := first.Next()
	Contains(t, asked.Text+asked.Header.Get("Authorization"), `"model":"org/tiny"`, "Bearer own-key-1234")
	Equal(t, second.Next().Header.Get("X-Api-Key")+third.Next().Header.Get("Authorization"), "own-key-5678")
	m.RunForResult(m.Applyf(prompting, "", noRetry, "provider: open_ai, model: other"), `{}`)
	Contains(t, first.Next().Text, `"model":"other"`)
	// The operator's address is trusted for the operator's model alone.
	m.RunToFailure(m.Applyf(prompting, ModelYAML("m", "openai", first.URL), noRetry, ""), `{}`, "MILLRACE_ALLOW_HOSTS")

	bare := Serve(t)
	bare.Refused(409, "POST", "/workflows/"+bare.Applyf(prompting, "", noRetry, "provider: gateway")+"/runs", `{}`, "no model to ask", "MILLRACE_MODEL")
	if _, err := app.Serve(t.Context(), app.Settings{RunSettings: app.RunSettings{Model: "gpt"}}, io.Discard); err == nil || !strings.Contains(err.Error(), "openai/") {
		t.Errorf("a model with no provider: %v", err)
	}
}

func TestABudgetCoversChildRunsAndStopsTheNextCall(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("More."))
	const spec = `%s
kind: AgenticWorkflow
metadata: {name: spender}
spec:
  settings: {budget: {%s}}
  steps:
  - {id: own, type: prompt, prompt: {prompt: Hi, %s}, next: child}
  - {id: child, type: subworkflow, subworkflow: {inline: {steps: [{id: ask, type: prompt, loop: {maxRounds: 5}, prompt: {prompt: Hi}}]}}}`
	r := m.RunToFailure(m.Applyf(spec, ModelYAML("m", "openai", model.URL), "usd: 0.0018", ""), `{}`, "budget", "0.0018 of 0.0018 USD")
	Equal(t, [3]any{model.Count(), r.Usage.USD, r.Steps[1].Usage.USD}, [3]any{3, 0.0018, 0.0012})
	tallies := Must[api.List[api.Tally]](m.Client, "GET", "/outcomes?workflow=spender&periods=1&hours=2", "")
	Equal(t, tallies.Items[0].Usage, r.Usage)
	Equal(t, m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+r.ID+"/retry", "").ID, run.Completed).Usage.InputTokens, 300)

	m.Refused(409, "POST", "/workflows/"+m.Applyf(spec, "", "usd: 5", "provider: m, model: dearer")+"/runs", `{}`, "price of dearer")
	// A server that reports no usage still uses a budget up.
	silent := NewPeer(t, Completion(strings.Repeat("word ", 100), "stop"))
	m.RunToFailure(m.Applyf(spec, ModelYAML("m", "openai", silent.URL), "tokens: 200", ""), `{}`, "of 200 tokens")
	Equal(t, silent.Count(), 2)
}
