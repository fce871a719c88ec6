package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"millrace/app/core/file"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

// renamingSpec gives its file another name, which makes it one that the run has made.
const renamingSpec = `
inputs: [{name: scan, type: file, required: true}, {name: who}]
steps:
  - id: copy
    type: transform
    transform:
      value:
        file: "{{ inputs.scan.file }}"
        name: copy.txt
        type: "{{ inputs.scan.type }}"
        size: "{{ inputs.scan.size }}"
        sha256: "{{ inputs.scan.sha256 }}"
result: "{{ inputs.who }} sent {{ inputs.scan.name }} of {{ inputs.scan.size }}"
`

func TestALocalRunTakesAFileAndSavesThoseThatItMakes(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("rename.yaml", renamingSpec)
	sh.write("scan.txt", "new")
	NoError(t, os.Mkdir(sh.path("millrace-files"), 0o700))
	sh.write("millrace-files/copy.txt", "old")

	out, progress := sh.run(0, "run", "rename.yaml", "-i", "scan=@scan.txt", "-i", "who=@scan.txt")
	Equal(t, out, "@scan.txt sent scan.txt of 3\n")
	Contains(t, progress, "Saved millrace-files/copy-2.txt")
	NotContains(t, progress, "Saved millrace-files/scan.txt")
	Equal(t, fileText(t, sh.path("millrace-files/copy-2.txt")), "new")
	Equal(t, fileText(t, sh.path("millrace-files/copy.txt")), "old")

	for given, cause := range map[string]string{"@none.txt": "no such file", "scan.txt": "as in @scan.txt", "@.": "is a folder"} {
		_, refusal := sh.run(exitInvalid, "run", "rename.yaml", "-i", "scan="+given)
		Contains(t, refusal, "inputs.scan", cause)
	}
}

func TestStartUploadsAFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL, "MILLRACE_TOKEN="+m.Token)
	sh.write("scan.txt", "new")
	out, _ := sh.run(0, "start", m.Apply(renamingSpec), "-i", "scan=@scan.txt", "-i", "who=@you", "--wait")
	Equal(t, out, "@you sent scan.txt of 3\n")
}

func TestACaseFindsItsFileBesideItsEvaluation(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("scan.txt", "new")
	elsewhere := func(letter, name string) value.JSON {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte("new")))
		return value.Encode(file.File{ID: file.IDPrefix + strings.Repeat(letter, 26), Name: name, Size: 3, SHA256: hash}.Value())
	}
	sh.write("rename.yaml", renamingSpec)
	sh.write("cases.yaml", EvaluationYAML("cases", "rename", fmt.Sprintf(`cases:
  - {name: beside, inputs: {scan: %s}, expect: "'BBBB' not in inputs.scan.file"}
  - {name: absent, inputs: {scan: %s}, expect: "'CCCC' in inputs.scan.file"}`,
		elsewhere("B", "scan.txt"), elsewhere("C", "other.txt"))))
	out, _ := sh.run(0, "test", "rename.yaml", "cases.yaml")
	Contains(t, out, "2 of 2 cases passed")
}
