package app_test

import (
	"net/http"
	"testing"

	. "millrace/app/apptest"
	"millrace/app/run"
	"millrace/app/value"
)

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	a, errA := value.Parse([]byte(got))
	b, errB := value.Parse([]byte(want))
	if errA != nil || errB != nil || !value.Equal(a, b) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAgentsAnswerAndShareASession(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the-operator's-own-key")
	t.Setenv("OPENAI_ORG_ID", "the-operator's-own-organization")
	m, model := Serve(t), NewPeer(t, Completion("A draft.", "stop"), Reply(200, `{"choices": [{"message": {"content": [{"text": "Too "}, {"text": "short."}]}}]}`), Completion("Alone.", "stop"))
	r := m.Finish(m.Begin(m.Apply(`%s
inputs: [{name: topic}]
start: draft
steps:
  - {id: draft, type: agent, agent: {playbook: assistant, prompt: "Write on {{ inputs.topic }}.", shareSession: true}, next: judge}
  - {id: judge, type: agent, agent: {playbook: assistant, name: critic, system: Be kind., prompt: "Well?", shareSession: true}, next: apart}
  - {id: apart, type: agent, agent: {prompt: "{{ steps.judge.output.agent }}: {{ steps.judge.output.text }}"}}`, Assistant(model.URL)), `{"topic": "{{ run.id }}"}`), run.Completed)

	first := model.Next()
	Equal(t, [3]string{first.URL.Path, first.Header.Get("Authorization"), first.Header.Get("OpenAI-Organization")}, [3]string{"/v1/chat/completions", "Bearer model-key-51a7", ""})
	sameJSON(t, first.Text, `{"model": "small-1", "temperature": 0.2, "seed": 8, "messages": [
		{"role": "system", "content": "Write plainly."}, {"role": "user", "content": "Write on {{ run.id }}."}]}`)
	sameJSON(t, model.Next().Text, `{"model": "small-1", "temperature": 0.2, "seed": 7, "messages": [
		{"role": "system", "content": "Find the fault.\n\nBe kind."}, {"role": "user", "content": "Write on {{ run.id }}."},
		{"role": "assistant", "content": "A draft."}, {"role": "user", "content": "Well?"}]}`)
	sameJSON(t, model.Next().Text, `{"model": "small-1", "temperature": 0.2, "seed": 7, "messages": [{"role": "user", "content": "The Critic: Too short."}]}`)
	Contains(t, string(r.Outputs), `"draft":{"text":"A draft.","agent":"writer","sessionId":"`+r.ID+`"}`)
}

func TestModelFailures(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = "%sstart: a\nsteps: [{id: a, type: agent, retry: {maximumAttempts: 2, initialIntervalSeconds: 0}, agent: {prompt: Hello, %s}}]"
	for _, c := range []struct {
		reply    http.HandlerFunc
		requests int
		message  string
	}{
		{Reply(503, "loading"), 2, "503 Service Unavailable: loading"},
		{Reply(401, `{"error": {"message": "Wrong key model-key-51a7"}}`), 1, "Wrong key [secret]"},
		{Completion("Half a sente", "length"), 1, "length limit"},
		{Completion("", "content_filter"), 1, "declined"},
		{Reply(200, `{"choices": []}`), 2, "sent no reply"},
		{Reply(200, `{"choices": [{"finish_reason": "stop", "message": {"content": null}}]}`), 2, "no text"},
		{Reply(200, "<html>"), 2, "baseUrl"},
	} {
		model := NewPeer(t, c.reply)
		m.Failure(m.Apply(spec, Assistant(model.URL), "playbook: assistant"), `{}`, c.message)
		Equal(t, model.Count(), c.requests)
	}
	m.Failure(m.Apply(spec, "", "playbook: assistant, name: critc"), `{}`, `did you mean "critic"?`)
	Equal(t, m.Failure(m.Apply(spec, "", "playbook: absent"), `{}`, `no Playbook named "absent"`).Steps[0].Attempts, 1)
}
