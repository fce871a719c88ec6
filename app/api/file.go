package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"millrace/app/adapter/filestore"
	"millrace/app/core/access"
	"millrace/app/core/file"
	"millrace/app/download"
	"millrace/app/upload"
)

var fileBody = &huma.RequestBody{
	Description: "The file's bytes. Without a Content-Type, the type is told from them and from the name.",
	Content:     map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{Type: "string", Format: "binary"}}},
}

type uploadFileInput struct {
	Name    string `query:"name" doc:"The file's name, such as invoice.pdf."`
	request *http.Request
}

// Resolve implements huma.Resolver.
func (in *uploadFileInput) Resolve(ctx huma.Context) []error {
	request, w := humachi.Unwrap(ctx)
	upload.Stream(w, request)
	in.request = request
	return nil
}

func (s *server) fileRoutes() {
	handle(s, route{
		id:         "upload-file",
		method:     http.MethodPost,
		path:       "/files",
		permission: access.Trigger,
		status:     http.StatusCreated,
		body:       fileBody,
		summary:    "Store a file. The answer is the value that stands for it, as in a run's inputs",
	}, s.uploadFile)
	handleResponse(s, route{
		id:         "download-file",
		method:     http.MethodGet,
		path:       "/files/{id}",
		permission: access.Read,
		summary:    "Read a file's bytes",
	}, s.downloadFile)
}

func (s *server) uploadFile(ctx context.Context, caller access.Caller, in *uploadFileInput) (file.File, error) {
	if in.request.ContentLength > file.MaxBytes {
		return file.File{}, filestore.ErrTooLarge
	}
	return s.Files.Of(caller.Tenant.ID).Save(ctx, in.Name, in.request.Header.Get("Content-Type"), in.request.Body)
}

func (s *server) downloadFile(ctx context.Context, caller access.Caller, in *IDPath) (*huma.StreamResponse, error) {
	files := s.Files.Of(caller.Tenant.ID)
	stored, err := files.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	content, err := files.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		request, w := humachi.Unwrap(ctx)
		download.Serve(w, request, stored, content)
	}}, nil
}
