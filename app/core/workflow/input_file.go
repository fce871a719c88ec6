package workflow

import (
	"fmt"

	"millrace/app/core/file"
	"millrace/app/core/value"
)

// FileInput is the type of an input that takes a file.
const FileInput = "file"

// IsFile reports whether the input takes a file.
func (in Input) IsFile() bool { return in.Type == FileInput }

// Files returns those of the inputs that take a file.
func (inputs Inputs) Files() Inputs {
	var files Inputs
	for _, in := range inputs {
		if in.IsFile() {
			files = append(files, in)
		}
	}
	return files
}

// AsFile reads what was given for an input that takes a file: a file's value, or JSON text that spells one.
// Only the store can tell whether that file exists.
func AsFile(given any) (file.File, bool) {
	if text, isText := given.(string); isText {
		given, _ = value.Parse([]byte(text)) // Text that is not JSON is no file either.
	}
	return file.From(given)
}

func convertFile(v any) (any, error) {
	f, ok := AsFile(v)
	if !ok {
		const message = "must be a file, not %s; upload one, and give the whole value that stands for it: " +
			"{file, name, type, size, sha256}"
		return nil, fmt.Errorf(message, value.Describe(v))
	}
	if f.Size > file.MaxBytes {
		return nil, fmt.Errorf("is larger than the limit of %d GiB; split the file", file.MaxBytes>>30)
	}
	return f.Value(), nil
}
