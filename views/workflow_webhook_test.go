package views

import (
	"strings"
	"testing"

	"millrace/app/core/value"
)

func TestWithValueAtLeavesTheOriginalAlone(t *testing.T) {
	const original = `{"a":{"b":1}}`
	root := decoded(original)
	for path, want := range map[string]value.JSON{
		"c":         `{"a":{"b":1},"c":"x"}`,
		"a.b":       `{"a":{"b":"x"}}`,
		"list.0.id": `{"a":{"b":1},"list":[{"id":"x"}]}`,
		"a.0":       `{"a":{"b":1,"0":"x"}}`,
	} {
		if got := value.Encode(withValueAt(root, strings.Split(path, "."), "x")); got != want {
			t.Errorf("at %s: got %s, want %s", path, got, want)
		}
	}
	if got := value.Encode(root); got != original {
		t.Errorf("the original became %s", got)
	}
}
