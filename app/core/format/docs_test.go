package format_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/workflow"
)

// knownTo returns what an example may refer to. One with envelopes must define every resource that it names, apart
// from secrets, which no file can define. The references of a workflow without an envelope are not checked.
func knownTo(example []byte) field.Known {
	if !regexp.MustCompile(`\bkind"?:`).Match(example) {
		return field.Known{}
	}
	var secrets []string
	for _, use := range regexp.MustCompile(`secret\.([\w-]+)`).FindAllSubmatch(example, -1) {
		secrets = append(secrets, string(use[1]))
	}
	return field.Known{Catalog: field.Catalog{workflow.SecretKind: secrets}}
}

func TestTheExamplesInTheDocsAreValid(t *testing.T) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```(?:yaml|jsonc?)\n(.*?)```").FindAllSubmatch(text, -1) {
			examples++
			_, problems := format.Read([]format.File{{Name: page, Data: block[1]}}, knownTo(block[1]))
			for _, p := range problems.All() {
				t.Errorf("in the example that starts %.40q: %s", block[1], p)
			}
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}
