package e2e

import (
	"testing"

	"millrace/app/core/run"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

func sameRequest(t *testing.T, got, want string) {
	t.Helper()
	a, errA := value.Parse([]byte(got))
	b, errB := value.Parse([]byte(`{"stream": true, "stream_options": {"include_usage": true}, ` + want[1:]))
	if errA != nil || errB != nil || !value.Equal(a, b) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAgentsAnswerAndShareASession(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the-operator's-own-key")
	t.Setenv("OPENAI_ORG_ID", "the-operator's-own-organization")
	m, model := Serve(t), NewPeer(t, Completion("A draft.", "stop"), Reply(200, `{"choices": [{"message": {"content": [{"text": "Too "}, {"text": "short."}]}}]}`), Completion("Alone.", "stop"))
	r := m.WaitForRun(m.StartRun(m.Applyf(`%s
inputs: [{name: topic}]
start: draft
steps:
  - {id: draft, type: agent, agent: {playbook: assistant, prompt: "Write on {{ inputs.topic }}.", shareSession: true}, next: judge}
  - {id: judge, type: agent, agent: {playbook: assistant, name: critic, system: Be kind., prompt: "Well?", shareSession: true}, next: apart}
  - {id: apart, type: agent, agent: {prompt: "{{ steps.judge.output.agent }}: {{ steps.judge.output.text }}"}}`, AssistantYAML(model.URL)), `{"topic": "{{ run.id }}"}`), run.Completed)

	first := model.Next()
	Equal(t, [3]string{first.URL.Path, first.Header.Get("Authorization"), first.Header.Get("OpenAI-Organization")}, [3]string{"/v1/chat/completions", "Bearer model-key-51a7", ""})
	sameRequest(t, first.Text, `{"model": "small-1", "temperature": 0.2, "seed": 8, "tools": [{"type": "function", "function": {"name": "transfer_to_The_Critic",
		"description": "Hands the request to The Critic, who then answers in your place. Find the fault.", "parameters": {"type": "object", "properties": {}, "required": []}}}], "messages": [
		{"role": "system", "content": "Write plainly."}, {"role": "user", "content": "Write on {{ run.id }}."}]}`)
	sameRequest(t, model.Next().Text, `{"model": "small-1", "temperature": 0.2, "seed": 7, "messages": [
		{"role": "system", "content": "Find the fault.\n\nBe kind."}, {"role": "user", "content": "Write on {{ run.id }}."},
		{"role": "assistant", "content": "A draft."}, {"role": "user", "content": "Well?"}]}`)
	sameRequest(t, model.Next().Text, `{"model": "small-1", "temperature": 0.2, "seed": 7, "messages": [{"role": "user", "content": "The Critic: Too short."}]}`)
	Contains(t, string(r.Outputs), `"draft":{"text":"A draft.","agent":"writer","sessionId":"`+r.ID+`"}`)
}

func TestAnAgentThatIsNotThereIsNamed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = "%ssteps: [{id: a, type: agent, agent: {%s}}]"
	m.RunToFailure(m.Applyf(spec, AssistantYAML("http://127.0.0.1"), "prompt: Hi, playbook: assistant, name: critc"), `{}`, `did you mean "critic"?`)
	m.RunToFailure(m.Applyf(spec, "", "prompt: '{{ \"\" }}'"), `{}`, "came out empty")
	Equal(t, m.RunToFailure(m.Applyf(spec, "", "prompt: Hi, playbook: absent"), `{}`, `no Playbook named "absent"`).Steps[0].Attempts, 1)
}
