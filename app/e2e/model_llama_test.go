package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// serveLlama starts llama.cpp with a model whose only reply is "ok", and returns its address.
func serveLlama(t *testing.T) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "ok.gguf")
	NoError(t, os.WriteFile(file, TinyModel(), 0o600))
	port := freePort(t)
	cmd := exec.CommandContext(t.Context(), "llama-server",
		"--model", file, "--host", "127.0.0.1", "--port", port, "--api-key", ModelKey,
		"--jinja", "--chat-template", "chatml",
		"--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--predict", "300",
	)
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; make test-llama installs it", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })

	address := "http://127.0.0.1:" + port
	Until(t, "llama-server", func() bool {
		response, err := http.Get(address + "/health")
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return address
}

func TestLlamaSpeaksBothProtocols(t *testing.T) {
	m := Serve(t)
	address := serveLlama(t)
	for _, provider := range Protocols {
		llama := ModelYAML("m", provider, address)
		r := m.RunToCompletion(m.Apply(llama+promptSpec(NoRetry, "system: Be brief.")), `{}`)
		Equal(t, string(r.Result), `"ok"`)
		Equal(t, r.Usage.OutputTokens, 3)
		if r.Usage.InputTokens <= 50 {
			t.Errorf("only %d input tokens were counted", r.Usage.InputTokens)
		}
		Contains(t, Must[api.Finding](m.Client, "POST", "/catalog/Model/m/test", "").Message, `answered "ok"`)

		cutShort := m.Apply(clerkYAML("model_arguments: {max_tokens: 1}", OneRetry))
		m.RunToFailure(cutShort, `{}`, "length limit")
		tooLong := m.Apply(clerkYAML("instruction: "+strings.Repeat("long ", 1000), OneRetry))
		Equal(t, m.RunToFailure(tooLong, `{}`, "too long for the model").Steps[0].Attempts, 1)

		// The tiny model calls no tool, so a scripted one begins the turn, and a retry hands that to llama.cpp.
		scripted := NewPeer(t,
			ModelReply("Looking.", "crm__find", `{"to": "a"}`, "crm__find", `{"to":`),
			Reply(400, "stop here"),
		)
		tools := NewPeer(t)
		m.Apply(ModelYAML("m", provider, scripted.URL) + ServeTools(t, "crm", "", tools, "find"))
		begun := m.RunToFailure(m.Apply(clerkYAML("tools: [crm/find]", NoRetry)), `{}`, "stop here")
		m.Apply(llama)
		Contains(t, m.WaitForResult(m.Retry(begun.ID)), `"text":"ok"`)
		Equal(t, tools.Count(), 1)

		wrongKey := strings.Replace(llama, ModelKey, "model-key-0000", 1)
		m.RunToFailure(m.Apply(wrongKey+promptSpec(OneRetry, "")), `{}`, "key was refused")
	}

	// llama.cpp holds a model to a schema only in this protocol.
	const schema = "outputSchema: {type: object, required: [size], properties: {size: {enum: [small]}, rush: {type: boolean}}}"
	name := m.Apply(ModelYAML("m", "openai", address) + promptSpec(NoRetry, schema))
	Contains(t, m.RunForResult(name, `{}`), `{"size":"small"`)
}
