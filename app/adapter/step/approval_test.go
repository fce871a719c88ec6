package step_test

import (
	"strings"
	"testing"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/run"
)

func TestApprovalAsksItsQuestion(t *testing.T) {
	ask := func(message string, terms run.Terms) run.Ask {
		return run.Ask{Question: run.Question{Message: message, Terms: terms}, Timeout: 24 * time.Hour}
	}
	const byDefault = "Approve “a”?"
	for block, want := range map[string]run.Outcome{
		`{"message": "Pay {{ inputs.n }}?"}`:      ask("Pay 5?", run.Terms{}),
		`{"allowSelf": false}`:                    ask(byDefault, run.Terms{Barred: []string{"ann@a.test"}}),
		`{"approvers": ["Admin", " Bob@a.test"]}`: ask(byDefault, run.Terms{Approvers: []string{"admin", "bob@a.test"}}),
		`{"approvers": "{{ inputs.none }}"}`:      run.Failure{Message: "approval.approvers: it comes to nobody"},
		`{"approvers": "{{ inputs.text }}"}`:      run.Failure{Message: "approval.approvers: each must be one e-mail"},
		`{"fields": [{"name": "x", "type": "number", "default": "{{ inputs.text }}"}]}`: run.Failure{
			Message: "approval.fields.0.default, once its placeholders were filled in: must be a number",
		},
	} {
		attempt := attemptAt(t, "approval", block)
		attempt.Starters = []string{"ann@a.test"}
		_, got := attempt.Execute(t.Context())
		expect(t, block, got, want)
	}
}

func TestApprovalValues(t *testing.T) {
	const declared = `[{"name": "why", "required": true}, {"name": "amount", "type": "number", "default": 5}]`
	for _, c := range []struct {
		given     string
		approved  bool
		want      string
		wantError string
	}{
		{given: `{"why": "ok"}`, approved: true, want: `{"why":"ok","amount":5}`},
		{given: `{"why": "ok", "amount": "7"}`, approved: true, want: `{"why":"ok","amount":7}`},
		{given: `{"why": "ok", "amount": ""}`, approved: true, want: `{"why":"ok"}`},
		{given: `{}`, approved: true, wantError: "values.why: is required"},
		{given: `{"why": ""}`, approved: true, wantError: "values.why: is required"},
		{given: `{"why": "ok", "amont": 1}`, approved: true, wantError: `did you mean "amount"?`},
		{given: `{}`, want: `{"amount":5}`},
		{given: `{"why": "no", "amount": "lots", "other": 1}`, want: `{"why":"no","amount":5}`},
	} {
		got, err := step.ApprovalValues(declared, object(t, c.given), c.approved)
		if c.wantError != "" {
			if err == nil || !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("%s: got the error %v, want %s", c.given, err, c.wantError)
			}
		} else if err != nil || string(got) != c.want {
			t.Errorf("%s: got %s and %v, want %s", c.given, got, err, c.want)
		}
	}
}
