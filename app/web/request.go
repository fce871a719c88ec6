package web

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/service/trigger"
	"millrace/views"
)

// request is one call of a handler.
type request struct {
	*Services
	w          http.ResponseWriter
	r          *http.Request
	ctx        context.Context
	permission access.Permission
	caller     access.Caller
	// kind is set on the routes that every kind of resource has.
	kind  views.Kind
	begun bool
}

// parseForm leaves an upload unread. A stranger gets far less room than a member.
func (q *request) parseForm(stranger bool) error {
	limit := int64(trigger.MaxBody)
	if stranger {
		limit = maxStrangerForm
	}
	q.r.Body = http.MaxBytesReader(q.w, q.r.Body, limit)
	if err := q.r.ParseForm(); err != nil {
		return problem.New(problem.TooLarge, "The form can't be read, or is larger than its limit of %d KiB. Go back and send less.", limit>>10)
	}
	return nil
}

// form returns a field with the newlines that were typed; browsers send each as CR LF.
func (q *request) form(name string) string {
	return strings.ReplaceAll(q.r.PostForm.Get(name), "\r\n", "\n")
}

func (q *request) query(name string) string { return q.r.URL.Query().Get(name) }
func (q *request) param(name string) string { return chi.URLParam(q.r, name) }

// id is uuid.Nil if it is malformed. Nothing has that id, so the answer is a plain 404.
func (q *request) id() uuid.UUID {
	if id, err := uuid.Parse(q.param("id")); err == nil {
		return id
	}
	return uuid.Nil
}

func (q *request) page(limit int) paging.Request {
	return paging.Request{Cursor: q.query("cursor"), Limit: limit}
}

func (q *request) fromScript() bool { return q.r.Header.Get("HX-Request") != "" }

func (q *request) number(name string) int {
	n, _ := strconv.Atoi(q.query(name)) // Absent is 0, which is what each of these defaults to.
	return n
}

func (q *request) formNumber(name string) int {
	n, _ := strconv.ParseInt(q.form(name), 10, 32) // Absent is 0.
	return int(n)
}
