package apptest

import (
	"net/http"
	"net/url"

	"millrace/app/core/file"
)

// Upload stores a file, and has the server tell its type.
func (c Client) Upload(name, content string) file.File {
	c.T.Helper()
	return Must[file.File](c, http.MethodPost, "/files?name="+url.QueryEscape(name), content)
}

// Download returns a file's bytes.
func (c Client) Download(f file.File) string {
	c.T.Helper()
	return c.GetText("/files/" + f.ID)
}

// FileInput returns the inputs of a run whose input "f" is a file.
func (c Client) FileInput(f file.File) string {
	c.T.Helper()
	return `{"f":` + toJSON(c.T, f) + `}`
}
