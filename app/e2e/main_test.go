package e2e

import (
	"testing"

	"millrace/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// Specs with one step, to be filled in with that step's block or fields.
const (
	httpStep     = "inputs: [{name: x, type: any}]\nstart: a\nsteps: [{id: a, type: http, retry: {initialIntervalSeconds: 0}, http: {%s}}]"
	approvalStep = "start: ask\nsteps: [{id: ask, type: approval, ifTrue: go, approval: {%s}}, {id: go, type: transform, transform: {value: went}}]"
	constant     = "start: v\nsteps: [{id: v, type: transform, transform: {value: %s}}]"
)
