package workspace

import (
	"testing"
)

func TestCleanPath(t *testing.T) {
	const refused = ""
	tests := map[string]string{
		"":               ".",
		"a/./b/":         "a/b",
		"a/../b":         "b",
		"/workspace":     ".",
		"/workspace/a":   "a",
		"/workspace/..":  refused,
		"/workspace-old": refused,
		"../a":           refused,
		"a\x00":          refused,
	}
	for name, want := range tests {
		if got, err := cleanPath(name); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}
