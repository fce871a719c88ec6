package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func retried(m *Server, id string) string {
	return Must[api.Run](m.Client, "POST", "/runs/"+id+"/retry", "").ID
}

func TestAnEditKeepsWhatWasDoneAndCallsOffTheRest(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, world := Serve(t), NewPeer(t, held)
	model := NewPeer(t, ModelReply("No JSON."), ModelReply("", "crm__find", "{}", "crm__pay", `{"to": "wrong"}`), ModelReply("{}"))
	source := strings.Replace(fmt.Sprintf(asking, ModelYAML("m", "anthropic", model.URL)+ServeTools(t, "crm", "", world, "find", "pay"), "tools: [crm/*]", noRetry), "Go.", "Go., outputSchema: {type: object}", 1)
	first := m.StartRun(m.Apply(source), `{}`)
	world.Next()
	Must[api.Run](m.Client, "POST", "/runs/"+first+"/cancel", "")
	release()
	m.WaitForRun(first, run.Cancelled)
	m.Apply(strings.Replace(source, "Go.", "Pay the right one.", 1))
	m.WaitForRun(retried(m, first), run.Completed)
	model.Next()
	model.Next()
	Contains(t, model.Next().Text, "Pay the right one.", `{\"ok\":true}`, "the request has changed")
	Equal(t, [2]int{world.Count(), model.Count()}, [2]int{1, 3})
}

func TestAnEditedAgentIsAskedAgainAndMayHandOffElsewhere(t *testing.T) {
	t.Parallel()
	c := &troupe{Server: Serve(t)}
	front := c.agent("front", "", ModelReply("", "transfer_to_back", "{}"), ModelReply("Myself."))
	c.agent("back", "", Reply(400, "no"))
	first := c.RunToFailure(c.playbook("{id: f, ref: front}, {id: b, ref: back}", "f>b", ""), `{}`, "400")
	c.Apply("kind: Agent\nmetadata: {name: back}\nspec: {model: back, maxTurns: 3}\n---\nsteps: [{id: a, type: delay, delay: {seconds: 0}}]")
	second := c.WaitForRun(retried(c.Server, first.ID), run.Failed)
	Equal(t, front.Count(), 1)
	c.Apply("kind: Agent\nmetadata: {name: front}\nspec: {model: front, instruction: Answer yourself.}\n---\nsteps: [{id: a, type: delay, delay: {seconds: 0}}]")
	Contains(t, string(c.WaitForRun(retried(c.Server, second.ID), run.Completed).Result), `"text":"Myself."`)
}

func TestAWordForAKeyIsMaskedOnlyInErrors(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply(" \n"), ModelReply("Run ollama pull."), Reply(401, "ollama is no key"))
	catalog := strings.NewReplacer("model-key-51a7", "ollama", "price:", "arguments: {temperature: '0.2'}, price:").Replace(ModelYAML("m", "openai", model.URL))
	name := m.Applyf(asking, catalog, "", oneRetry)
	Contains(t, m.RunForResult(name, `{}`), "Run ollama pull.")
	Contains(t, model.Next().Text, `"temperature":0.2`)
	m.RunToFailure(name, `{}`, "[secret] is no key")
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	t.Parallel()
	m, world, model := Serve(t), NewPeer(t), NewPeer(t, ModelReply("", "crm__find", "{}"), ModelReply("Done."))
	tools := ServeTools(t, "crm", "", world, "find")
	server, _ := url.Parse(regexp.MustCompile(`http://[\d.:]+`).FindString(tools))
	var forgot atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if JSONBody(r).Text("method") == "tools/call" && !forgot.Swap(true) {
			http.NotFound(w, r)
			return
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
	}))
	defer front.Close()
	m.RunForResult(m.Applyf(asking, ModelYAML("m", "openai", model.URL)+strings.Replace(tools, server.String(), front.URL, 1), "tools: [crm/find]", noRetry), `{}`)
	Equal(t, [2]any{forgot.Load(), world.Count()}, [2]any{true, 1})
}
