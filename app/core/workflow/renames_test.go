package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/format"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func TestRenamesGoByContentAndPlace(t *testing.T) {
	words := strings.NewReplacer(
		"ASK", "type: approval",
		"NAP", "type: delay, delay: {seconds: 1}",
		"PAY", "type: http, http: {method: POST, url: /pay, body: {to: shop, amount: 5}}",
		"MORE", "type: http, http: {method: POST, url: /pay, body: {to: shop, amount: 50}}",
		"MAIL", "type: http, http: {method: POST, url: /mail, body: {text: hello}}",
		"; ", "}\n- {",
	)
	spec := func(steps string) *value.Object {
		document, _ := format.Open(format.File{Name: "w.yaml", Data: []byte("steps:\n- {" + words.Replace(steps) + "}")})
		return document.Object("spec")
	}
	const pays = "id: ask, ASK, next: pay; id: pay, PAY"
	const reads = `id: %[1]s, NAP, next: %[2]s; id: %[2]s, type: transform, transform: {value: "{{ steps.%[1]s.output }}"}`
	for _, c := range []struct{ name, before, after, want string }{
		{"nothing changed", pays, pays, ""},
		{"an edit", pays, "id: ask, ASK, next: pay; id: pay, MAIL", ""},
		{"a rename", pays, "id: ask, ASK, next: send; id: send, PAY", "pay:send"},
		{"a rename with an edit", pays, "id: ask, ASK, next: send; id: send, MORE", "pay:send"},
		{"a rename with a move", pays, "id: send, PAY, next: ask; id: ask, ASK", "pay:send"},
		{"a rename among needs", pays, "id: ok, ASK; id: send, MORE, needs: [ok]", "ask:ok pay:send"},
		{"another step in its place", pays, "id: ask, ASK, next: mail; id: mail, MAIL", ""},
		{"a copy", pays, "id: ask, ASK, next: pay; id: pay, MORE; id: pay_2, PAY", ""},
		{"two that fit equally", pays, "id: ask, ASK, next: [a, b]; id: a, PAY; id: b, PAY", ""},
		{"twins", "id: a, NAP, next: b; id: b, NAP", "id: y, NAP; id: x, NAP, next: y", "a:x b:y"},
		{"a step and its reader", fmt.Sprintf(reads, "a", "b"), fmt.Sprintf(reads, "x", "y"), "a:x b:y"},
		{"a swap", "id: a, PAY, next: b; id: b, MAIL", "id: b, PAY, next: a; id: a, MAIL", "a:b b:a"},
		{"an id used again", pays, "id: ask, ASK, next: send; id: send, PAY, next: pay; id: pay, MAIL", "pay:send"},
	} {
		if got := fmt.Sprint(workflow.SpecRenames(spec(c.before), spec(c.after))); got != "map["+c.want+"]" {
			t.Errorf("%s: got %s, want %q", c.name, got, c.want)
		}
	}
}
