package file

import (
	"regexp"

	"millrace/app/core/value"
)

// Within lists the files that a value holds at any depth, in order. A file that it holds again is listed once.
func Within(v any) []File {
	var files []File
	seen := map[File]bool{}
	var visit func(any)
	visit = func(v any) {
		if f, isFile := From(v); isFile {
			if !seen[f] {
				files = append(files, f)
			}
			seen[f] = true
			return
		}
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				visit(item)
			}
		case *value.Object:
			for _, member := range v.All() {
				visit(member)
			}
		}
	}
	visit(v)
	return files
}

// spelledPattern matches a flat JSON object that begins as a file's value does.
var spelledPattern = regexp.MustCompile(`\{\s*"file":\s*"` + IDPrefix + `\w+"(?:[^"{}]|"(?:[^"\\]|\\.)*")*\}`)

// NamedIn finds the files that a template has written into a text, as JSON. It returns them, and the text with each
// one's name in its place.
func NamedIn(text string) (named string, files []File) {
	var values []any
	named = spelledPattern.ReplaceAllStringFunc(text, func(spelled string) string {
		v, _ := value.Parse([]byte(spelled)) // What is not JSON is no file either.
		f, isFile := From(v)
		if !isFile {
			return spelled
		}
		values = append(values, v)
		return f.Name
	})
	return named, Within(values)
}
