kind: AgenticWorkflow
metadata:
  name: fix-the-build
  title: Fix a failing build
  description: Runs your tests in a sandbox. If they fail, an agent mends the code, and a pull request opens once they pass.
  tags: [github, code, agent]
spec:
  inputs:
    - {name: branch, default: main}
  variables:
    owner: your-team
    repo: your-app
    testCommand: make test
  workspace: {}
  steps:
    - id: clone
      name: Clone
      type: clone
      clone: {apiCredential: github, repo: "{{ vars.owner }}/{{ vars.repo }}.git", ref: "{{ inputs.branch }}"}
      next: test
    - id: test
      name: Run the tests
      type: command
      command:
        command: bash -c "$TEST_COMMAND"
        env: {TEST_COMMAND: "{{ vars.testCommand }}"}
      timeoutSeconds: 1800
      retry: {maximumAttempts: 1}
      onError: mend
    - id: mend
      name: Mend the code
      type: prompt
      prompt:
        agent: build-mender
        prompt: "`{{ vars.testCommand }}` fails:\n\n{{ steps.test.error }}"
      timeoutSeconds: 3600
      next: again
    - id: again
      name: Run them again
      type: command
      command:
        command: bash -c "$TEST_COMMAND"
        env: {TEST_COMMAND: "{{ vars.testCommand }}"}
      timeoutSeconds: 1800
      retry: {maximumAttempts: 1}
      next: push
    - id: push
      name: Push a branch
      type: push
      push: {branch: "fix-build-{{ run.id }}", message: Make the tests pass again}
      next: propose
    - id: propose
      name: Open a pull request
      type: integration
      if: steps.push.output.changed
      integration:
        provider: github
        action: create-pull-request
        apiCredential: github
        with:
          owner: "{{ vars.owner }}"
          repo: "{{ vars.repo }}"
          head: "{{ steps.push.output.branch }}"
          base: "{{ inputs.branch }}"
          title: Make the tests pass again
          description: "{{ steps.mend.output }}"
  result: "{{ steps.propose.output.url | default('There was nothing to mend.') }}"
---
kind: ApiCredential
metadata:
  name: github
  description: A token that may push branches and open pull requests.
spec:
  baseUrl: https://api.github.com
  auth: {type: bearer}
---
kind: Agent
metadata:
  name: build-mender
  description: Mends the cause of a failing test.
spec:
  instruction: Find why the tests fail, and mend the cause with the smallest change. Never weaken or remove a test. End with two sentences on what was wrong.
  workspaceCommands: true
  maxTurns: 60
---
kind: Evaluation
metadata:
  name: fix-the-build-cases
spec:
  workflow: fix-the-build
  cases:
    - name: A mended build becomes a pull request
      mocks:
        clone: {output: {commit: 1f0c}}
        test: {error: "the command exited with 1: TestFlow failed"}
        mend: {output: The divisor could be zero.}
        again: {output: {exitCode: 0}}
        push: {output: {branch: fix-build-1, changed: true}}
        propose: {output: {url: "https://github.com/mill/wheel/pull/3"}}
      expect:
        - '"TestFlow failed" in steps.mend.input.prompt'
        - steps.propose.input.with.head == "fix-build-1"
      result: https://github.com/mill/wheel/pull/3
    - name: A green build is left alone
      mocks:
        clone: {output: {commit: 1f0c}}
        test: {output: {exitCode: 0}}
      result: There was nothing to mend.
    - name: Nothing is pushed while the tests still fail
      mocks:
        clone: {output: {commit: 1f0c}}
        test: {error: the command exited with 1}
        mend: {output: I could not find it.}
        again: {error: the command exited with 1}
      expect: run.status == "failed" and not steps.push
