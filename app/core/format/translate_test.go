package format_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/value"
)

const goagentsFile = `{
  "id": "wf_77", "name": "Restock Alert", "description": "Orders what runs low", "version": 4,
  "trigger": {"type": "http", "config": {}},
  "variables": {"room": "#stores"},
  "settings": {"timeout": "1h30m", "max_retries": 1, "error_workflow_id": "wf_oops"},
  "input_schema": [{"name": "sku", "label": "Article", "type": "dropdown", "options": ["nut", "bolt"], "required": true}],
  "steps": [
    {"id": "stock", "name": "Count", "type": "http", "timeout": "1500ms",
      "max_retries": 4, "retry_delay": "250000us", "continue_on": "error",
      "config": {"url": "/stock/{{input.sku}}", "api_credential": "erp", "expectStatus": [200]}},
    {"id": "low", "type": "condition", "depends_on": ["stock"],
      "config": {"expression": "{{steps.stock.output.body.left}} < 5"}},
    {"id": "ask", "type": "approval", "branch_deps": [{"step_id": "low", "branch": "true"}],
      "config": {"timeout_seconds": 60}},
    {"id": "order", "type": "subworkflow", "depends_on": ["ask"], "config": {"workflow_id": "wf_order"}},
    {"id": "note", "type": "llm", "depends_on": [], "timeout": "0s", "condition": "trigger.verbose",
      "config": {"prompt": "Say why"}},
    {"id": "tell", "type": "slack-send", "depends_on": ["order", "note"],
      "config": {"channel": "{{vars.room}}", "message": "Done"}},
    {"id": "tag", "type": "connector",
      "config": {"provider": "github", "action": "latest-release", "api_credential": "hub",
        "with": {"owner": "a", "repo": "b"}}}
  ]
}`

const goagentsAsNative = `
description: Orders what runs low
inputs: [{name: sku, label: Article, type: dropdown, options: [nut, bolt], required: true}]
variables: {room: "#stores"}
triggers: {webhook: {enabled: true, payload: true}}
settings: {timeoutSeconds: 5400, retry: {maximumAttempts: 2, backoffCoefficient: 1}, errorWorkflow: wf_oops}
steps:
  - {id: stock, name: Count, type: http, timeoutSeconds: 1.5,
     retry: {maximumAttempts: 5, initialIntervalSeconds: 0.25}, continueOnError: true,
     http: {url: "/stock/{{input.sku}}", apiCredential: erp, expectStatus: [200]}}
  - {id: low, type: condition, needs: [stock], runWhen: any, timeoutSeconds: 3600,
     condition: {expression: "{{steps.stock.output.body.left}} < 5"}}
  - {id: ask, type: approval, needs: [{step: low, branch: true}], runWhen: any, approval: {timeoutSeconds: 60}}
  - {id: order, type: subworkflow, needs: [ask], runWhen: any, timeoutSeconds: 3600,
     subworkflow: {workflow: wf_order}}
  - {id: note, type: agent, if: trigger.verbose, timeoutSeconds: 3600, agent: {prompt: Say why}}
  - {id: tell, type: integration, needs: [order, note], runWhen: any, timeoutSeconds: 3600,
     integration: {provider: slack, action: send-message, apiCredential: slack,
       with: {channel: "{{vars.room}}", message: Done}}}
  - {id: tag, type: integration, timeoutSeconds: 3600,
     integration: {provider: github, action: latest-release, apiCredential: hub, with: {owner: a, repo: b}}}`

const tasksFile = `
version: agent-workflow/v1
title: Print Labels
description: Prints a label for each parcel
inputs:
  parcels: [a, b]
  copies: 2
  size: {width: 4}
  printer: {description: Which one, default: north, required: true}
tasks:
  warm: {run: ./warm, timeoutMs: 2500, retries: 2, required: false}
  print: {if: inputs.urgent, foreach: "{{ inputs.parcels }}", command: "lp {{ item }}",
    retries: {maxAttempts: 2, delayMs: 50}}
  queue: {else_of: print, tool: post/queue, params: {copies: "{{ inputs.copies }}"}}
  check: {needs: [], agent: clerk, message: Any jams?, provider: local, model: tiny,
    loop: {until: output.clear, maxRounds: 3}, output_schema: {properties: {clear: {type: boolean}}}}
  sum: {needs: [print, queue], run_when: always, prompt: Sum up}
  file: {uses: workflow, workflowId: archive}
  each: {uses: workflow, inputs: {n: 1}, workflow: {tasks: {only: {uses: transform, value: "{{ inputs.n }}"}}}}`

