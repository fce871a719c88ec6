package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func serveLlama(t *testing.T) (url string) {
	file, port := filepath.Join(t.TempDir(), "ok.gguf"), freePort(t)
	if err := os.WriteFile(file, TinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "llama-server", "--model", file, "--host", "127.0.0.1", "--port", port,
		"--jinja", "--chat-template", "chatml", "--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--predict", "300", "--api-key", "model-key-51a7")
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; make test-llama installs it", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	url = "http://127.0.0.1:" + port
	Until(t, "llama-server", func() bool {
		response, err := http.Get(url + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return url
}

func TestLlamaSpeaksBothProtocols(t *testing.T) {
	m, url := Serve(t), serveLlama(t)
	for _, provider := range Protocols {
		catalog := ModelYAML("m", provider, url)
		r := m.WaitForRun(m.StartRun(m.Applyf(prompting, catalog, noRetry, "system: Be brief."), `{}`), run.Completed)
		Equal(t, [3]any{string(r.Result), r.Usage.OutputTokens, r.Usage.InputTokens > 50}, [3]any{`"ok"`, int64(3), true})
		Contains(t, Must[api.Finding](m.Client, "POST", "/catalog/Model/m/test", "").Message, `answered "ok"`)

		m.RunToFailure(m.Applyf(asking, "", "model_arguments: {max_tokens: 1}", oneRetry), `{}`, "length limit")
		Equal(t, m.RunToFailure(m.Applyf(asking, "", "instruction: "+strings.Repeat("long ", 1000), oneRetry), `{}`, "too long for the model").Steps[0].Attempts, 1)

		// It calls no tool itself, so a scripted model begins the turn, and it is left to go on with that.
		script, world := NewPeer(t, ModelReply("Looking.", "crm__find", `{"to": "a"}`, "crm__find", `{"to":`), Reply(400, "stop here")), NewPeer(t)
		begun := m.RunToFailure(m.Applyf(asking, ModelYAML("m", provider, script.URL)+ServeTools(t, "crm", "", world, "find"), "tools: [crm/find]", noRetry), `{}`, "stop here")
		m.Apply(catalog)
		Contains(t, string(m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+begun.ID+"/retry", "").ID, run.Completed).Result), `"text":"ok"`)
		Equal(t, world.Count(), 1)

		m.RunToFailure(m.Applyf(prompting, strings.Replace(catalog, "51a7", "0000", 1), oneRetry, ""), `{}`, "key was refused")
	}
	// It holds the model to a schema, in this protocol alone.
	const schema = "outputSchema: {type: object, required: [size], properties: {size: {enum: [small]}, rush: {type: boolean}}}"
	Contains(t, m.RunForResult(m.Applyf(prompting, ModelYAML("m", "openai", url), noRetry, schema), `{}`), `{"size":"small"`)
}
