package file

import (
	"fmt"

	"millrace/app/core/value"
)

// ListFrom returns the files of a value that is a file, or a list of files at any depth. Null and "" are left out,
// since they stand for a file that was not given. Anything else is an error, whose text is for users.
func ListFrom(v any) ([]File, error) {
	if v == nil || v == "" {
		return nil, nil
	}
	if f, isFile := From(v); isFile {
		return []File{f}, nil
	}
	items, isList := v.([]any)
	if !isList {
		return nil, fmt.Errorf("must be a file or a list of files, not %s", value.Describe(v))
	}

	var files []File
	for _, item := range items {
		found, err := ListFrom(item)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}
