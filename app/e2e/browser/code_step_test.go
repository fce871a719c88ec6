package browser

import "testing"

func TestBrowserACodeStepIsWrittenCheckedAndTested(t *testing.T) {
	_, b, _ := openEditor(t, twoStepsSpec)
	b.ClickOn("#node-total a")
	b.Click("Add step")
	b.Click("Code")
	b.Fill("set-code.source", "return 1 +* 2")
	b.ExpectText("#panel", "Line 1: SyntaxError")
	b.Fill("set-code.source", "console.log('weighed', 3); return '{{ kept }}'.toUpperCase()")
	b.Click("Test this step")
	b.ExpectText("#step-outcome", "{{ KEPT }}")
}
