package trigger

import (
	"context"

	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
	"millrace/app/core/text"
	"millrace/app/core/value"
)

// uploads holds the files of a delivery by their ids. They stay in memory until it is known that a run needs them.
type uploads map[string]upload

type upload struct {
	file.File
	data []byte
}

// add returns the value that stands for a new file.
func (u uploads) add(name, contentType string, data []byte) *value.Object {
	described := filestore.Describe(name, contentType, data)
	u[described.ID] = upload{File: described, data: data}
	return described.Value()
}

// text returns the content of the upload that a value stands for, if there is one and it is text.
func (u uploads) text(v any) (string, bool) {
	claimed, _ := file.From(v)
	found, isUpload := u[claimed.ID]
	if !isUpload || text.IsBinaryFormat(found.data, found.Type) {
		return "", false
	}
	content, err := text.Decode(found.data, found.Type)
	return content, err == nil
}

// store stores the uploads that some values mention, and returns their ids. If it fails, it leaves none.
func (u uploads) store(ctx context.Context, files filestore.Files, kept ...any) ([]string, error) {
	if len(u) == 0 {
		return nil, nil
	}
	var stored []string
	for _, id := range file.IDsIn(string(value.Encode(kept))) {
		found, isUpload := u[id]
		if !isUpload {
			continue
		}
		if err := files.SaveDescribed(ctx, found.File, found.data); err != nil {
			files.Discard(ctx, stored)
			return nil, err
		}
		stored = append(stored, id)
	}
	return stored, nil
}
