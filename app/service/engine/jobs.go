package engine

import (
	"context"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/queue"
)

// The names of queues and of kinds of job are stored with the jobs, so they never change.
const (
	quickQueue = string(workflow.QuickQueue)
	timerQueue = "timer"
	// hostQueuePrefix, followed by a host's id, names the queue that this host alone works.
	hostQueuePrefix = "host_"
)

// workers lists the queues of steps and timers.
func (e *Engine) workers() []queue.Workers {
	counts := e.config.Workers.withDefaults()
	return []queue.Workers{
		{Queue: quickQueue, Count: counts.Quick},
		{Queue: string(workflow.RequestQueue), Count: counts.Request},
		{Queue: string(workflow.TurnQueue), Count: counts.Agent},
		{Queue: string(workflow.BuildQueue), Count: counts.Command},
		{Queue: hostQueuePrefix + e.config.Host.ID, Count: counts.Command},
		{Queue: timerQueue, Count: 500, Timed: true},
	}
}

// registerJobs tells the queue about every queue and kind of job that the engine has.
func (e *Engine) registerJobs() {
	e.queue.AddWorkers(e.workers()...)

	queue.Register(e.queue, queue.Handler[attemptArgs]{Work: e.workAttempt, Recover: e.recoverAttempt})
	queue.Register(e.queue, eventHandler[timerArgs](e))
	queue.Register(e.queue, eventHandler[slotGrantedArgs](e))
	queue.Register(e.queue, queue.Handler[errorWorkflowArgs]{Work: e.workErrorWorkflow, Recover: e.ensureErrorWorkflow})
	queue.Register(e.queue, queue.Handler[Alarm]{Work: e.workAlarm, Recover: e.recoverAlarm})
	e.registerCancelJobs()

	e.HandleAlarms(AlarmHandler{Kind: callbackAlarm, Workers: 50, Handle: e.answerWait})
	e.HandleAlarms(AlarmHandler{Kind: limitAlarm, Workers: 5, Handle: e.applyLimit})

	e.queue.OnSweep(e.giveUpOnHosts)
}

// target is the task that a job is about. Everything else is read from the run when the job is worked.
type target struct {
	RunID uuid.UUID `json:"run"`
	run.Ref
}

// eventArgs is a job that only delivers an event to a run. A repeated event changes nothing, so recovery delivers it again.
type eventArgs interface {
	queue.Args
	event() (runID uuid.UUID, event run.Event)
}

func eventHandler[A eventArgs](e *Engine) queue.Handler[A] {
	return queue.Handler[A]{
		Work: func(_ context.Context, job queue.Job[A]) error {
			runID, event := job.Args.event()
			return e.finishJob(job.ID, runID, event)
		},
		Recover: func(ctx context.Context, args A) error {
			runID, event := args.event()
			return e.report(ctx, runID, event)
		},
	}
}

// timerArgs is the job that ends a delay, a back-off or a timeout.
type timerArgs struct{ target }

func (timerArgs) Kind() string { return "timer" }

func (a timerArgs) event() (uuid.UUID, run.Event) { return a.RunID, run.TimerFired{Ref: a.Ref} }
