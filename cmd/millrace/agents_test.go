package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// Each call that leaves the server follows a checkpoint. One run hangs at each, and one at the approval, when the server is killed.
func TestACrashAtAnyCheckpointRepeatsOnlyWhatWasCutOff(t *testing.T) {
	t.Parallel()
	calls := []string{"model", "/look", "/note", "model", "/ship", "/wire", "model"}
	sh := newShell(t)
	m := sh.serve()
	ids, peers := make([]string, len(calls)+1), make([]*Peer, len(calls)+1)
	for at := range ids {
		script := ByTurn(ModelReply("", fmt.Sprintf("t%d__look", at), "{}", fmt.Sprintf("t%d__note", at), "{}"), ModelReply("", fmt.Sprintf("workflow__ship%d", at), "{}", fmt.Sprintf("t%d__wire", at), "{}"), ModelReply("Done."))
		answer := func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{true: script, false: OK}[strings.HasPrefix(r.URL.Path, "/v1")](w, r)
		}
		peers[at] = NewPeer(t, append(slices.Repeat([]http.HandlerFunc{answer}, at), Hang, answer)...)
		ids[at] = m.StartRun(m.Applyf(`%s
kind: AgenticWorkflow
metadata: {name: ship%d}
spec: {steps: [{id: a, type: http, http: {method: POST, url: "%s/ship"}}]}
---
kind: Agent
metadata: {name: a%[2]d}
spec: {model: m%[2]d, tools: [t%[2]d/*, workflow/ship%[2]d], confirm: [t%[2]d/wire]}
---
steps: [{id: a, type: agent, agent: {name: a%[2]d, prompt: Go.}}]`,
			ModelYAML(fmt.Sprint("m", at), Protocols[at%2], peers[at].URL)+ServeTools(t, fmt.Sprint("t", at), "", peers[at], "look", "note", "wire"), at, peers[at].URL), `{}`)
	}
	const decidedAfter = 4 // The calls before it.
	seen := make([][]string, len(ids))
	take := func(at, count int) {
		for len(seen[at]) < count {
			path := peers[at].Next().URL.Path
			seen[at] = append(seen[at], map[bool]string{true: "model", false: path}[strings.HasPrefix(path, "/v1")])
		}
	}
	for at := range calls {
		if at >= decidedAfter {
			m.Decide(m.WaitForApprovals(ids[at], 1)[0], true, "")
		}
		take(at, at+1)
	}
	m.WaitForApprovals(ids[len(calls)], 1)

	m.end(syscall.SIGKILL)
	m = sh.serve()
	for at, id := range ids {
		want := calls
		if at < decidedAfter || at == len(calls) {
			m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
		}
		r := m.WaitForRun(id, run.Completed)
		if at < len(calls) && calls[at] != "/wire" {
			want = slices.Insert(slices.Clone(calls), at, calls[at])
		} else if at < len(calls) { // What was approved once is sent once.
			_, transcript := m.Call("GET", "/runs/"+id+"/steps/1/transcript", "")
			Contains(t, transcript, "The outcome is unknown")
		}
		take(at, peers[at].Count())
		Equal(t, fmt.Sprint(at, seen[at], r.Usage.InputTokens, r.Steps[0].Attempts), fmt.Sprint(at, want, 300, 1))
	}
}

func TestRunAsksTheEnvironmentsModelAndStartsAServer(t *testing.T) {
	t.Parallel()
	model := NewPeer(t, ByTurn(ModelReply("", "all__echo", `{"message": "hi"}`), ModelReply("It echoed.")))
	sh := newShell(t, "MILLRACE_MODEL=ollama/tiny", "OLLAMA_HOST="+model.URL)
	const file = `steps: [{id: a, type: prompt, prompt: {agent: echoer, prompt: Echo.}}]
---
{kind: Agent, metadata: {name: echoer}, spec: {tools: [all/echo], confirm: [%s]}}
---
{kind: McpServer, metadata: {name: all}, spec: {type: stdio, command: %q}}`
	sh.write("gated.yaml", fmt.Sprintf(file, "all/echo", NPMPath(".bin/mcp-server-everything")))
	sh.write("free.yaml", fmt.Sprintf(file, "", NPMPath(".bin/mcp-server-everything")))
	_, refusal := sh.run(exitFailed, "run", "gated.yaml")
	Contains(t, refusal, "needs a terminal")
	result, _ := sh.run(0, "run", "free.yaml")
	Contains(t, result, "It echoed.")
	model.Next()
	model.Next()
	Contains(t, model.Next().Text, "Echo: hi")
}
