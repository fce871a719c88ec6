package format_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestTheExamplesInTheDocsAreValid(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```(?:yaml|json)\n(.*?)```").FindAllSubmatch(text, -1) {
			examples++
			if _, problems := read(string(block[1])); problems != "" {
				t.Errorf("%s:\n%s", page, problems)
			}
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}
