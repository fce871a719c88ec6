package format

import (
	"cmp"
	"regexp"
	"time"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func writeGoagents(r *resource.Resource, id string, version int) *value.Object {
	def := r.Workflow
	file := value.NewObject("id", id, "name", cmp.Or(r.Title, r.Name))
	setText(file, "description", cmp.Or(def.Description, r.Description))
	file.Set("version", value.Int(version))
	file.Set("trigger", writeTrigger(def.Spec.Object("triggers")))
	copyAs(file, "variables", def.Spec, "variables")

	settings, attempts := value.NewObject(), max(int(def.Spec.Object("settings").Object("retry").Float("maximumAttempts")), 1)
	if def.Timeout > 0 {
		settings.Set("timeout", writeDuration(def.Timeout))
	}
	settings.Set("max_retries", value.Int(attempts-1))
	setText(settings, "error_workflow_id", def.ErrorWorkflow)
	file.Set("settings", settings)
	copyAs(file, "input_schema", def.Spec, "inputs")

	var steps []any
	for _, s := range def.Steps {
		steps = append(steps, writeNode(s, attempts))
	}
	file.Set("steps", steps)
	return file
}

func writeTrigger(triggers *value.Object) *value.Object {
	for _, names := range [][2]string{{"webhook", "http"}, {"schedule", "schedule"}, {"poll", "poll"}} {
		if trigger := triggers.Object(names[0]); trigger.Bool("enabled") {
			config := writeConfig(trigger.Without("enabled", "payload"))
			if names[0] == "webhook" && !trigger.Bool("payload") {
				config.Set("payload", false)
			}
			return value.NewObject("type", names[1], "config", config)
		}
	}
	return value.NewObject("type", "manual", "config", value.NewObject())
}

var zeroUnits = regexp.MustCompile(`([hm])(?:0m)?0s$`)

func writeDuration(d time.Duration) string {
	if d < time.Second {
		return string(seconds(d)) + "s"
	}
	return zeroUnits.ReplaceAllString(d.String(), "$1")
}

func writeNode(s *workflow.Step, sharedAttempts int) *value.Object {
	node := value.NewObject("id", s.ID)
	copyAs(node, "name", s.Spec, "name")
	nodeType, config := writeNodeType(s)
	node.Set("type", nodeType)
	for _, need := range s.Spec.List("needs") {
		if long, ok := need.(*value.Object); ok {
			node.Set("branch_deps", append(node.List("branch_deps"), value.NewObject("step_id", long.Get("step"), "branch", long.Get("branch"))))
		} else {
			node.Set("depends_on", append(node.List("depends_on"), need))
		}
	}
	node.Set("config", config)
	timed := seconds(s.Timeout) != foreignTimeout
	if s.Type == workflow.Approval {
		timed = s.Spec.Has("timeoutSeconds")
	}
	if timed {
		node.Set("timeout", writeDuration(s.Timeout))
	}
	own := s.Spec.Object("retry")
	if own.Has("maximumAttempts") || s.CanRetry() && s.Retry.MaxAttempts != sharedAttempts {
		node.Set("max_retries", value.Int(s.Retry.MaxAttempts-1))
	}
	if own.Has("initialIntervalSeconds") || s.CanRetry() && s.Retry.Backoff(1) != time.Second {
		node.Set("retry_delay", writeDuration(s.Retry.Backoff(1)))
	}
	copyAs(node, "condition", s.Spec, "if")
	if s.ContinueOnError {
		node.Set("continue_on", "error")
	}
	copyAs(node, "position", s.Spec, "position")
	return node
}

func writeNodeType(s *workflow.Step) (name string, config *value.Object) {
	block := s.Spec.Object(s.Type.Name)
	with := block.Object("with")
	switch {
	case s.Type == workflow.Agent && !block.Has("playbook") && !block.Has("name"):
		return "llm", writeConfig(block)
	case s.Type != workflow.Integration:
		return s.Type.Name, writeConfig(block)
	case block.Text("provider") != slack || with.Len() != 2 || with.Text("channel") == "" || with.Text("message") == "":
		return "connector", writeConfig(block)
	}
	config = with.Without()
	if block.Text("apiCredential") != slack {
		copyAs(config, "api_credential", block, "apiCredential")
	}
	return "slack-send", config
}
