package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

const hooked = "triggers: {webhook: {enabled: true}}\ninputs: [{name: n, type: number, required: true}]\n" + constant

func TestWebhookRefusalsStartNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name, unhooked := m.Applyf(hooked, "1"), m.Applyf(constant, "1")
	refused := func(want int, word, workflow, secret, body string, headers ...string) {
		t.Helper()
		status, text := m.Deliver(workflow, secret, body, headers...)
		Equal(t, status, want)
		Contains(t, text, word)
	}
	const body = `{"n": 1}`
	refused(409, "no webhook secret", name, "", body)
	refused(409, "triggers.webhook.enabled", unhooked, m.NewWebhookSecret(unhooked), body)
	old, secret := m.NewWebhookSecret(name), m.NewWebhookSecret(name)
	refused(404, "absent", "absent", secret, body)
	refused(401, "current secret", name, old, body)
	refused(401, "current secret", name, old, "{not even JSON")
	refused(401, "not signed", name, secret, body, "X-Hub-Signature-256", "")
	refused(401, "doesn't match", name, secret, body, "X-Hub-Signature-256", "sha256=")
	refused(400, "not valid JSON", name, secret, "{")
	refused(400, "JSON object", name, secret, "[1]")
	refused(400, "inputs.n", name, secret, `{"n": "one"}`)
	refused(413, "25 MB", name, secret, strings.Repeat(" ", 25<<20+1))
	refused(200, name, name, secret, `{"zen": "ok"}`, "X-GitHub-Event", "ping")

	Must[api.Resource](m.Client, "PUT", "/workflows/"+name+"/disable", "")
	refused(409, "disabled", name, secret, body)
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 0)
}

func TestADeliveryStartsOneRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(hooked, "1")
	secret := m.NewWebhookSecret(name)
	m.Apply(named(name, fmt.Sprintf(hooked, "2"))) // A new version keeps the secret.

	const body = "{\r\n \"n\": \"8202522731445525542\", \"extra\": true}\r\n"
	_, first := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, repeat := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, another := m.Deliver(name, secret, body)
	Equal(t, [2]bool{first == repeat, first == another}, [2]bool{true, false})
	r := m.WaitForRun(first, run.Completed)
	Equal(t, r.Trigger+string(r.Inputs)+string(r.Result), `webhook{"n":8202522731445525542}2`)
}

func deliveries(m *Server, name string) []api.Delivery {
	return Must[api.List[api.Delivery]](m.Client, "GET", "/workflows/"+name+"/deliveries?limit=1000", "").Items
}

const formType = "application/x-www-form-urlencoded"

func TestFormsAreReadAsTheirSendersMeanThem(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf("triggers: {webhook: {enabled: true}}\ninputs: [{name: text}, {name: n, type: number, default: 1}, {name: tags, type: array}]\n"+constant, "1")
	secret := m.NewWebhookSecret(name)
	part := func(text string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"text\"\r\n\r\n" + text + "\r\n"
	}
	for _, c := range [][3]string{
		{formType, "text=caf%C3%A9+;x&n=&tags=a\n", `{"text":"café ;x","n":1,"tags":["a"]}`},
		{formType + "; charset=UTF-8", "tags=a&n=2&tags=b&text=", `{"text":"","n":2,"tags":["a","b"]}`},
		{formType, "\uFEFF{\"text\": \"a=b&c\"}", `{"text":"a=b&c","n":1}`},
		{formType, "payload=" + url.QueryEscape(`{"n": 3}`), `{"n":3}`},
		{"multipart/form-data; boundary=b", part("é") + "--b--\r\n", `{"text":"é","n":1}`},
		{"multipart/form-data; boundary=b", part("cut off"), "can't be read"},
		{formType, "payload=%7B", "payload is not valid JSON"},
		{formType, "text=caf%E9", "UTF-8"},
		{formType, "text=100%", "%25"},
		{formType, "plain words", "name=value"},
		{formType, strings.Repeat("a=&", 10_001), "10,000"},
		{"text/plain", "text=a", "Content-Type"},
	} {
		status, answer := m.Deliver(name, secret, c[1], "Content-Type", c[0])
		if Equal(t, status, map[bool]int{true: 202, false: 400}[c[2][0] == '{']); status == 202 {
			answer = string(m.GetRun(answer).Inputs)
		}
		Contains(t, answer, c[2])
	}
}

