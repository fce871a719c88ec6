package apptest

import (
	"fmt"
	"net/http"
	"strings"

	"millrace/app/api"
)

// EvaluationYAML is an Evaluation of a workflow. rest is the rest of its spec, such as its cases.
func EvaluationYAML(name, workflow, rest string) string {
	spec := "workflow: " + workflow + "\n" + strings.TrimSpace(rest)
	return fmt.Sprintf("kind: Evaluation\nmetadata: {name: %s}\nspec:\n%s\n---\n", name, indent(spec))
}

// Evaluate runs an evaluation on a version of its workflow, and waits for the result. Version 0 is the latest.
func (c Client) Evaluate(evaluation string, version int) api.Result {
	c.T.Helper()
	started := Must[api.Result](c, http.MethodPost, fmt.Sprintf("/evaluations/%s/results?version=%d", evaluation, version), "")
	return Get[api.Result](c, "/results/"+started.ID.String()+"?wait="+Patience.String())
}

// RunAndSaveCase runs a workflow to completion, and saves the run as the case "saved" of the evaluation WORKFLOW-cases.
func (c Client) RunAndSaveCase(workflow string) {
	c.T.Helper()
	r := c.RunToCompletion(workflow, `{}`)
	c.Post("/runs/"+r.ID+"/case", `{"name": "saved"}`)
}
