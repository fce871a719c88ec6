package e2e

import (
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestImpossibleTriggersAreRefusedOnSave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	spec := "inputs: [{name: n, type: number, required: true}]\n" + ConstantSpec("1")
	const pollFields = "enabled: true, http: {url: 'https://feed.test'}"
	for _, test := range []struct{ triggers, wantPath, wantMessage string }{
		{`schedule: {enabled: true, inputs: {n: 1}}`, "schedule.cron", "required"},
		{`schedule: {enabled: true, cron: "0 0 31 2 *", inputs: {n: 1}}`, "schedule.cron", "never comes true"},
		{`schedule: {cron: "0 9 * * *", timezone: Europe/Lisboa}`, "schedule.timezone", "Europe/Lisbon"},
		{`schedule: {enabled: true, cron: "0 9 * * *"}`, "schedule.inputs", "required input"},
		{`schedule: {enabled: true, cron: "0 9 * * *", inputs: {n: many}}`, "schedule.inputs.n", "number"},
		{`webhook: {enabled: true, if: "inputs.n > 1"}`, "webhook.if", "it can read trigger"},
		{`webhook: {enabled: true, key: trigger.id}`, "webhook.key", "no placeholder"},
		{`webhook: {enabled: true, key: "{{ secret.K }}"}`, "webhook.key", "no run yet"},
		{`poll: {enabled: true}`, "poll.http.url", "required"},
		{`poll: {enabled: true, http: {url: "https://feed.test/{{ inputs.n }}"}}`, "poll.http.url", "no run yet"},
		{`poll: {` + pollFields + `, items: output.body}`, "poll.items", "one placeholder"},
		{`poll: {` + pollFields + `, key: "{{ trigger.id }}"}`, "poll.key", "it can read item"},
	} {
		m.ApplyRefused("triggers: {"+test.triggers+"}\n"+spec, test.wantPath, test.wantMessage)
	}

	const keyFromPayload = "settings: {concurrency: {limit: 1, key: '{{ trigger.a }}'}}\n"
	m.ApplyRefused(webhookTrigger+keyFromPayload+spec, "concurrency.key", "payload")
}
