kind: AgenticWorkflow
metadata:
  name: draft-review-revise
  title: Draft, review, revise
  description: A model drafts a post, and a reviewer edits it or sends it back with a note. What the reviewer approves is published. A review that nobody answers goes to an admin.
  tags: [writing, approval]
spec:
  inputs:
    - {name: brief, type: text, required: true}
  variables:
    escalateAfterSeconds: 86400
    channel: "#content"
  settings:
    maxSteps: 60
  start: draft
  steps:
    - id: draft
      name: Write a draft
      type: prompt
      prompt:
        system: Write the post and nothing else.
        prompt: |
          {{ inputs.brief }}
          {%- set verdict = steps.decide.output if steps.review.status == "failed" else steps.review.output %}
          {%- if verdict %}

          This version was sent back:
          {{ verdict.values.text }}

          The reviewer's note: {{ verdict.note }}
          {%- endif %}
      next: review
    - id: review
      name: Review
      type: approval
      approval:
        message: Publish this? You can edit it first, or refuse it with a note.
        timeoutSeconds: "{{ vars.escalateAfterSeconds }}"
        fields:
          - {name: text, label: The post, type: text, required: true, default: "{{ steps.draft.output }}"}
      ifTrue: publish
      ifFalse: draft
      onError: escalate
    - id: escalate
      name: Escalate
      type: integration
      integration:
        provider: slack
        action: send-message
        apiCredential: slack
        with: {channel: "{{ vars.channel }}", message: "Nobody has reviewed a draft, so it waits for an admin: {{ run.url }}"}
      continueOnError: true
      next: decide
    - id: decide
      name: An admin decides
      type: approval
      approval:
        message: Nobody reviewed this in time. Publish it?
        approvers: admin
        timeoutSeconds: 604800
        fields:
          - {name: text, label: The post, type: text, required: true, default: "{{ steps.draft.output }}"}
      ifTrue: publish
      ifFalse: draft
    - id: publish
      name: Publish
      type: http
      http:
        apiCredential: blog
        method: POST
        url: /posts
        body:
          text: "{{ steps.decide.output.values.text if steps.review.status == 'failed' else steps.review.output.values.text }}"
---
kind: ApiCredential
metadata:
  name: slack
  description: A bot token with the scope chat:write. Invite the bot to the channel.
spec:
  baseUrl: https://slack.com/api
  auth: {type: bearer}
---
kind: ApiCredential
metadata:
  name: blog
  description: The API of whatever you publish on. Fit the step “Publish” to it.
spec:
  baseUrl: https://blog.example.com/api
  auth: {type: bearer}
---
kind: Evaluation
metadata:
  name: draft-review-revise-cases
spec:
  workflow: draft-review-revise
  cases:
    - name: A note goes back to the model, and the edit is published
      inputs: {brief: Announce the new wheel.}
      mocks:
        draft: {output: A long draft., later: [{output: A short draft.}]}
        review: {approved: false, note: Shorter., later: [{approved: true, values: {text: A short post.}}]}
        publish: {output: {status: 201}}
      expect: ['"note: Shorter." in steps.draft.input.prompt', steps.publish.input.body.text == "A short post."]
    - name: An unanswered review goes to an admin
      inputs: {brief: Announce the new wheel.}
      mocks:
        draft: {output: A draft.}
        review: {error: nobody decided}
        escalate: {output: {ts: "1"}}
        decide: {approved: true}
        publish: {output: {status: 201}}
      expect: steps.publish.input.body.text == "A draft."
