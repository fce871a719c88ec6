package apptest

import (
	"fmt"
	"strings"
)

// Values for a step's retry field.
const (
	NoRetry  = "retry: {maximumAttempts: 1}"
	OneRetry = "retry: {maximumAttempts: 2, initialIntervalSeconds: 0}"
)

// WorkflowYAML gives a spec a name.
func WorkflowYAML(name, spec string) string {
	return fmt.Sprintf("kind: AgenticWorkflow\nmetadata: {name: %s}\nspec:\n%s\n---\n", name, indent(spec))
}

// CredentialYAML is an ApiCredential with a bearer secret.
func CredentialYAML(name, url, secret string) string {
	return fmt.Sprintf(`kind: ApiCredential
metadata: {name: %s}
spec: {baseUrl: %q, auth: {type: bearer, secret: %s}}
---
`, name, url, secret)
}

// ConstantSpec is one transform step, v, that gives a value. The value is YAML.
func ConstantSpec(value string) string {
	return fmt.Sprintf("start: v\nsteps: [{id: v, type: transform, transform: {value: %s}}]", value)
}

// HTTPSpec is one http step, a, with the given fields in its block. It retries at once, and has an input x of any type.
func HTTPSpec(fields string) string {
	return fmt.Sprintf(`inputs: [{name: x, type: any}]
start: a
steps: [{id: a, type: http, retry: {initialIntervalSeconds: 0}, http: {%s}}]`, fields)
}

// ApprovalSpec is an approval, ask, with the given fields in its block. If that is granted, the step go gives "went".
func ApprovalSpec(fields string) string {
	return fmt.Sprintf(`start: ask
steps:
  - {id: ask, type: approval, ifTrue: go, approval: {%s}}
  - {id: go, type: transform, transform: {value: went}}`, fields)
}

// IntegrationSpec is one integration step, a, that uses the credential "api" and retries once. It has an input t.
func IntegrationSpec(provider, action, with string) string {
	return fmt.Sprintf(`inputs: [{name: t}]
steps:
  - id: a
    type: integration
    %s
    integration: {provider: %s, action: %s, apiCredential: api, with: {%s}}`, OneRetry, provider, action, with)
}

// PaymentYAML is the workflow "pay": an approval, and then a step with the given id that posts an amount to url.
func PaymentYAML(stepID, url string, amount int) string {
	return WorkflowYAML("pay", fmt.Sprintf(`steps:
  - {id: ask, type: approval, next: %[1]s}
  - id: %[1]s
    name: Pay
    type: http
    http: {method: POST, url: "%[2]s", headers: {X-Ref: one}, body: {to: shop, amount: %[3]d, currency: EUR}}`,
		stepID, url, amount))
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(text, "\n", "\n  ")
}
