package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// replier is a workflow whose webhook takes its secret as a token.
type replier struct {
	t            *testing.T
	name, secret string
}

func replierSpec(webhookFields, steps string) string {
	return "triggers: {webhook: {enabled: true, auth: token, payload: true, " + webhookFields + "}}\nsteps:\n" + steps
}

func newReplier(m *Server, webhookFields, steps string) replier {
	name := m.Apply(replierSpec(webhookFields, steps))
	return replier{t: m.T, name: name, secret: m.NewWebhookSecret(name)}
}

func respondStep(fields string) string {
	return "- {id: r, type: respond, respond: {" + fields + "}}\n"
}

// heardReply is what a sender got. Its status is 0 if the request failed.
type heardReply struct {
	status int
	header http.Header
	body   string
}

func (h heardReply) String() string { return fmt.Sprint(h.status, " ", h.body) }

func (h heardReply) runID() string {
	var answer struct{ RunID string }
	_ = json.Unmarshal([]byte(h.body), &answer) // The id is then empty, and no run has that.
	return answer.RunID
}

// start sends a request, with an Idempotency-Key unless that is empty. The channel gets the answer.
func (r replier) start(m *Server, body, key string) <-chan heardReply {
	address := m.App.URL + WebhookPath(r.name)
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, address, strings.NewReader(body))
	NoError(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.secret)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", key)
	heard := make(chan heardReply, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			heard <- heardReply{body: err.Error()}
			return
		}
		defer response.Body.Close()
		heard <- heardReply{status: response.StatusCode, header: response.Header, body: ReadBody(r.t, response)}
	}()
	return heard
}

func (r replier) post(m *Server, body string) heardReply { return <-r.start(m, body, "") }

// waitingRun returns the id of the workflow's only run, once that waits.
func (r replier) waitingRun(m *Server) string {
	Until(r.t, "the run exists", func() bool { return len(m.Runs(r.name)) == 1 })
	id := m.Runs(r.name)[0].ID
	m.WaitUntilWaiting(id)
	return id
}

const askThenRespond = "- {id: ask, type: approval, approval: {message: Go}, next: r}\n" +
	"- {id: r, type: respond, respond: {body: granted}}\n"

func TestReplyBodies(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const plain, jsonType = "text/plain; charset=utf-8", "application/json"
	large := strings.Repeat("x", 200_000)
	for _, test := range []struct{ fields, sent, want, wantType string }{
		{``, `{}`, "200 ", ""},
		{`status: 201, body: {twice: "{{ trigger.n * 2 }}"}`, `{"n": 21}`, `201 {"twice":42}`, jsonType},
		{`body: "{{ trigger.v }}"`, `{"v": false}`, "200 false", jsonType},
		{`body: "{{ trigger.v }}"`, `{"v": "<script>"}`, "200 <script>", plain},
		{`body: "{{ trigger.v }}"`, `{"v": "` + large + `"}`, "200 " + large, plain},
		{`body: "[{{ trigger.v }}](https://example.com)"`, `{"v": "a"}`, "200 [a](https://example.com)", plain},
		{`body: '{"v": "{{ trigger.v }}"}'`, `{"v": "a\"b"}`, `200 {"v":"a\"b"}`, jsonType},
		{`headers: {Content-Type: text/html}, body: "<p>{{ trigger.v }}</p>"`, `{"v": "<b>"}`, "200 <p>&lt;b&gt;</p>", "text/html"},
		{`headers: {Content-Type: "{{ trigger.v }}"}, body: go()`, `{"v": "text/javascript"}`, "200 go()", plain},
		{`status: "{{ trigger.v }}", body: x`, `{"v": 204}`, "204 ", ""},
		{`status: "{{ trigger.v }}", body: x`, `{"v": 304}`, "304 ", ""},
	} {
		heard := newReplier(m, "", respondStep(test.fields)).post(m, test.sent)
		Equal(t, heard.String(), test.want)
		Equal(t, heard.header.Get("Content-Type"), test.wantType)
		Contains(t, heard.header.Get("Content-Security-Policy"), "sandbox;", "default-src 'none'")
		Equal(t, heard.header.Get("X-Content-Type-Options"), "nosniff")
	}

	const makeFile = "- {id: f, type: file, file: {name: a.js, value: go()}, next: r}\n"
	hook := newReplier(m, "", makeFile+respondStep(`body: "{{ steps.f.output }}"`))
	heard := hook.post(m, `{}`)
	Equal(t, heard.String(), "200 go()")
	Equal(t, heard.header.Get("Content-Disposition"), "attachment; filename=a.js")
	NotContains(t, heard.header.Get("Content-Type"), "script")
	Equal(t, heard.header.Get("Content-Length"), "4")
}

