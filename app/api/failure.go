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

// Problem converts back, for a client.
func (p Problem) Problem() problem.Problem {
	return problem.Problem{File: p.File, Line: p.Line, Path: problem.Path{p.Path}, Message: p.Message, Warning: p.Warning}
}

func newFailure(e *problem.Error) *Failure {
	return &Failure{Title: http.StatusText(int(e.Code)), Status: int(e.Code), Detail: e.Message, Problems: each(e.Problems, newProblem)}
}

// Refusal converts back, for a client.
func (f *Failure) Refusal() *problem.Error {
	return &problem.Error{Code: problem.Code(f.Status), Message: f.Detail, Problems: each(f.Problems, Problem.Problem)}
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

func (s *server) refuse(status int, detail string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		newFailure(problem.New(problem.Code(status), "%s", detail)).write(w)
	}
}

// huma's own refusals take our shape, which also keeps it from quoting the request back.
func init() {
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
		err := huma.NewError(status, message, causes...)
		if failure, ok := err.(*Failure); ok && ctx != nil {
			addFieldHints(ctx.Operation(), failure)
		}
		return err
	}
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		refusal := problem.New(problem.Code(status), "%s", message)
		switch status {
		case http.StatusBadRequest, http.StatusUnprocessableEntity:
			refusal = problem.New(problem.Invalid, "The request is not valid (%s). %s/openapi.json describes what this call takes.", message, Prefix)
		case http.StatusRequestEntityTooLarge:
			refusal = trigger.ErrTooLarge
		}
		failure := newFailure(refusal)
		var unknown []Problem
		for _, cause := range causes {
			p := Problem{Message: fmt.Sprint(cause)}
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				p = Problem{Path: strings.TrimPrefix(detail.Location, "body."), Message: detail.Message}
			}
			if p.Message == "unexpected property" {
				p.Path, p.Message = value.Shorten(p.Path, 80), unknownField
				unknown = append(unknown, p)
			}
			failure.Problems = append(failure.Problems, p)
		}
		if unknown != nil {
			failure.Detail = notTaken(unknown)
		}
		return failure
	}
}
