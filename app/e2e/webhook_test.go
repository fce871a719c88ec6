package e2e

import (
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
)

const formType = "application/x-www-form-urlencoded"

// webhookSpec has a webhook, needs the number n as an input, and gives a constant.
func webhookSpec(result string) string {
	return webhookTrigger + "inputs: [{name: n, type: number, required: true}]\n" + ConstantSpec(result)
}

// deliveries returns a workflow's log of deliveries, newest first.
func deliveries(m *Server, workflow string) []api.Delivery {
	m.T.Helper()
	return List[api.Delivery](m.Client, "/workflows/"+workflow+"/deliveries?limit=1000")
}

func TestWebhookRefusalsStartNothing(t *testing.T) {
	t.Parallel()
	const body = `{"n": 1}`
	m := Serve(t)
	name := m.Apply(webhookSpec("1"))
	noWebhook := m.Apply(ConstantSpec("1"))
	expect := func(wantStatus int, wantWords, workflow, secret, body string, headers ...string) {
		t.Helper()
		status, answer := m.Deliver(workflow, secret, body, headers...)
		Equal(t, status, wantStatus)
		Contains(t, answer, wantWords)
	}
	expect(409, "no webhook secret", name, "", body)
	expect(409, "triggers.webhook.enabled", noWebhook, m.NewWebhookSecret(noWebhook), body)

	oldSecret := m.NewWebhookSecret(name)
	secret := m.NewWebhookSecret(name)
	expect(404, "absent", "absent", secret, body)
	expect(401, "current secret", name, oldSecret, body)
	expect(401, "current secret", name, oldSecret, "{not even JSON")
	expect(401, "not signed", name, secret, body, "X-Hub-Signature-256", "")
	expect(401, "doesn't match", name, secret, body, "X-Hub-Signature-256", "sha256=")
	expect(400, "not valid JSON", name, secret, "{")
	expect(400, "inputs.n", name, secret, "[1]")
	expect(400, "inputs.n", name, secret, `{"n": "one"}`)
	expect(413, "25 MB", name, secret, strings.Repeat(" ", 25<<20+1))
	expect(200, name, name, secret, `{"zen": "ok"}`, "X-GitHub-Event", "ping")

	m.Put("/workflows/"+name+"/disable", "")
	expect(409, "disabled", name, secret, body)
	Equal(t, countRuns(m), 0)
}

func TestADeliveryStartsOneRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(webhookSpec("1"))
	secret := m.NewWebhookSecret(name)
	m.Apply(WorkflowYAML(name, webhookSpec("2"))) // A new version keeps the secret.

	const body = "{\r\n \"n\": \"8202522731445525542\", \"extra\": true}\r\n"
	_, first := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, repeat := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, another := m.Deliver(name, secret, body)
	Equal(t, repeat, first)
	NotEqual(t, another, first)

	r := m.WaitForRun(first, run.Completed)
	Equal(t, r.Trigger, "webhook")
	Equal(t, string(r.Inputs), `{"n":8202522731445525542}`)
	Equal(t, string(r.Result), "2")
}

func TestFormsAreReadAsTheirSendersMeanThem(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const inputs = "inputs: [{name: text}, {name: n, type: number, default: 1}, {name: tags, type: array}]\n"
	name := m.Apply(webhookTrigger + inputs + ConstantSpec("1"))
	secret := m.NewWebhookSecret(name)
	const multipartType = "multipart/form-data; boundary=b"
	const partHeader = "--b\r\nContent-Disposition: form-data; name=\"text\"\r\n\r\n"

	for _, test := range []struct{ contentType, body, wantInputs string }{
		{formType, "text=caf%C3%A9+;x&n=&tags=a\n", `{"text":"café ;x","n":1,"tags":["a"]}`},
		{formType + "; charset=UTF-8", "tags=a&n=2&tags=b&text=", `{"text":"","n":2,"tags":["a","b"]}`},
		{formType, "\uFEFF{\"text\": \"a=b&c\"}", `{"text":"a=b&c","n":1}`},
		{formType, "payload=" + url.QueryEscape(`{"n": 3}`), `{"n":3}`},
		{multipartType, partHeader + "é\r\n--b--\r\n", `{"text":"é","n":1}`},
	} {
		status, id := m.Deliver(name, secret, test.body, "Content-Type", test.contentType)
		Equal(t, status, 202)
		Equal(t, string(m.GetRun(id).Inputs), test.wantInputs)
	}

	for _, test := range []struct{ contentType, body, wantRefusal string }{
		{multipartType, partHeader + "cut off\r\n", "can't be read"},
		{formType, "payload=%7B", "payload is not valid JSON"},
		{formType, "text=caf%E9", "UTF-8"},
		{formType, "text=100%", "%25"},
		{formType, strings.Repeat("a=&", 10_001), "10,000"},
		{"application/json", "text=a", "Content-Type"},
	} {
		status, answer := m.Deliver(name, secret, test.body, "Content-Type", test.contentType)
		Equal(t, status, 400)
		Contains(t, answer, test.wantRefusal)
	}
}

