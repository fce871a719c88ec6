kind: AgenticWorkflow
metadata:
  name: review-reminder
  title: Daily reminder of open pull requests
  description: Each weekday morning, lists the pull requests that are ready for review in Slack. It says nothing when there are none.
  tags: [github, slack, schedule]
spec:
  variables:
    owner: your-team
    repo: your-app
    channel: "#engineering"
  triggers:
    schedule: {enabled: true, cron: 0 9 * * 1-5}
  steps:
    - id: list
      name: List pull requests
      type: integration
      integration:
        provider: github
        action: list-pull-requests
        apiCredential: github
        with: {owner: "{{ vars.owner }}", repo: "{{ vars.repo }}"}
      next: ready
    - id: ready
      name: Leave out drafts
      type: transform
      transform: {value: "{{ steps.list.output.items | rejectattr('draft') }}"}
      next: remind
    - id: remind
      name: Remind, if there are any
      type: integration
      if: steps.ready.output
      integration:
        provider: slack
        action: send-message
        apiCredential: slack
        with:
          channel: "{{ vars.channel }}"
          message: |
            Waiting for review:
            {%- for request in steps.ready.output %}
            • {{ request.title }}, by {{ request.author }}: https://github.com/{{ vars.owner }}/{{ vars.repo }}/pull/{{ request.number }}
            {%- endfor %}
  result: "{{ steps.ready.output | length }}"
---
kind: ApiCredential
metadata:
  name: github
  description: A token that may read pull requests.
spec:
  baseUrl: https://api.github.com
  auth: {type: bearer}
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
  name: review-reminder-cases
spec:
  workflow: review-reminder
  cases:
    - name: Drafts are left out
      mocks:
        list: {output: {items: [{number: 4, title: Grease the axle, author: one, draft: false}, {number: 5, title: New paddles, author: two, draft: true}]}}
        remind: {output: {ts: "1"}}
      expect: ['"Grease the axle" in steps.remind.input.with.message', '"New paddles" not in steps.remind.input.with.message']
      result: 1
    - name: With none, nothing is said
      mocks:
        list: {output: {items: []}}
      result: 0
