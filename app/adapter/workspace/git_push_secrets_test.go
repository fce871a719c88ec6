package workspace

import (
	"strings"
	"testing"

	"millrace/app/adapter/secret"
)

func TestFileWithSecret(t *testing.T) {
	var masker secret.Masker
	masker.Add("hush-hush-77")
	tests := map[string]struct{ patch, want string }{
		"none":                {patch: "+++ a\n>fine\n"},
		"only removed":        {patch: "+++ a\n-hush-hush-77\n"},
		"in the first of two": {patch: "+++ a\n>hush-hush-77\n+++ b\n>fine\n", want: "a"},
		"after a fake header": {patch: "+++ a\n>+++ b\n>hush-hush-77\n", want: "a"},
		"in a name":           {patch: "+++ hush-hush-77\n>fine\n", want: "hush-hush-77"},
		"in UTF-16":           {patch: "+++ a\n>" + strings.Join(strings.Split("hush-hush-77", ""), "\x00") + "\n", want: "a"},
		"across two chunks":   {patch: "+++ a\n>" + strings.Repeat(".", scanChunkBytes-5) + "hush-hush-77\n", want: "a"},
	}
	for name, test := range tests {
		if got, err := fileWithSecret(strings.NewReader(test.patch), &masker); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}
