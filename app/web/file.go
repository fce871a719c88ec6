package web

import (
	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
	"millrace/app/download"
)

// downloadFile sends a stored file. The "name" parameter is for one that a run has given another name.
func downloadFile(q *request) error {
	stored, err := q.files().Get(q.ctx, q.param("id"))
	if err != nil {
		return err
	}
	content, err := q.files().Open(q.ctx, stored)
	if err != nil {
		return err
	}
	if name := q.query("name"); name != "" {
		stored.Name = file.CleanName(name)
	}
	download.Serve(q.w, q.r, stored, content)
	return nil
}

// files returns the files of the caller's tenant.
func (q *request) files() filestore.Files { return q.Files.Of(q.caller.Tenant.ID) }
