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

// turnCalls lists, in order, the calls that leave the server in a turn of checkpointedTurnYAML.
// The turn waits for an approval after the first callsBeforeApproval of them.
var turnCalls = []string{"model", "/look", "/note", "model", "/ship", "/wire", "model"}

const callsBeforeApproval = 4

// checkpointedTurnYAML is formatted with a number that makes its names unique, and the address of a peer.
const checkpointedTurnYAML = `kind: AgenticWorkflow
metadata: {name: ship%[1]d}
spec: {steps: [{id: a, type: http, http: {method: POST, url: "%[2]s/ship"}}]}
---
kind: Agent
metadata: {name: a%[1]d}
spec: {model: m%[1]d, tools: [t%[1]d/*, workflow/ship%[1]d], confirm: [t%[1]d/wire]}
---
steps: [{id: a, type: agent, agent: {name: a%[1]d, prompt: Go.}}]`

// hangingTurn is a run of checkpointedTurnYAML. One peer is its model, its tools and its workflow's service.
type hangingTurn struct {
	runID string
	peer  *Peer
	// calls has the requests that have been read from the peer, named as in turnCalls.
	calls []string
}

func isModelRequest(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/v1")
}

// startHangingTurn starts a turn whose call at index hangAt gets no answer the first time.
func startHangingTurn(m *process, hangAt int) *hangingTurn {
	m.T.Helper()
	tools := fmt.Sprint("t", hangAt)
	model := ByTurn(
		ModelReply("", tools+"__look", "{}", tools+"__note", "{}"),
		ModelReply("", fmt.Sprint("workflow__ship", hangAt), "{}", tools+"__wire", "{}"),
		ModelReply("Done."),
	)
	answer := func(w http.ResponseWriter, r *http.Request) {
		if isModelRequest(r) {
			model(w, r)
			return
		}
		OK(w, r)
	}
	replies := append(slices.Repeat([]http.HandlerFunc{answer}, hangAt), Hang, answer)
	peer := NewPeer(m.T, replies...)
	name := m.Apply(ModelYAML(fmt.Sprint("m", hangAt), Protocols[hangAt%2], peer.URL) +
		ServeTools(m.T, tools, "", peer, "look", "note", "wire") +
		fmt.Sprintf(checkpointedTurnYAML, hangAt, peer.URL))
	return &hangingTurn{runID: m.StartRun(name, `{}`), peer: peer}
}

// waitForCalls reads requests until calls has that many.
func (turn *hangingTurn) waitForCalls(count int) {
	for len(turn.calls) < count {
		request := turn.peer.Next()
		if isModelRequest(request.Request) {
			turn.calls = append(turn.calls, "model")
		} else {
			turn.calls = append(turn.calls, request.URL.Path)
		}
	}
}

// expectCompleted checks that the turn completes in its first attempt, having made those calls and paid for three replies.
func (turn *hangingTurn) expectCompleted(m *process, wantCalls []string) {
	m.T.Helper()
	r := m.WaitForRun(turn.runID, run.Completed)
	turn.waitForCalls(turn.peer.Count())
	Equal(m.T, fmt.Sprint(turn.calls), fmt.Sprint(wantCalls))
	Equal(m.T, r.Usage.InputTokens, 300)
	Equal(m.T, r.Steps[0].Attempts, 1)
}

// Each call that leaves the server follows a checkpoint. When the server is killed, one run hangs at each call,
// and one more waits at the approval.
func TestACrashAtAnyCheckpointRepeatsOnlyWhatWasCutOff(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	m := sh.serve()
	var turns []*hangingTurn
	for hangAt := range turnCalls {
		turns = append(turns, startHangingTurn(m, hangAt))
	}
	atApproval := startHangingTurn(m, len(turnCalls)) // It has no call at that index.

	for hangAt, turn := range turns {
		if hangAt >= callsBeforeApproval {
			m.DecideNext(turn.runID, true)
		}
		turn.waitForCalls(hangAt + 1)
	}
	m.WaitForApproval(atApproval.runID)

	m.stop(syscall.SIGKILL)
	m = sh.serve()

	for hangAt, turn := range turns {
		if hangAt < callsBeforeApproval {
			m.DecideNext(turn.runID, true)
		}
		cutOff := turnCalls[hangAt]
		if cutOff == "/wire" {
			// A call that was approved once is sent only once.
			turn.expectCompleted(m, turnCalls)
			Contains(t, m.GetText("/runs/"+turn.runID+"/steps/1/transcript"), "The outcome is unknown")
			continue
		}
		turn.expectCompleted(m, slices.Insert(slices.Clone(turnCalls), hangAt, cutOff))
	}
	m.DecideNext(atApproval.runID, true)
	atApproval.expectCompleted(m, turnCalls)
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
	model.Skip(2) // These are the first run's request, and the second run's first.
	Contains(t, model.Next().Text, "Echo: hi")
}
