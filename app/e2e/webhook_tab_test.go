package e2e

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"millrace/app/core/workflow"
	. "millrace/app/e2e/apptest"
)

var curlSnippet = regexp.MustCompile(`(?s)<pre id="curl">(.*?)</pre>`)

// runCurlSnippet runs the commands that a Webhook tab offers in a shell, and returns what they print.
func runCurlSnippet(t *testing.T, page, secret string) string {
	t.Helper()
	match := curlSnippet.FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("the page has no curl line: %s", page)
	}
	command := exec.CommandContext(t.Context(), "sh", "-c", html.UnescapeString(match[1]))
	command.Env = append(os.Environ(), "WEBHOOK_SECRET="+secret)
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, match[1])
	}
	return string(out)
}

func TestWebhookTabsLineSignsInEveryWay(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin").Session
	var settings []string
	for _, auth := range workflow.WebhookAuths {
		if auth != workflow.AuthHMAC {
			settings = append(settings, "auth: "+auth, "methods: [GET], auth: "+auth)
		}
	}
	for i, algorithm := range []string{"sha1", "sha256", "sha384", "sha512"} {
		const format = `methods: [%s], auth: hmac, hmac: {header: X-Mac, algorithm: %s, encoding: %s, prefix: %q}`
		settings = append(settings,
			fmt.Sprintf(format, "POST", algorithm, "hex", ""),
			fmt.Sprintf(format, workflow.WebhookMethods[i+1], algorithm, "base64", `it's "$v1" `))
	}
	const spec = `
inputs: [{name: who, default: "é's $HOME & 100%%"}]
triggers:
  webhook: {enabled: true, if: "request.headers['x-event'] == 'paid' and request.query.shop == 'a b'", %s}
steps: [{id: v, type: transform, transform: {value: "{{ inputs.who }}"}}]`
	fingerprint := regexp.MustCompile(`name="replaces" value="(\w+)"`)

	for _, setting := range settings {
		t.Run(setting, func(t *testing.T) {
			name := m.ForSubtest(t).Applyf(spec, setting)
			tab := "/workflows/" + name + "/webhook"
			if offered := fingerprint.FindStringSubmatch(admin.Read(tab)); offered != nil {
				Contains(t, runCurlSnippet(t, admin.PostAndRead(tab, url.Values{"replaces": {offered[1]}}), ""), "runId")
			}

			issued := `p&ss+"$wo'rd/100%`
			if setting == "auth: standard" { // With GET it is tried with a secret that is not base64.
				issued = "whsec_AAr/+2tleSB3aXRoIGEgTlVMIGluIGl0IQ"
			}
			Contains(t, admin.Post(tab, url.Values{"secret": {" " + issued + "\n"}}), tab)
			page := admin.Read(tab)
			NotContains(t, html.UnescapeString(page), issued)
			Contains(t, runCurlSnippet(t, page, issued), "runId")
			Equal(t, m.ForSubtest(t).WaitForResult(m.Runs(name)[0].ID), `"é's $HOME & 100%"`)
			NotContains(t, runCurlSnippet(t, page, "whsec_YW5vdGhlcg=="), "runId")
			Contains(t, admin.Read(tab), "Refused", "Answered 401")
		})
	}
}

func TestWebhookTabRefusesWhatIsNoSecret(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin").Session
	tab := "/workflows/" + m.Apply("triggers: {webhook: {enabled: true, auth: stripe}}\n"+ConstantSpec("1")) + "/webhook"
	for secret, want := range map[string]string{
		"":                      "this one has 0",
		"short":                 "this one has 5",
		"whsec_two\nlines":      "line break",
		"whsec_\u200binvisible": "invisible character",
		"sk_test_0123456789":    "API keys",
	} {
		Contains(t, admin.PostAndRead(tab, url.Values{"secret": {secret}}), want, "no secret yet", "Workbench")
	}
}
