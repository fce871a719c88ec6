package testrun

import (
	"fmt"
	"path"

	"millrace/app/adapter/callback"
	"millrace/app/adapter/step"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// A case that was saved from a run reads stand-ins in place of what differs from run to run. So all that its steps
// send can be compared exactly, whatever a template makes of an id. Stored cases hold the stand-ins, so they never change.
const (
	// StandInRunID stands for run.id.
	StandInRunID = "00000000-0000-7000-8000-000000000000"
	// standInServer is an address that can't exist.
	standInServer = "https://millrace.invalid"
	standInRunURL = standInServer + "/runs/" + StandInRunID
)

// standInCallback stands for the address of a workflow's wait step.
// It has the step's place among them, which a rename leaves alone.
func standInCallback(index int) string {
	return fmt.Sprintf("%s%s/stand-in-%d", standInServer, callback.Prefix, index+1)
}

// StandIns lists the texts that are peculiar to a run, each followed by its stand-in, as strings.NewReplacer takes them.
func (t *Tests) StandIns(r *history.Run) []string {
	var pairs []string
	for i, id := range r.Definition.CallbackSteps() {
		address := t.callbacks.Of(callback.Wait{Origin: r.OriginID(r.ID), Step: id})
		pairs = append(pairs, address, standInCallback(i))
		pairs = append(pairs, path.Base(address), path.Base(standInCallback(i)))
	}
	return append(pairs, t.runURL(r.ID), standInRunURL, r.ID.String(), StandInRunID)
}

// useStandIns changes what a step's templates read to what they read in the recorded run. The clock stands still.
func useStandIns(data *step.Data, recording *resource.Recording, def *workflow.Definition) {
	data.RunID = StandInRunID
	data.URL = standInRunURL
	data.Now = recording.At
	data.Callbacks = value.NewObject()
	for i, id := range def.CallbackSteps() {
		data.Callbacks.Set(id, standInCallback(i))
	}
	data.Env = data.Env.Without() // A copy, since all runs share the server's.
	for name, v := range recording.Env.All() {
		data.Env.Set(name, v)
	}
}
