kind: AgenticWorkflow
metadata:
  name: failure-alert
  title: Alert for failed runs
  description: Says in Slack which run failed, where and why. Name it as another workflow's error workflow.
  tags: [operations, slack]
spec:
  inputs:
    - {name: workflow, required: true}
    - {name: run, required: true}
    - {name: step, default: ""}
    - {name: error, type: text, required: true}
  variables:
    channel: "#operations"
  steps:
    - id: tell
      name: Tell the channel
      type: integration
      integration:
        provider: slack
        action: send-message
        apiCredential: slack
        with:
          channel: "{{ vars.channel }}"
          message: |
            {{ inputs.workflow }} failed{{ " at " ~ inputs.step if inputs.step }}: {{ inputs.error | truncate(500) }}
            {{ run.url | replace(run.id, inputs.run) }}
      retry: {maximumAttempts: 8}
---
kind: ApiCredential
metadata:
  name: slack
  description: A bot token with the scope chat:write. Invite the bot to the channel.
spec:
  baseUrl: https://slack.com/api
  auth: {type: bearer}
---
kind: Evaluation
metadata:
  name: failure-alert-cases
spec:
  workflow: failure-alert
  cases:
    - name: The alert names the step, and links to the failed run
      trigger: {workflow: nightly-sync, run: the-failed-one, step: fetch, error: answered 503}
      mocks:
        tell: {output: {ts: "1"}}
      expect:
        - '"nightly-sync failed at fetch: answered 503" in steps.tell.input.with.message'
        - '"/runs/the-failed-one" in steps.tell.input.with.message'
