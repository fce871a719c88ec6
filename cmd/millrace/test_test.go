package main

import (
	"encoding/xml"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestEvaluationsRunWithNoServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	template := fileText(t, RepoPath("app/service/gallery/templates/lead-routing.yaml"))
	sh.write("good.yaml", template)
	sh.write("bad.yaml", `
kind: Evaluation
metadata: {name: more}
spec:
  workflow: lead-routing
  cases:
    - name: a <b>
      inputs: {email: e, message: m}
      mocks: {weigh: {output: {tier: none}}}
      expect: result == 'standard'`)

	out, _ := sh.run(0, "test", "good.yaml")
	Contains(t, out, "✓ Spam goes nowhere", "3 of 3")
	out, _ = sh.run(exitFailed, "test", "good.yaml", "bad.yaml", "--junit", "reports/junit.xml")
	Contains(t, out, "✗ a <b>", `result is "none"`)

	var report struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	NoError(t, xml.Unmarshal([]byte(fileText(t, sh.path("reports/junit.xml"))), &report))
	if len(report.Suites) != 2 {
		t.Fatalf("the report has %d suites, want 2", len(report.Suites))
	}
	Equal(t, report.Suites[0].Tests, 3)
	Equal(t, report.Suites[0].Failures, 0)
	Equal(t, report.Suites[1].Failures, 1)
	Contains(t, report.Suites[1].Cases[0].Failure.Text, `result is "none"`)

	_, stderr := sh.run(exitInvalid, "test", "bad.yaml")
	Contains(t, stderr, "none of the files")
	sh.write("typo.yaml", strings.Replace(template, "        tell: {output", "        tel: {output", 1))
	_, stderr = sh.run(exitInvalid, "test", "typo.yaml")
	Contains(t, stderr, "typo.yaml:", `did you mean "tell"`)
}
