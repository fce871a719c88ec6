package format

import (
	"strconv"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// readGoagents translates a goagents file into a native spec, and sets the alias and the title of r.
// If the file has no steps, it clears the kind of r, so that the spec is not checked as well.
func readGoagents(doc document, r *resource.Resource, check field.Checker) document {
	top := newSource(doc).checked(goagentsFields, check)
	r.Alias = top.get("id").text()
	r.Title = top.get("name").text()
	if !top.get("steps").present {
		r.Kind = ""
	}

	spec := newTarget(top)
	spec.set("description", top.get("description"))
	readInputSchema(spec, top.get("input_schema"))
	spec.set("variables", top.get("variables"))
	readTrigger(spec, top.get("trigger"), check)

	settings := top.get("settings")
	spec.setDefaultRetry(settings, settings.get("max_retries"))
	spec.setIn("settings", "timeoutSeconds", readTimeout(settings.get("timeout"), workflow.MaxWait, check))
	spec.setIn("settings", "errorWorkflow", settings.get("error_workflow_id"))

	var steps []document
	for i, node := range top.get("steps").items() {
		step := readNode(node, check)
		if !node.get("id").present { // This has been reported, and a made-up id keeps it from being reported again.
			step.set("id", node.with("step-"+strconv.Itoa(i)))
		}
		if workflow.FindStepType(step.object().Text("type")).UsesWorkspace {
			spec.child("workspace", node)
		}
		steps = append(steps, step.document)
	}
	spec.setSteps(top.get("steps"), steps)
	return spec.document
}

// readInputSchema copies the inputs. It leaves out one without a name, which has been reported.
func readInputSchema(spec target, schema source) {
	if !schema.present {
		return
	}
	var inputs []document
	for _, input := range schema.items() {
		if input.get("name").present {
			inputs = append(inputs, input.document())
		}
	}
	spec.setList("inputs", schema, inputs)
}

// readDuration converts a duration such as "1h30m" to seconds, and reports one past the limit.
func readDuration(s source, limit time.Duration, check field.Checker) source {
	if !s.present {
		return s
	}
	d, err := time.ParseDuration(s.text())
	if err != nil || d > limit { // The text has matched durationPattern, so an error means an overflow.
		check.Errorf(s.at, "is longer than the limit of %s", writeDuration(limit))
	}
	return s.with(inSeconds(min(d, limit)))
}

// readTimeout takes zero as no timeout, since that is how a program writes one that isn't set.
func readTimeout(s source, limit time.Duration, check field.Checker) source {
	return readDuration(s, limit, check).unless(value.Int(0))
}

func readTrigger(spec target, trigger source, check field.Checker) {
	triggerType := trigger.get("type").text()
	config := trigger.get("config")
	if triggerType == "manual" && len(config.keys()) > 0 {
		check.Errorf(config.at, "a manual trigger has no settings; leave this empty")
	}
	kind, ok := nativeTriggers[triggerType]
	if !ok {
		return
	}
	native := spec.child("triggers", trigger).child(kind, config)
	native.set("enabled", trigger.with(true))
	if kind == "webhook" {
		native.set("payload", trigger.with(true))
	}
	readConfig(native, config, workflow.FindTriggerType(kind).Fields, check)
}

func readNode(node source, check field.Checker) target {
	step := newTarget(node)
	step.set("id", node.get("id"))
	step.set("name", node.get("name"))
	step.set("if", node.get("condition").unless(nil).unless(""))
	// An approval gets no default timeout, because having one is warned of as a likely mistake.
	if node.get("type").text() != workflow.Approval.Name {
		step.set("timeoutSeconds", node.with(defaultTimeoutSeconds))
	}
	step.set("timeoutSeconds", readTimeout(node.get("timeout"), workflow.MaxTimeout, check))
	step.setIn("retry", "maximumAttempts", node.get("max_retries").convert(retriesToAttempts))
	step.setIn("retry", "initialIntervalSeconds", readDuration(node.get("retry_delay"), workflow.MaxWait, check))
	if continueOn := node.get("continue_on"); continueOn.present {
		step.set("continueOnError", continueOn.with(true))
	}
	step.set("position", node.get("position"))
	readDependencies(step, node)
	readNodeType(step, node, check)
	return step
}

// readNodeType sets a step's type, and fills that type's block from the node's config.
func readNodeType(step target, node source, check field.Checker) {
	nodeType := node.get("type")
	stepType := stepTypeOfNode(nodeType.text())
	if stepType == nil {
		step.setStubType(node)
		return
	}
	step.set("type", nodeType.with(stepType.Name))
	config := node.get("config")
	block := step.child(stepType.Name, config)
	if nodeType.text() == slackNode {
		readSlackConfig(block, config, check)
		return
	}
	readConfig(block, config, stepType.Fields, check)
}

// readDependencies turns depends_on and branch_deps into needs, any one of which lets the step run.
func readDependencies(step target, node source) {
	var needs []document
	for _, id := range node.get("depends_on").items() {
		if id.value != nil {
			needs = append(needs, id.document())
		}
	}
	for _, dependency := range node.get("branch_deps").items() {
		if dependency.get("step_id").present {
			need := newTarget(dependency)
			need.set("step", dependency.get("step_id"))
			need.set("branch", dependency.get("branch"))
			needs = append(needs, need.document)
		}
	}
	if len(needs) > 0 {
		step.setList("needs", node.get("depends_on").or(node.get("branch_deps")), needs)
		step.set("runWhen", node.with(string(workflow.Any)))
	}
}
