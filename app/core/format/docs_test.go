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

// knownTo holds an example with envelopes to defining all that it names, but for secrets, which no file can.
// A bare workflow, as every goagents or tasks file is, relies on a server for the rest too.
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
