package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// concurrently makes the calls at the same time, and returns their statuses in ascending order, as in "200 409".
func concurrently(calls ...func() int) string {
	statuses := make([]string, len(calls))
	var all sync.WaitGroup
	for i, call := range calls {
		all.Go(func() { statuses[i] = strconv.Itoa(call()) })
	}
	all.Wait()
	slices.Sort(statuses)
	return strings.Join(statuses, " ")
}

// postCall returns a function that makes a POST to the API and returns its status.
func postCall(c Client, path, body string, headers ...string) func() int {
	return func() int {
		status, _ := c.Call("POST", path, body, headers...)
		return status
	}
}

// applyFile saves a file without offering a name for it, and returns its first resource.
func applyFile(c Client, file string) api.Resource {
	c.T.Helper()
	return Must[api.Applied](c, "POST", "/apply", file).Items[0]
}

// countRuns counts the runs of all workflows.
func countRuns(m *Server) int {
	m.T.Helper()
	return len(List[api.RunSummary](m.Client, "/runs"))
}

// firstVisit returns the details of the visit with which a run began.
func firstVisit(m *Server, runID string) api.Work {
	m.T.Helper()
	return Get[api.Work](m.Client, "/runs/"+runID+"/steps/1")
}

// transcript returns the conversation of the step with which a run began.
func transcript(m *Server, runID string) []api.Entry {
	m.T.Helper()
	return Get[api.Transcript](m.Client, "/runs/"+runID+"/steps/1/transcript").Items
}

// allPages follows a list's cursors to its end. The path must have a query already.
func allPages[T any](c Client, path string) []T {
	c.T.Helper()
	page := Get[api.List[T]](c, path)
	items := page.Items
	for page.Next != nil {
		page = Get[api.List[T]](c, path+"&cursor="+*page.Next)
		items = append(items, page.Items...)
	}
	return items
}

// requireReview makes every new version in the tenant wait for a review.
func requireReview(c Client) {
	c.T.Helper()
	c.Put("/tenant", `{"requireReview": true}`)
}

// reviewVersion approves or rejects a version as the admin, with the note "as agreed".
func reviewVersion(m *Server, kind, name string, version int, approved bool) api.Resource {
	m.T.Helper()
	path := fmt.Sprintf("/catalog/%s/%s/versions/%d/review", kind, name, version)
	return Must[api.Resource](m.Client, "POST", path, fmt.Sprintf(`{"approved": %t, "note": "as agreed"}`, approved))
}

// expectVerdicts checks the cases of an evaluation's result in order. Each verdict is either "passed",
// or phrases that the remarks of a failed case must have, separated by " … ".
func expectVerdicts(t *testing.T, result api.Result, verdicts ...string) {
	t.Helper()
	if len(result.Cases) != len(verdicts) {
		t.Fatalf("got %d cases, want %d: %+v", len(result.Cases), len(verdicts), result.Cases)
	}
	for i, c := range result.Cases {
		remarks := strings.Join(c.Remarks, "\n")
		passed := c.Status == "passed"
		if passed != (verdicts[i] == "passed") {
			t.Errorf("%s: %s, want %s: %s", c.Name, c.Status, verdicts[i], remarks)
			continue
		}
		if !passed {
			Contains(t, remarks, strings.Split(verdicts[i], " … ")...)
		}
	}
}

// inEachProtocol runs a test once for each provider of models, each time with a new server.
func inEachProtocol(t *testing.T, test func(t *testing.T, m *Server, provider string)) {
	for _, provider := range Protocols {
		t.Run(provider, func(t *testing.T) { test(t, Serve(t), provider) })
	}
}

// allowNoHosts is a change of settings that keeps steps from reaching 127.0.0.1, as the default does.
func allowNoHosts(s *app.Settings) { s.AllowHosts = nil }
