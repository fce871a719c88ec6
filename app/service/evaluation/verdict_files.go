package evaluation

import (
	"millrace/app/core/file"
	"millrace/app/core/value"
)

// standInFileID takes the place of a file's id in what a case compares.
const standInFileID = "[file]"

// withoutFileIDs replaces the id of each file in a value. A file that a step makes has another id in each run,
// so files are compared by their names, types and hashes.
func withoutFileIDs(v any) any {
	return value.MapText(v, func(text string) string { return file.ReplaceIDs(text, standInFileID) })
}

// withoutIDs returns a value without the ids that differ from run to run.
func (log *callLog) withoutIDs(v any) any { return withoutFileIDs(log.withoutChildIDs(v)) }

// comparableCalls returns a step's calls without the ids that differ from run to run.
func (log *callLog) comparableCalls(path string) []any {
	calls, _ := withoutFileIDs(log.byStep.List(path)).([]any)
	return calls
}
