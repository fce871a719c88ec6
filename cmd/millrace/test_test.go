package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestEvaluationsRunWithNoServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	template, _ := os.ReadFile("../../app/service/gallery/templates/lead-routing.yaml")
	sh.write("good.yaml", string(template))
	sh.write("bad.yaml", "kind: Evaluation\nmetadata: {name: more}\nspec:\n  workflow: lead-routing\n  cases:\n"+
		"  - {name: a <b>, inputs: {email: e, message: m}, mocks: {weigh: {output: {tier: none}}}, expect: result == 'standard'}")
	out, _ := sh.run(0, "test", "good.yaml")
	Contains(t, out, "✓ Spam goes nowhere", "3 of 3")
	out, _ = sh.run(1, "test", "good.yaml", "bad.yaml", "--junit", "reports/junit.xml")
	Contains(t, out, "✗ a <b>", `result is "none"`)
	var report struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	text, _ := os.ReadFile(filepath.Join(sh.dir, "reports/junit.xml"))
	if err := xml.Unmarshal(text, &report); err != nil || len(report.Suites) != 2 {
		t.Fatalf("%v: %s", err, text)
	}
	Equal(t, fmt.Sprint(report.Suites[0].Tests, report.Suites[0].Failures, report.Suites[1].Failures), "3 0 1")
	Contains(t, report.Suites[1].Cases[0].Failure.Text, `result is "none"`)

	_, said := sh.run(2, "test", "bad.yaml")
	Contains(t, said, "none of the files")
	sh.write("typo.yaml", strings.Replace(string(template), "        tell: {output", "        tel: {output", 1))
	_, said = sh.run(2, "test", "typo.yaml")
	Contains(t, said, "typo.yaml:", `did you mean "tell"`)
}