func TestATokenAFilterAndAKeyDecideAboutADelivery(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(`
triggers: {webhook: {enabled: true, auth: token, if: "trigger.total > 10", key: "{{ trigger.id }}"}}
` + ConstantSpec(`"{{ trigger }}"`))
	secret := m.NewWebhookSecret(name)
	for _, test := range []struct {
		header, token, body     string
		wantStatus              int
		wantOutcome, wantReason string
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
		status, _ := m.Send("POST", WebhookPath(name), test.body, test.header, test.token)
		Equal(t, status, test.wantStatus)
		logged := deliveries(m, name)[0]
		Equal(t, logged.Status, test.wantStatus)
		Equal(t, string(logged.Outcome), test.wantOutcome)
		if test.wantReason != "" {
			Contains(t, *logged.Reason, test.wantReason)
		}
	}
	runs := m.Runs(name)
	Equal(t, len(runs), 1)
	Equal(t, m.WaitForResult(runs[0].ID), "{}") // The trigger doesn't ask to keep the payload.
}

func TestTheLogOfDeliveriesIsBoundedAndHoldsNothingOfAStranger(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(webhookSpec("1"))
	secret := m.NewWebhookSecret(name)
	for range 105 {
		m.Deliver(name, secret, `{"n": 1}`, "X-GitHub-Event", "issues")
	}
	for range 30 {
		m.Deliver(name, "wrong", `{"n": "planted"}`, "X-GitHub-Event", "planted")
	}

	// The log keeps 20 deliveries with a wrong signature, apart from the 100 others.
	log := deliveries(m, name)
	Equal(t, len(log), 120)
	Equal(t, log[19].Status, 401)
	Equal(t, *log[20].Event, "issues")
	Equal(t, m.Count("SELECT count(*) FROM deliveries d WHERE d::text LIKE '%planted%'"), 0)
}

func TestGitHubsOwnPayloadsArriveWhole(t *testing.T) {
	t.Parallel()
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	data, err := os.ReadFile(NPMPath("@octokit/webhooks-examples/api.github.com/index.json"))
	NoError(t, err)
	NoError(t, json.Unmarshal(data, &events))
	if len(events) < 50 {
		t.Fatalf("there are only %d events", len(events))
	}

	m := Serve(t)
	name := m.Apply(`
inputs: [{name: repo, from: repository.full_name}]
triggers: {webhook: {enabled: true, payload: true, if: "trigger.action != 'deleted'"}}
` + ConstantSpec(`["{{ inputs.repo }}", "{{ trigger }}"]`))
	secret := m.NewWebhookSecret(name)
	for _, event := range events {
		for i, example := range event.Examples {
			body := string(example)
			contentType := "application/json"
			if i%2 == 1 { // GitHub can also send a payload as a form.
				body = "payload=" + url.QueryEscape(body)
				contentType = formType
			}
			status, id := m.Deliver(name, secret, body,
				"Content-Type", contentType, "X-GitHub-Event", event.Name, "X-GitHub-Delivery", fmt.Sprint(event.Name, i))

			var sent map[string]any
			NoError(t, json.Unmarshal(example, &sent))
			if event.Name == "ping" || sent["action"] == "deleted" {
				Equal(t, status, 200)
				continue
			}
			var got []any
			NoError(t, json.Unmarshal([]byte(m.WaitForResult(id)), &got))
			repository, _ := sent["repository"].(map[string]any)
			if !reflect.DeepEqual(got, []any{repository["full_name"], sent}) {
				t.Errorf("example %d of %s differs", i, event.Name)
			}
		}
	}
}
