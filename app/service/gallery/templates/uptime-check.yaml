kind: AgenticWorkflow
metadata:
  name: uptime-check
  title: Uptime check
  description: Calls your addresses every five minutes, and says in Slack when one goes down and when it is back.
  tags: [operations, slack, schedule]
spec:
  variables:
    addresses: ["https://example.com/"]
    channel: "#operations"
  triggers:
    schedule: {enabled: true, cron: "*/5 * * * *"}
  settings:
    concurrency: {limit: 1}
  steps:
    - id: probe
      name: Call each address
      type: http
      foreach: "{{ vars.addresses }}"
      http: {url: "{{ item }}", expectStatus: [200, 204, 301, 302, 307, 308]}
      timeoutSeconds: 10
      retry: {maximumAttempts: 3, initialIntervalSeconds: 5}
      continueOnError: true
      next: down
    - id: down
      name: List those that are down
      type: transform
      transform:
        value: "{% for reply in steps.probe.output %}{% if reply.error is defined %}{{ vars.addresses[loop.index0] }} {% endif %}{% endfor %}"
      next: tell
    - id: tell
      name: Tell of a change
      type: integration
      if: steps.down.output != state.down | default("")
      integration:
        provider: slack
        action: send-message
        apiCredential: slack
        with: {channel: "{{ vars.channel }}", message: "{{ 'Down: ' ~ steps.down.output if steps.down.output else 'Everything is up again.' }}"}
  result: "{{ steps.down.output | trim }}"
  saveState:
    down: "{{ steps.down.output }}"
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
  name: uptime-check-cases
spec:
  workflow: uptime-check
  cases:
    - name: An address that fails is reported
      mocks:
        probe: {output: [{error: answered 503}]}
        tell: {output: {ts: "1"}}
      expect: [result, result in steps.tell.input.with.message]
    - name: Its return is reported too
      state: {down: "https://example.com/ "}
      mocks:
        probe: {output: [{status: 200}]}
        tell: {output: {ts: "1"}}
      expect: ['"up again" in steps.tell.input.with.message', saved.down == ""]
    - name: All is quiet while they answer
      mocks:
        probe: {output: [{status: 200}]}
      expect: steps.tell.status == "skipped"
