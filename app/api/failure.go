package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/trigger"
)

const problemType = "application/problem+json"

// Failure is an RFC 9457 problem.
type Failure struct {
	Title    string    `json:"title"`
	Status   int       `json:"status"`
	Detail   string    `json:"detail" doc:"What happened, and what to do."`
	Problems []Problem `json:"errors,omitempty"`
}

// Problem is one mistake in what was sent.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

func newProblem(p problem.Problem) Problem {
	return Problem{File: p.File, Line: p.Line, Path: p.Path.String(), Message: p.Message, Warning: p.Warning}
}

// Problem converts p back to the type that the server began with. Clients of the API use it.
func (p Problem) Problem() problem.Problem {
	return problem.Problem{
		File:    p.File,
		Line:    p.Line,
		Path:    problem.Path{p.Path},
		Message: p.Message,
		Warning: p.Warning,
	}
}

func newFailure(e *problem.Error) *Failure {
	return &Failure{
		Title:    http.StatusText(int(e.Code)),
		Status:   int(e.Code),
		Detail:   e.Message,
		Problems: convertAll(e.Problems, newProblem),
	}
}

// Refusal converts f back to the error that the server began with. Clients of the API use it.
func (f *Failure) Refusal() *problem.Error {
	return &problem.Error{
		Code:     problem.Code(f.Status),
		Message:  f.Detail,
		Problems: convertAll(f.Problems, Problem.Problem),
	}
}

func (f *Failure) Error() string { return f.Detail }

// GetStatus implements huma.StatusError.
func (f *Failure) GetStatus() int { return f.Status }

// ContentType implements huma.ContentTypeFilter.
func (f *Failure) ContentType(string) string { return problemType }

func (f *Failure) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(f.Status)
	_ = json.NewEncoder(w).Encode(f) // It fails only if the caller has gone.
}

// writeError answers with an error, where huma doesn't do that.
func (s *server) writeError(w http.ResponseWriter, err error) {
	if problem.Is(err, problem.Unauthorized) {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	newFailure(s.Explain(err)).write(w)
}

// alwaysRefuse returns a handler that answers every request with the same failure.
func alwaysRefuse(status int, detail string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		newFailure(problem.New(problem.Code(status), "%s", detail)).write(w)
	}
}

// init makes huma's own refusals Failures too, which also keeps it from quoting the request back.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		return failureFromHuma(status, message, causes)
	}
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
		failure := failureFromHuma(status, message, causes)
		if ctx != nil {
			addFieldHints(ctx.Operation(), failure)
		}
		return failure
	}
}

func failureFromHuma(status int, message string, causes []error) *Failure {
	var refusal *problem.Error
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		refusal = problem.New(problem.Invalid,
			"The request is not valid (%s). %s/openapi.json describes what this call takes.", message, Prefix)
	case http.StatusRequestEntityTooLarge:
		refusal = trigger.ErrTooLarge
	default:
		refusal = problem.New(problem.Code(status), "%s", message)
	}
	failure := newFailure(refusal)

	var unknown []Problem
	for _, cause := range causes {
		p := Problem{Message: fmt.Sprint(cause)}
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			p = Problem{Path: strings.TrimPrefix(detail.Location, "body."), Message: detail.Message}
		}
		if p.Message == "unexpected property" {
			p = Problem{Path: value.Shorten(p.Path, maxQuoted), Message: unknownField}
			unknown = append(unknown, p)
		}
		failure.Problems = append(failure.Problems, p)
	}
	if unknown != nil {
		failure.Detail = describeUnknown(unknown)
	}
	return failure
}