const tasksAsNative = `
description: Prints a label for each parcel
inputs:
  - {name: parcels, type: array, default: [a, b]}
  - {name: copies, type: number, default: 2}
  - {name: size, type: object, default: {width: 4}}
  - {name: printer, type: string, description: Which one, default: north, required: true}
  - {name: urgent, type: any}
settings: &once {retry: {maximumAttempts: 1, backoffCoefficient: 1}}
workspace: {}
steps:
  - {id: warm, type: command, timeoutSeconds: 2.5, retry: {maximumAttempts: 3},
     continueOnError: true, command: {command: ./warm}}
  - {id: print, type: command, needs: [warm], if: inputs.urgent, foreach: "{{ inputs.parcels }}", timeoutSeconds: 3600,
     retry: {maximumAttempts: 2, initialIntervalSeconds: 0.05}, command: {command: "lp {{ item }}"}}
  - {id: queue, type: tool, elseOf: print, timeoutSeconds: 3600,
     tool: {tool: post/queue, with: {copies: "{{ inputs.copies }}"}}}
  - {id: check, type: prompt, needs: [], loop: {until: output.clear, maxRounds: 3}, timeoutSeconds: 3600,
     prompt: {agent: clerk, prompt: Any jams?, provider: local, model: tiny,
       outputSchema: {properties: {clear: {type: boolean}}}}}
  - {id: sum, type: prompt, needs: [print, queue], runWhen: always, timeoutSeconds: 3600, prompt: {prompt: Sum up}}
  - {id: file, type: subworkflow, needs: [sum], timeoutSeconds: 3600, subworkflow: {workflow: archive}}
  - id: each
    type: subworkflow
    needs: [file]
    timeoutSeconds: 3600
    subworkflow:
      inputs: {n: 1}
      inline:
        inputs: [{name: n, type: any}]
        settings: *once
        steps: [{id: only, type: transform, timeoutSeconds: 3600, transform: {value: "{{ inputs.n }}"}}]`

func TestEveryFieldHasItsNativeMeaning(t *testing.T) {
	for _, c := range []struct{ file, native, identity string }{
		{goagentsFile, goagentsAsNative, "restock-alert, Restock Alert, wf_77"},
		{tasksFile, tasksAsNative, "print-labels, Print Labels, "},
	} {
		r := mustRead(t, c.file)
		if got, want := value.Encode(r.Spec), value.Encode(mustRead(t, c.native).Spec); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
		if got := r.Name + ", " + r.Title + ", " + r.Alias; got != c.identity {
			t.Errorf("got %q, want %q", got, c.identity)
		}
	}
}

func TestTriggerTypes(t *testing.T) {
	for _, c := range []struct {
		trigger string
		want    value.JSON
	}{
		{`{type: manual, config: {}}`, `null`},
		{`{type: http, config: {payload: false}}`, `{"webhook":{"enabled":true,"payload":false}}`},
		{`{type: cron, config: {cron: "0 6 * * *"}}`, `{"schedule":{"enabled":true,"cron":"0 6 * * *"}}`},
		{`{type: schedule, config: {cron: "0 6 * * *"}}`, `{"schedule":{"enabled":true,"cron":"0 6 * * *"}}`},
		{
			trigger: `{type: poll, config: {interval_seconds: 5, http: {url: /new, api_credential: erp}}}`,
			want:    `{"poll":{"enabled":true,"http":{"apiCredential":"erp","url":"/new"},"intervalSeconds":5}}`,
		},
	} {
		resources, problems := read("trigger: " + c.trigger + "\nsteps: [{id: a, type: approval}]")
		if got := value.Encode(resources[0].Spec.Get("triggers")); got != c.want {
			t.Errorf("%s gave %s", c.trigger, got)
		}
		if strings.Count(problems, "warning") != strings.Count(problems, "1: ") {
			t.Errorf("%s has a problem that is not a warning:\n%s", c.trigger, problems)
		}
	}
}

// repeat joins n copies of an item, each with its number.
func repeat(item string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(item, i)
	}
	return strings.Join(items, ", ")
}

func TestARunMayVisitEveryStepOfALongFile(t *testing.T) {
	for _, text := range []string{
		"tasks: {" + repeat("t%d: {run: ls}", 600) + "}",
		"name: long\nsteps: [" + repeat("{id: s%d, type: approval}", 600) + "]",
	} {
		if got := mustRead(t, text).Workflow.MaxSteps; got != 600 {
			t.Errorf("%.30s allows %d visits", text, got)
		}
	}
}
