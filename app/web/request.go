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

// request is what a handler is given: the services, the HTTP request and response, and the caller.
type request struct {
	*Services
	w          http.ResponseWriter
	r          *http.Request
	ctx        context.Context
	permission access.Permission
	caller     access.Caller
	// kind is set on the routes that every kind of resource has.
	kind views.Kind
	// headerWritten is set once the status of an HTML response has been sent.
	headerWritten bool
}

// fromScript reports whether a script of the page sent the request, and not the browser itself.
func (q *request) fromScript() bool { return q.r.Header.Get("HX-Request") != "" }

// parseForm reads a URL-encoded body, and leaves an upload unread. A route that needs no sign-in has a far lower limit.
func (q *request) parseForm() error {
	if q.permission == anyone {
		return q.parseFormWithin(maxAnonymousForm)
	}
	return q.parseFormWithin(trigger.MaxBody)
}

func (q *request) parseFormWithin(limit int64) error {
	q.r.Body = http.MaxBytesReader(q.w, q.r.Body, limit)
	if err := q.r.ParseForm(); err != nil {
		return problem.New(problem.TooLarge,
			"The form can't be read, or is larger than its limit of %d KiB. Go back and send less.", limit>>10)
	}
	return nil
}

// form returns a field of the form. Browsers send each line break as CR LF, which it turns back into LF.
func (q *request) form(name string) string {
	return strings.ReplaceAll(q.r.PostForm.Get(name), "\r\n", "\n")
}

// formInt returns a field of the form as a number, or 0 if it is missing or malformed.
func (q *request) formInt(name string) int {
	n, _ := strconv.ParseInt(q.form(name), 10, 32)
	return int(n)
}

// query returns a parameter of the query string.
func (q *request) query(name string) string { return q.r.URL.Query().Get(name) }

// queryInt returns a parameter of the query string as a number, or 0 if it is missing or malformed.
func (q *request) queryInt(name string) int {
	n, _ := strconv.Atoi(q.query(name))
	return n
}

// queryID returns a parameter of the query string as an id, or uuid.Nil if it is missing or malformed.
func (q *request) queryID(name string) uuid.UUID { return parseID(q.query(name)) }

// param returns a parameter of the route's pattern.
func (q *request) param(name string) string { return chi.URLParam(q.r, name) }

// paramInt returns a parameter of the route's pattern as a number, or 0 if it is malformed. Versions and transcript
// entries count from 1, so a malformed number leads to a 404.
func (q *request) paramInt(name string) int {
	n, _ := strconv.Atoi(q.param(name))
	return n
}

// id returns the route's {id}, or uuid.Nil if it is malformed. Nothing has that id, so it leads to a 404.
func (q *request) id() uuid.UUID { return parseID(q.param("id")) }

// page returns the request for the page of a list that the "cursor" parameter names.
func (q *request) page(limit int) paging.Request {
	return paging.Request{Cursor: q.query("cursor"), Limit: limit}
}

// parseID returns uuid.Nil for a malformed id.
func parseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// parseIDs leaves out the texts that are not ids.
func parseIDs(texts []string) []uuid.UUID {
	var ids []uuid.UUID
	for _, text := range texts {
		if id := parseID(text); id != uuid.Nil {
			ids = append(ids, id)
		}
	}
	return ids
}