func TestATokenAFilterAndAKeyDecideAboutADelivery(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(`triggers: {webhook: {enabled: true, auth: token, if: "trigger.total > 10", key: "{{ trigger.id }}"}}`+"\n"+constant, `"{{ trigger }}"`)
	secret := m.NewWebhookSecret(name)
	for _, c := range []struct {
		header, token, body string
		status              int
		outcome, word       string
	}{
		{"Authorization", "bearer " + secret, `{"id": 1, "total": 11}`, 202, "started", ""},
		{"X-Gitlab-Token", secret, `{"id": "1", "total": 12}`, 202, "repeated", "earlier"},
		{"X-Gitlab-Token", secret, `{"total": 10}`, 200, "ignored", "webhook.if"},
		{"X-Gitlab-Token", secret, `{"id": 2, "total": "1,200"}`, 400, "refused", "1,200"},
		{"X-Gitlab-Token", secret, `{"total": 11}`, 400, "refused", "trigger.id"},
		{"X-Gitlab-Token", secret, `{"id": null, "total": 11}`, 400, "refused", "empty"},
		{"X-Gitlab-Token", secret + "x", `{"id": 3, "total": 11}`, 401, "refused", "token"},
		{"Authorization", "Bearer ", `{"id": 3, "total": 11}`, 401, "refused", "token"},
	} {
		status, _ := m.Send("POST", "/api/workflow-webhooks/default/default/"+name, c.body, c.header, c.token)
		last := deliveries(m, name)[0]
		Equal(t, [3]any{status, last.Status, string(last.Outcome)}, [3]any{c.status, c.status, c.outcome})
		Contains(t, *cmp.Or(last.Reason, new("")), c.word)
	}
	Equal(t, len(m.Runs(name)), 1)
	Equal(t, string(m.WaitForRun(m.Runs(name)[0].ID, run.Completed).Result), "{}") // The payload was not to be kept.
}

func TestTheLogOfDeliveriesIsBoundedAndHoldsNothingOfAStranger(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(hooked, "1")
	secret := m.NewWebhookSecret(name)
	for range 105 {
		m.Deliver(name, secret, `{"n": 1}`, "X-GitHub-Event", "issues")
	}
	for range 30 {
		m.Deliver(name, "wrong", `{"n": "planted"}`, "X-GitHub-Event", "planted")
	}
	log := deliveries(m, name)
	Equal(t, [3]any{len(log), log[19].Status, *log[20].Event}, [3]any{120, 401, "issues"})
	Equal(t, Count(t, dbtest.Connect(t, m.Settings.DatabaseURL), "SELECT count(*) FROM deliveries d WHERE d::text LIKE '%planted%'"), 0)
}

func TestGitHubsOwnPayloadsArriveWhole(t *testing.T) {
	t.Parallel()
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	data, err := os.ReadFile(NPMPath("@octokit/webhooks-examples/api.github.com/index.json"))
	if err := cmp.Or(err, json.Unmarshal(data, &events)); err != nil || len(events) < 50 {
		t.Fatalf("%d events: %v", len(events), err)
	}
	m := Serve(t)
	name := m.Applyf(`inputs: [{name: repo, from: repository.full_name}]
triggers: {webhook: {enabled: true, payload: true, if: "trigger.action != 'deleted'"}}`+"\n"+constant, `["{{ inputs.repo }}", "{{ trigger }}"]`)
	secret := m.NewWebhookSecret(name)
	for _, event := range events {
		for i, example := range event.Examples {
			body, contentType := string(example), "application/json"
			if i%2 == 1 {
				body, contentType = "payload="+url.QueryEscape(body), formType
			}
			var sent map[string]any
			var got []any
			_ = json.Unmarshal(example, &sent)
			status, id := m.Deliver(name, secret, body, "Content-Type", contentType, "X-GitHub-Event", event.Name, "X-GitHub-Delivery", fmt.Sprint(event.Name, i))
			if event.Name == "ping" || sent["action"] == "deleted" {
				Equal(t, status, 200)
				continue
			}
			repository, _ := sent["repository"].(map[string]any)
			if json.Unmarshal(m.WaitForRun(id, run.Completed).Result, &got) != nil || !reflect.DeepEqual(got, []any{repository["full_name"], sent}) {
				t.Errorf("example %d of %s differs", i, event.Name)
			}
		}
	}
}
