package apptest

import (
	"net/http"
	"slices"
	"strings"

	"millrace/app/api"
	"millrace/app/core/run"
)

// StartRun starts a run with inputs given as JSON, and returns its id.
func (c Client) StartRun(workflow, inputs string) string {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/workflows/"+workflow+"/runs", `{"inputs": `+inputs+`}`).ID
}

// StartTestRun starts a test of the caller's draft of a workflow, and returns its id. A new workflow is named "-".
func (c Client) StartTestRun(workflow string) string {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/workflows/"+workflow+"/draft/runs", "").ID
}

// GetRun reads a run.
func (c Client) GetRun(id string) api.Run {
	c.T.Helper()
	return Get[api.Run](c, "/runs/"+id)
}

// Runs lists a workflow's runs, oldest first.
func (c Client) Runs(workflow string) []api.RunSummary {
	c.T.Helper()
	runs := List[api.RunSummary](c, "/runs?limit=1000&workflow="+workflow)
	slices.Reverse(runs)
	return runs
}

// WaitForEnd waits for a run to end with any status.
func (c Client) WaitForEnd(id string) api.Run {
	c.T.Helper()
	return Get[api.Run](c, "/runs/"+id+"?wait="+Patience.String())
}

// WaitForRun waits for a run to end, and stops the test unless it has the status.
func (c Client) WaitForRun(id string, want run.Status) api.Run {
	c.T.Helper()
	r := c.WaitForEnd(id)
	if r.Status != want {
		c.T.Fatalf("the run is %s, want %s: %.2000s", r.Status, want, toJSON(c.T, r))
	}
	return r
}

// WaitForResult waits for a run to complete, and returns its result as JSON.
func (c Client) WaitForResult(id string) string {
	c.T.Helper()
	return string(c.WaitForRun(id, run.Completed).Result)
}

// WaitForFailure waits for a run to fail, with an error that has each of the words.
func (c Client) WaitForFailure(id string, words ...string) api.Run {
	c.T.Helper()
	r := c.WaitForRun(id, run.Failed)
	Contains(c.T, *r.Error, words...)
	return r
}

// WaitUntilWaiting waits until a run has nothing to do but wait, as for a timer or a callback.
func (c Client) WaitUntilWaiting(id string) {
	c.T.Helper()
	Until(c.T, "the run to wait", func() bool { return c.GetRun(id).Status == run.Waiting })
}

// RunToCompletion runs a workflow that has to complete.
func (c Client) RunToCompletion(workflow, inputs string) api.Run {
	c.T.Helper()
	return c.WaitForRun(c.StartRun(workflow, inputs), run.Completed)
}

// RunForResult runs a workflow that has to complete, and returns its result as JSON.
func (c Client) RunForResult(workflow, inputs string) string {
	c.T.Helper()
	return c.WaitForResult(c.StartRun(workflow, inputs))
}

// RunToFailure runs a workflow that has to fail, with an error that has each of the words.
func (c Client) RunToFailure(workflow, inputs string, words ...string) api.Run {
	c.T.Helper()
	return c.WaitForFailure(c.StartRun(workflow, inputs), words...)
}

// Retry retries a run that has failed or was cancelled, and returns the id of the new run.
func (c Client) Retry(id string) string {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/runs/"+id+"/retry", "").ID
}

// Cancel cancels a run. Attempts that are under way may finish.
func (c Client) Cancel(id string) api.Run {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/runs/"+id+"/cancel", "")
}

// ForceCancel cancels a run, and aborts the attempts that are under way.
func (c Client) ForceCancel(id string) api.Run {
	c.T.Helper()
	return Must[api.Run](c, http.MethodPost, "/runs/"+id+"/cancel?force=true", "")
}

// Statuses lists a run's visits, as in "fetch:completed send:failed".
func Statuses(r api.Run) string {
	var visits []string
	for _, visit := range r.Steps {
		visits = append(visits, visit.ID+":"+string(visit.Status))
	}
	return strings.Join(visits, " ")
}
