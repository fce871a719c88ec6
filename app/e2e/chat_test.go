package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const chatting = "triggers: {chat: {enabled: true}}\ninputs: [{name: message}]\n"

// sendMessage returns the id of the message's run. The first of a chat comes after "".
func sendMessage(m *Server, workflow, text, after string) string {
	body := fmt.Sprintf(`{"inputs": {"message": %q}, "after": %q}`, text, after)
	return Must[api.Run](m.Client, "POST", "/workflows/"+workflow+"/chat", strings.Replace(body, `, "after": ""`, "", 1)).ID
}

func TestAMessageNeverOvertakesTheOneBefore(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	slow := m.Apply(chatting + `result: "{{ trigger.history | map('content') | join('/') }}!"
steps: [{id: a, type: delay, delay: {seconds: 0.3}}]`)
	second := sendMessage(m, slow, "two", sendMessage(m, slow, "one", ""))
	Equal(t, string(m.WaitForRun(second, run.Completed).Result), `"one/!!"`)

	asking := m.Apply(chatting + "steps: [{id: ask, type: approval, approval: {}}]")
	first := sendMessage(m, asking, "one", "")
	m.Refused(409, "POST", "/workflows/"+asking+"/chat", `{"inputs": {"message": "two"}, "after": "`+first+`"}`, "not been answered")
	Equal(t, len(m.Runs(asking)), 1)
}
