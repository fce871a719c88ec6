package views

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseGitDiff(t *testing.T) {
	const diff = `diff --git a/my notes.txt b/my notes.txt
--- a/my notes.txt
+++ b/my notes.txt
@@ -1,2 +1,2 @@
 kept
-old
+new
@@ -9 +9,2 @@
+--- added
diff --git a/before b/after.go
rename from before
rename to after.go
diff --git a/logo.png b/logo.png
new file mode 100644
Binary files /dev/null and b/logo.png differ
`
	want := []changedFile{
		{name: "my notes.txt", added: 2, removed: 1, lines: []diffLine{
			{number: "1", text: "kept"},
			{tone: Bad, sign: "−", text: "old"},
			{tone: Good, number: "2", sign: "+", text: "new"},
			hunkSeparator,
			{tone: Good, number: "9", sign: "+", text: "--- added"},
		}},
		{name: "after.go", change: "renamed from before"},
		{name: "logo.png", change: "new · binary"},
	}

	files, truncated := parseGitDiff(diff)
	if truncated || len(files) != len(want) {
		t.Fatalf("got %d files, truncated: %v", len(files), truncated)
	}
	for i, file := range files {
		if !reflect.DeepEqual(*file, want[i]) {
			t.Errorf("got %+v, want %+v", *file, want[i])
		}
	}
}

func TestALongGitDiffIsCountedWholeAndShownInPart(t *testing.T) {
	files, truncated := parseGitDiff("diff --git a/x b/x\n@@ -0,0 +1 @@\n" + strings.Repeat("+line\n", maxDiffLines+1))
	if !truncated || files[0].added != maxDiffLines+1 || len(files[0].lines) != maxDiffLines {
		t.Errorf("counted %d lines and kept %d, truncated: %v", files[0].added, len(files[0].lines), truncated)
	}
}
