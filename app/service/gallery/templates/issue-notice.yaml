kind: AgenticWorkflow
metadata:
  name: issue-notice
  title: Slack notice for a new GitHub issue
  description: Posts each newly opened issue to a channel. Point a repository's webhook for issues at it.
  tags: [github, slack]
spec:
  inputs:
    - {name: repository, required: true, from: repository.full_name}
    - {name: title, required: true, from: issue.title}
    - {name: number, type: number, required: true, from: issue.number}
    - {name: author, default: someone, from: issue.user.login}
  variables:
    channel: "#issues"
  triggers:
    webhook: {enabled: true, if: trigger.action == "opened" and trigger.issue}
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
          message: "{{ inputs.author }} opened “{{ inputs.title }}”\nhttps://github.com/{{ inputs.repository }}/issues/{{ inputs.number }}"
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
  name: issue-notice-cases
spec:
  workflow: issue-notice
  cases:
    - name: The notice has the title and the link
      trigger:
        action: opened
        repository: {full_name: mill/wheel}
        issue: {number: 72, title: The sluice sticks, user: {login: reporter}}
      mocks:
        tell: {output: {ts: "1"}}
      expect:
        - '"reporter opened “The sluice sticks”" in steps.tell.input.with.message'
        - '"github.com/mill/wheel/issues/72" in steps.tell.input.with.message'
