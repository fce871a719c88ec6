package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/file"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// issuedSecret suits every sender.
const issuedSecret = "whsec_bWlsbHJhY2UrdGVzdC9zZWNyZXQ+Pz4/"

// applyWebhook applies a workflow with those settings of its webhook, and gives it issuedSecret.
func applyWebhook(m *Server, settings, rest string) string {
	m.T.Helper()
	name := m.Apply("triggers: {webhook: {enabled: true, " + settings + "}}\n" + rest)
	m.Post("/workflows/"+name+"/webhook-secret", `{"secret": "`+issuedSecret+`"}`)
	return name
}

func sendToWebhook(m *Server, wantStatus int, method, workflow, body string, headers ...string) api.Delivered {
	m.T.Helper()
	status, answer := m.Send(method, WebhookPath(workflow), body, headers...)
	if status != wantStatus {
		m.T.Fatalf("got %d %s, want %d", status, answer, wantStatus)
	}
	var delivered api.Delivered
	NoError(m.T, json.Unmarshal([]byte(answer), &delivered))
	return delivered
}

func signWithIssuedSecret(text string) []byte {
	mac := hmac.New(sha256.New, []byte(issuedSecret))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestProvidersDeliverOnceEach(t *testing.T) {
	t.Parallel()
	const body = `{"id": "evt_1", "event_id": "Ev1", "type": "café.paid"}`
	output, err := exec.CommandContext(t.Context(), "node", "testdata/sign_webhook.mjs", NPMPath("."), issuedSecret, body).Output()
	NoError(t, err)
	var signed map[string][]string
	NoError(t, json.Unmarshal(output, &signed))
	slack := func(body string) []string {
		now := fmt.Sprint(time.Now().Unix())
		signature := fmt.Sprintf("v0=%x", signWithIssuedSecret("v0:"+now+":"+body))
		return []string{"X-Slack-Request-Timestamp", now, "X-Slack-Signature", signature}
	}
	signed["slack"] = slack(body)
	inBase64 := base64.StdEncoding.EncodeToString(signWithIssuedSecret(body))
	signed["shopify"] = []string{"X-Shopify-Hmac-Sha256", inBase64, "X-Shopify-Webhook-Id", "w1"}
	signed["hmac, hmac: {header: X-Proof, encoding: base64}"] = []string{"X-Proof", inBase64, "Idempotency-Key", "k1"}

	m := Serve(t)
	for auth, headers := range signed {
		name := applyWebhook(m, "payload: true, auth: "+auth, ConstantSpec(`["{{ trigger.type }}", "{{ request.headers }}"]`))
		first := sendToWebhook(m, 202, "POST", name, body, headers...)
		again := sendToWebhook(m, 202, "POST", name, body, headers...)
		Equal(t, fmt.Sprint(first.Repeat, again.Repeat, again.RunID == first.RunID), "false true true")
		sendToWebhook(m, 401, "POST", name, body+" ", headers...)

		result := m.WaitForResult(first.RunID)
		Contains(t, result, `["café.paid",{`)
		Contains(t, result, `"user-agent":`)
		if strings.Contains(result, "signature") || strings.Contains(result, inBase64) {
			t.Errorf("%s: the proof is in %s", auth, result)
		}
	}

	const check = `{"type": "url_verification", "challenge": "c-1"}`
	name := applyWebhook(m, "auth: slack, if: \"trigger.type == 'event_callback'\"", ConstantSpec("1"))
	Equal(t, sendToWebhook(m, 200, "POST", name, check, slack(check)...).Challenge, "c-1")
	Equal(t, sendToWebhook(m, 401, "POST", name, check).Challenge, "")
	Equal(t, len(m.Runs(name)), 0)
}

func TestTheMethodsAndTheQueryOfAWebhook(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := applyWebhook(m, `auth: url, payload: true, methods: [GET, PUT], if: "request.query.order != '0'"`,
		ConstantSpec(`["{{ trigger }}", "{{ request.method }}", "{{ request.query }}"]`))
	address := name + "?token=" + issuedSecret

	got := sendToWebhook(m, 202, "GET", address+"&order=7", "", "Cookie", "planted=1", "X-Original-Url", address)
	Equal(t, m.WaitForResult(got.RunID), `[{"order":"7"},"GET",{"order":"7"}]`)
	got = sendToWebhook(m, 202, "PUT", address, "null", "Authorization", "Bearer planted")
	Equal(t, m.WaitForResult(got.RunID), `[null,"PUT",{}]`)

	sendToWebhook(m, 200, "GET", address+"&order=0", "")
	Contains(t, *deliveries(m, name)[0].Reason, "request.query.order != '0'")
	sendToWebhook(m, 405, "POST", address, "{}")
	Contains(t, *deliveries(m, name)[0].Reason, "The method is POST, but this webhook takes GET or PUT")
	for _, table := range []string{"runs", "deliveries"} {
		Equal(t, m.Count("SELECT count(*) FROM "+table+" r WHERE r::text ~ 'planted|whsec_'"), 0)
	}
	m.ApplyRefused(ConstantSpec(`"{{ request.headers.Accept }}"`), "lower case", "accept")
}

func TestARetryATestAndACaseReadTheSameRequest(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := applyWebhook(m, "payload: true", ConstantSpec(`"{{ request.headers['x-tag'] | fromjson }}"`))
	// The second body is too large to come with the run's row.
	var ids []string
	for _, body := range []string{"{}", `"` + strings.Repeat("x", 1<<20) + `"`} {
		_, id := m.Deliver(name, issuedSecret, body, "X-Tag", "blue")
		m.WaitForRun(id, run.Failed)
		ids = append(ids, id)
	}
	const mended = "triggers: {webhook: {enabled: true, payload: true}}\n"
	m.Apply(WorkflowYAML(name, mended+ConstantSpec(`"{{ request.headers['x-tag'] }}"`)))
	for _, id := range ids {
		Equal(t, m.WaitForResult(m.Retry(id)), `"blue"`)
	}

	_, id := m.Deliver(name, issuedSecret, "[]", "X-Tag", "green")
	m.WaitForResult(id)
	Equal(t, m.WaitForResult(m.StartTestRun(name)), `"green"`)
	m.Post("/runs/"+id+"/case", `{"evaluation": "checks", "name": "green"}`)
	Equal(t, m.Evaluate("checks", 2).Passed, 1)
}

func TestOnlyTheFilesThatARunKeepsAreStored(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const inputs = "inputs: [{name: scan, type: file, required: true}, {name: n, type: number}]\n"
	name := applyWebhook(m, `if: "trigger.n != 'skip'"`, inputs+ConstantSpec(`"{{ inputs.scan }}"`))
	const picture = "\xff\xd8\xff\xe0"
	send := func(n, end string) (int, string) {
		const part = "--b\r\nContent-Disposition: form-data; name="
		body := part + "scan; filename=a.jpg\r\n\r\n" + picture + "\r\n" + part + "unused; filename=b.txt\r\n\r\nb\r\n" +
			part + "n\r\n\r\n" + n + "\r\n" + end
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write([]byte(body))
		NoError(t, writer.Close())
		return m.Deliver(name, issuedSecret, packed.String(),
			"Content-Type", "multipart/form-data; boundary=b", "Content-Encoding", "gzip")
	}
	ignored, _ := send("skip", "--b--")
	badInput, _ := send("one", "--b--")
	cutShort, _ := send("1", "")
	Equal(t, fmt.Sprint(ignored, badInput, cutShort), "200 400 400")
	Equal(t, m.Count("SELECT count(*) FROM file_chunks"), 0)

	_, inForm := send("1", "--b--")
	_, asBody := m.Deliver(name, issuedSecret, picture, "Content-Type", "image/jpeg")
	for _, id := range []string{inForm, asBody} {
		var scan file.File
		NoError(t, json.Unmarshal([]byte(m.WaitForResult(id)), &scan))
		Equal(t, scan.Type+m.Download(scan), "image/jpeg"+picture)
	}
	Equal(t, m.Count("SELECT count(*) FROM files"), 2)
}
