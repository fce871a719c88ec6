package web

import (
	"context"
	"net/http"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/file"
	"millrace/app/service/trigger"
	"millrace/app/upload"
	"millrace/views"
)

const (
	// maxFormFiles and maxFormWithFiles bound the number of files in a form, and its bytes.
	maxFormFiles     = 100
	maxFormWithFiles = 16 * file.MaxBytes
)

// postWithFiles declares a form that has the fields of a workflow's inputs, and so may bring files.
func postWithFiles(pattern string, permission access.Permission, handle func(*request) error) route {
	r := post(pattern, permission, handle)
	r.takesFiles = true
	return r
}

type uploadKey struct{}

// uploadOf returns the form that storeFormFiles has read. Its Fields are nil for any other request.
func uploadOf(ctx context.Context) upload.Form {
	form, _ := ctx.Value(uploadKey{}).(upload.Form)
	return form
}

// storeFormFiles stores the files of a multipart form, if its sender has the route's permission. next gets an ordinary
// form, with each file's value in its field. This comes before handleFormOnce, which needs the whole form to know a
// repeat, and gives a handler less time than an upload may take.
func (s *Services) storeFormFiles(route route, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !upload.IsForm(r) {
			next.ServeHTTP(w, r)
			return
		}
		q := &request{Services: s, w: w, r: r, ctx: r.Context(), permission: route.permission}
		form, err := q.readUpload()
		if err != nil {
			refuse := func(answering *request) error {
				answering.caller = q.caller
				return err
			}
			recordOutcome(s.withRequest(route, refuse), r).send(w)
			return
		}
		r = r.WithContext(context.WithValue(r.Context(), uploadKey{}, form))
		r.PostForm = form.Fields
		next.ServeHTTP(w, r)
	}
}

// readUpload authorizes the request before it reads any of the body.
func (q *request) readUpload() (upload.Form, error) {
	session, err := q.loadSession(q.r)
	if err != nil {
		return upload.Form{}, err
	}
	q.caller, err = q.authorize(session)
	if err != nil {
		return upload.Form{}, err
	}
	reader := upload.FormReader{
		Store:        q.files(),
		TakesFile:    func(field string) bool { return strings.HasPrefix(field, views.InputPrefix) },
		MaxBytes:     maxFormWithFiles,
		MaxTextBytes: trigger.MaxBody,
		MaxFiles:     maxFormFiles,
	}
	return reader.Read(q.w, q.r)
}
