// Package views renders the pages. Components take typed values; whatever has
// to be worked out for them is done in the Go files beside them.
package views

import (
	"cmp"
	"net/url"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
)

// Frame is what every signed-in page is drawn in.
type Frame struct {
	Caller access.Caller
	// URL is the page's own, for its links.
	URL    *url.URL
	Notice *Notice
}

// With is the page's address with one parameter changed, or removed if text is empty. A new filter starts at the first page.
func (f Frame) With(name, text string) string {
	query := f.URL.Query()
	query.Del("live")
	if name != "live" {
		query.Del("cursor")
	}
	if query.Set(name, text); text == "" {
		query.Del(name)
	}
	return (&url.URL{Path: f.URL.Path, RawQuery: query.Encode()}).String()
}

// Tone colours a notice or a badge. A run's status is one too.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
	Plain   Tone = "plain"
)

// Notice is a message at the top of a page.
type Notice struct {
	Tone     Tone
	Text     string
	Problems []problem.Problem
}

// Refusal is the notice for an error.
func Refusal(e *problem.Error) *Notice { return &Notice{Bad, e.Message, e.Problems} }

func (n *Notice) role() string {
	if n.Tone == Bad {
		return "alert"
	}
	return "status"
}

var icons = map[Tone]string{
	Good: "circle-check", Warning: "triangle-alert", Bad: "circle-x", Plain: "info",
	Tone(run.Queued): "clock", Tone(run.Running): "loader-circle", Tone(run.Waiting): "clock",
	Tone(run.Completed): "circle-check", Tone(run.Failed): "circle-x", Tone(run.Cancelled): "circle-slash", Tone(run.Skipped): "skip-forward",
}

// markIcon is for a small disc, which needs no second circle.
func markIcon(t Tone) string {
	return cmp.Or(map[Tone]string{Tone(run.Completed): "check", Tone(run.Failed): "x"}[t], icons[t])
}

// Link is a tab or a breadcrumb.
type Link struct {
	Label, URL string
	Current    bool
}

func ariaCurrent(current bool) string {
	if current {
		return "page"
	}
	return "false"
}

// WorkflowURL is a workflow's page.
func WorkflowURL(name string) string { return "/workflows/" + name }

// RunURL is a run's page.
func RunURL(id uuid.UUID) string { return "/runs/" + id.String() }

// shortID takes the end of an id, since ids made close together start alike.
func shortID(id uuid.UUID) string { return id.String()[28:] }

func title(e catalog.Entry) string { return cmp.Or(e.Title, e.Name) }
