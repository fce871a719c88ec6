package run

// Trigger says what started a run. The names are stored with runs, and the API shows them.
type Trigger string

// The triggers.
const (
	TriggerManual      Trigger = "manual"
	TriggerWebhook     Trigger = "webhook"
	TriggerSchedule    Trigger = "schedule"
	TriggerPoll        Trigger = "poll"
	TriggerChat        Trigger = "chat"
	TriggerMCP         Trigger = "mcp"
	TriggerSubworkflow Trigger = "subworkflow"
	TriggerError       Trigger = "error"
	TriggerTest        Trigger = "test"
)

// Triggers lists them in the order in which filters offer them.
var Triggers = []Trigger{
	TriggerManual, TriggerWebhook, TriggerSchedule, TriggerPoll, TriggerChat, TriggerMCP,
	TriggerSubworkflow, TriggerError, TriggerTest,
}
