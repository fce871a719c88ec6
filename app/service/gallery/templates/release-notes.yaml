kind: AgenticWorkflow
metadata:
  name: release-notes
  title: Release notes
  description: Turns the commits since your last release into notes for users, and publishes the next one once a person agrees. The first has to be there already.
  tags: [github, writing, approval]
spec:
  inputs:
    - {name: tag, label: New tag, required: true, description: "Such as v1.4.0."}
  variables:
    owner: your-team
    repo: your-app
    branch: main
  steps:
    - id: previous
      name: Find the last release
      type: integration
      integration:
        provider: github
        action: latest-release
        apiCredential: github
        with: {owner: "{{ vars.owner }}", repo: "{{ vars.repo }}"}
      next: compare
    - id: compare
      name: List the commits since
      type: http
      http:
        apiCredential: github
        url: /repos/{{ vars.owner }}/{{ vars.repo }}/compare/{{ steps.previous.output.tag }}...{{ vars.branch }}
      next: any
    - id: any
      name: Any changes?
      type: condition
      condition: {expression: steps.compare.output.body.commits}
      ifTrue: write
    - id: write
      name: Write the notes
      type: prompt
      prompt:
        system: Write release notes in Markdown, for users, under Added, Changed and Fixed. Leave out what they would not notice, and invent nothing.
        prompt: "{% for c in steps.compare.output.body.commits %}- {{ c.commit.message | truncate(600) }}\n{% endfor %}"
      next: review
    - id: review
      name: Review them
      type: approval
      approval: {message: "Publish {{ inputs.tag }} with these notes?\n\n{{ steps.write.output }}"}
      ifTrue: publish
    - id: publish
      name: Publish the release
      type: integration
      integration:
        provider: github
        action: create-release
        apiCredential: github
        with: {owner: "{{ vars.owner }}", repo: "{{ vars.repo }}", tag: "{{ inputs.tag }}", ref: "{{ vars.branch }}", description: "{{ steps.write.output }}"}
  result: "{{ steps.publish.output.url | default('Nothing was published.') }}"
---
kind: ApiCredential
metadata:
  name: github
  description: A token that may read commits and create releases.
spec:
  baseUrl: https://api.github.com
  auth: {type: bearer}
---
kind: Evaluation
metadata:
  name: release-notes-cases
spec:
  workflow: release-notes
  cases:
    - name: Approved notes are published under the new tag
      inputs: {tag: v1.4.0}
      mocks:
        previous: {output: {tag: v1.3.2}}
        compare: {output: {body: {commits: [{commit: {message: Export to CSV}}]}}}
        write: {output: "Added: export to CSV"}
        review: {approved: true}
        publish: {output: {url: "https://github.com/mill/wheel/releases/v1.4.0"}}
      expect:
        - '"/compare/v1.3.2..." in steps.compare.input.url'
        - '"- Export to CSV" in steps.write.input.prompt'
        - steps.publish.input.with.tag == "v1.4.0"
    - name: With no commits there is no release
      inputs: {tag: v1.4.0}
      mocks:
        previous: {output: {tag: v1.3.2}}
        compare: {output: {body: {commits: []}}}
      result: Nothing was published.