func TestReplyRefusesWhatItMayNotSend(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", "k-93517720")
	for fields, words := range map[string]string{
		`headers: {set-COOKIE: "{{ trigger.v }}"}`:     "cookies",
		`headers: {Content-Security-Policy: a}`:        "browsers",
		`headers: {Content-Length: "1"}`:               "how the bytes are sent",
		`headers: {X-Accel-Redirect: /a}`:              "proxy",
		`headers: {Content-Type: text/javascript}`:     "code",
		`headers: {"{{ trigger.v }}": a}`:              "header's name",
		`headers: {Content-Type: text/csv}, body: [1]`: "text/csv",
		`status: 204, body: a`:                         "204",
		`headers: "{{ trigger }}"`:                     "names and values",
		`status: 101`:                                  "200",
		`body: "{{ secret.KEY }}"`:                     "secret",
	} {
		m.ApplyRefused(replierSpec("", respondStep(fields)), words)
	}
	m.ApplyRefused("steps: [{id: r, type: respond, foreach: [1]}]", "answered once")

	hook := newReplier(m, "", respondStep(`headers: {X-Order: "{{ trigger.v }}"}, body: ok`))
	heard := hook.post(m, `{"v": 7}`)
	Equal(t, heard.String(), "200 ok")
	Equal(t, heard.header.Get("X-Order"), "7")
	heard = hook.post(m, `{"v": "7\r\nSet-Cookie: a=b"}`)
	Equal(t, heard.status, 500)
	m.WaitForFailure(heard.runID(), "one line")

	const hide = "- {id: t, type: transform, transform: {value: {pin: '{{ trigger.v }}'}}, sensitive: [pin], next: r}\n"
	heard = newReplier(m, "", hide+respondStep(`body: "{{ steps.t.output }}"`)).post(m, `{"v": "p-55120"}`)
	Equal(t, heard.String(), `200 {"pin":"[secret]"}`)
}

func TestReplyIsTheFirstAndOutlastsItsRunAndItsVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	hook := newReplier(m, "", `
- {id: first, type: respond, respond: {status: 201, body: "{{ run.id }}"}, next: second}
- {id: second, type: respond, respond: {body: second}, next: fail}
- {id: fail, type: respond, respond: {body: "{{ trigger.absent }}"}}`)
	first := <-hook.start(m, `{}`, "same")
	Equal(t, first.status, 201)
	m.WaitForFailure(first.body, "absent")
	Until(t, "the log has the reply's status", func() bool { return deliveries(m, hook.name)[0].Status == 201 })
	Equal(t, len(deliveries(m, hook.name)), 1)

	m.Apply(WorkflowYAML(hook.name, replierSpec("", "- {id: v, type: transform, transform: {value: 1}}")))
	Equal(t, (<-hook.start(m, `{}`, "same")).String(), first.String())

	// A run of a version that doesn't respond is not waited for, and its failure is not the sender's business.
	m.Apply(WorkflowYAML(hook.name, replierSpec("", "- {id: ask, type: approval, approval: {message: Go}}")))
	silent := <-hook.start(m, `{}`, "other")
	m.Apply(WorkflowYAML(hook.name, replierSpec("", respondStep("body: new"))))
	m.Cancel(silent.runID())
	Equal(t, (<-hook.start(m, `{}`, "other")).status, 202)
}

