package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/workspace"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/queue"
	"millrace/db"
)

func newIdleEngine() *Engine {
	return New(Config{Queue: queue.New(queue.Config{}), Host: &workspace.Host{ID: "here"}})
}

func TestEveryStepTypesQueueHasWorkers(t *testing.T) {
	workers := newIdleEngine().workers()
	for _, stepType := range workflow.StepTypes {
		if !slices.ContainsFunc(workers, func(w queue.Workers) bool { return w.Queue == string(stepType.Queue) && w.Count > 0 }) {
			t.Errorf("nobody works the queue %q of the step type %s", stepType.Queue, stepType.Name)
		}
	}
}

// Jobs outlive a release, and a timer is deleted by its arguments.
func TestJobsAreStoredAsReleased(t *testing.T) {
	const id = "ffffffff-ffff-ffff-ffff-ffffffffffff"
	task := target{RunID: uuid.Max, Ref: run.Ref{Visit: 1, Try: 2}}
	for want, args := range map[string]queue.Args{
		`attempt {"run":"ID","visit":1,"try":2}`:              attemptArgs{target: task},
		`timer {"run":"ID","visit":1,"try":2}`:                timerArgs{task},
		`alert {"run":"ID","visit":1,"try":2}`:                errorWorkflowArgs{task},
		`turn {"run":"ID","visit":1,"try":2,"refusal":"why"}`: slotGrantedArgs{target: task, Refusal: "why"},
	} {
		if got := args.Kind() + " " + db.EncodeJSON(args); got != strings.ReplaceAll(want, "ID", id) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnAlarmHandlerMustBeCompleteAndTheOnlyOne(t *testing.T) {
	handle := func(context.Context, Alarm, time.Time) error { return nil }
	for _, c := range []struct {
		handler AlarmHandler
		want    string
	}{
		{AlarmHandler{Kind: "new", Workers: 1}, "needs a Kind, Workers and Handle"},
		{AlarmHandler{Kind: "new", Handle: handle}, "needs a Kind, Workers and Handle"},
		{AlarmHandler{Kind: callbackAlarm, Workers: 1, Handle: handle}, "already have a handler"},
	} {
		got := panicOf(func() { newIdleEngine().HandleAlarms(c.handler) })
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.handler.Kind, got, c.want)
		}
	}
}

func panicOf(do func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	do()
	return ""
}

func TestAnAlarmOfAnUnknownKindGoesToNoHandler(t *testing.T) {
	err := newIdleEngine().handleAlarm(t.Context(), queue.Job[Alarm]{Args: Alarm{For: "unknown"}})
	if err == nil || !strings.Contains(err.Error(), `no handler is registered for "unknown"`) {
		t.Errorf("got %v", err)
	}
}

func TestAHookHearsEachChangeOfStatusOnce(t *testing.T) {
	e := newIdleEngine()
	var heard []string
	e.OnRunEvent(func(_ *Tx, event RunEvent) {
		heard = append(heard, fmt.Sprint(event.From, " to ", event.State.Status))
	})
	tx := e.newTransaction(nil, time.Now())
	r := &lockedRun{def: &workflow.Definition{}, state: run.State{Status: run.Queued}}
	for _, status := range []run.Status{run.Running, run.Running, run.Waiting, run.Completed} {
		tx.accept(r, run.Changes{State: run.State{Status: status}})
	}

	want := []string{"queued to running", "running to waiting", "waiting to completed"}
	if !slices.Equal(heard, want) {
		t.Errorf("got %q, want %q", heard, want)
	}
	if counted := tx.writes.outcomes.Statuses; !slices.Equal(counted, []string{"completed"}) {
		t.Errorf("the charts count %q", counted)
	}
}