func TestReplyIsMissing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	skipped := newReplier(m, "", "- {id: r, type: respond, if: trigger.wanted}").post(m, `{"wanted": false}`)
	Equal(t, skipped.status, 202)
	Equal(t, m.GetRun(skipped.runID()).Status, run.Completed)

	late := newReplier(m, "waitSeconds: 1", askThenRespond).post(m, `{}`)
	Equal(t, late.status, 202)
	Equal(t, m.GetRun(late.runID()).Status, run.Waiting)

	failed := newReplier(m, "", respondStep(`status: "{{ trigger.v }}"`)).post(m, `{"v": "private"}`)
	Equal(t, failed.status, 500)
	NotContains(t, failed.body, "private")
	m.WaitForFailure(failed.runID(), "respond.status")
}

func TestReplyHoldsNoMemoryAndLetsGoAtADrain(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	hook := newReplier(m, "", askThenRespond)
	heard := hook.start(m, `{"v": "`+strings.Repeat("x", 1<<20)+`"}`, "")
	id := hook.waitingRun(m)
	Until(t, "the held request has given its memory back", func() bool {
		bytes, _ := m.App.Memory.Usage()
		return bytes == 0
	})
	m.App.Close()
	answer := <-heard
	Equal(t, answer.status, 202)
	Equal(t, answer.runID(), id)
}

func TestReplyComesThroughAnotherServer(t *testing.T) {
	t.Parallel()
	holder := Serve(t)
	worker := holder.ServeAnother()
	hook := newReplier(holder, "", askThenRespond)
	heard := hook.start(holder, `{}`, "same")
	id := hook.waitingRun(holder)
	worker.DecideNext(id, true) // The server that commits a decision works the next step.
	Equal(t, (<-heard).String(), "200 granted")
	// One of the two servers has not run the step, whichever has.
	Equal(t, (<-hook.start(worker, `{}`, "same")).String(), "200 granted")
}

func TestReplyCanHoldACallbackAddress(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	hook := newReplier(m, "", `
- {id: r, type: respond, respond: {body: "{{ run.callbacks.w }}"}, next: w}
- {id: w, type: wait}`)
	heard := hook.post(m, `{}`)
	Equal(t, heard.body, m.GetRun(hook.waitingRun(m)).Steps[1].Callback)
}

func TestReplyOfARunWithoutARequestIsItsOutput(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(WorkflowYAML("answer", "steps:\n"+respondStep("body: {n: 1}")))
	ended := Must[api.Run](m.Client, http.MethodPost, "/workflows/"+name+"/runs?wait=30s", "")
	Equal(t, ended.Status, run.Completed)
	Equal(t, string(ended.Result), `{"status":200,"headers":{"content-type":"application/json"},"body":{"n":1}}`)

	// A case compares the reply even where the run's result doesn't show it.
	m.Apply(WorkflowYAML(name, "result: done\nsteps:\n"+respondStep("body: {n: 1}")))
	m.RunAndSaveCase(name)
	Equal(t, m.Evaluate("answer-cases", 0).Status, "passed")
	m.Apply(WorkflowYAML(name, "result: done\nsteps:\n"+respondStep("body: {n: 2}")))
	Equal(t, m.Evaluate("answer-cases", 0).Status, "failed")

	asking := m.Apply("steps:\n" + askThenRespond)
	Equal(t, Must[api.Run](m.Client, http.MethodPost, "/workflows/"+asking+"/runs?wait=10ms", "").Status.Ended(), false)
	m.Refused(400, http.MethodPost, "/workflows/"+asking+"/runs?wait=soon", "", "duration")
	Equal(t, len(m.Runs(asking)), 1)
}
