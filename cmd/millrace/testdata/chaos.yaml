# Each result follows from the input n. PEER stands for a server that doubles numbers.
kind: AgenticWorkflow
metadata: {name: join}
spec:
  inputs: [{name: n, type: number}]
  triggers: {webhook: {enabled: true, auth: token}}
  steps:
    - {id: call-a, type: http, http: {url: "PEER/double/{{ inputs.n }}"}, next: sum}
    - {id: call-b, type: http, http: {url: "PEER/double/1"}, next: call-c}
    - {id: call-c, type: http, http: {url: "PEER/double/{{ steps.call-b.output.body }}"}, next: sum}
    - {id: sum, type: transform, transform: {value: "{{ steps.call-a.output.body + steps.call-c.output.body }}"}}
---
kind: AgenticWorkflow
metadata: {name: each}
spec:
  inputs: [{name: n, type: number}]
  steps: [{id: call, type: http, foreach: [0, 1, 2, 3, 4], concurrency: 3, http: {url: "PEER/double/{{ inputs.n + item }}"}}]
  result: "{{ steps.call.output | map('body') }}"
---
kind: AgenticWorkflow
metadata: {name: timer}
spec:
  inputs: [{name: n, type: number}]
  steps:
    - {id: pause, type: delay, delay: {seconds: "{{ inputs.n % 13 / 10 }}"}, next: call}
    - {id: call, type: http, http: {url: "PEER/double/{{ inputs.n }}"}}
  result: "{{ steps.call.output.body }}"
---
kind: AgenticWorkflow
metadata: {name: approval}
spec:
  inputs: [{name: n, type: number}]
  steps:
    - {id: ask, type: approval, approval: {message: "{{ inputs.n }}"}, ifTrue: even, ifFalse: odd}
    - {id: even, type: transform, transform: {value: "even {{ steps.ask.output.note }}"}}
    - {id: odd, type: transform, transform: {value: "odd {{ steps.ask.output.note }}"}}
---
kind: AgenticWorkflow
metadata: {name: children}
spec:
  inputs: [{name: n, type: number}]
  steps: [{id: both, type: subworkflow, foreach: [0, 1], subworkflow: {workflow: join, inputs: {n: "{{ inputs.n + item }}"}}}]
  result: "{{ steps.both.output | map('result') }}"
---
kind: Agent
metadata: {name: adder}
spec: {instruction: Call the tool., tools: [workflow/join]}
---
kind: AgenticWorkflow
metadata: {name: agent}
spec:
  inputs: [{name: n, type: number}]
  steps: [{id: turn, type: prompt, prompt: {agent: adder, prompt: "{{ inputs.n }}"}}]
---
kind: AgenticWorkflow
metadata: {name: once}
spec:
  inputs: [{name: n, type: number}]
  steps: [{id: call, type: http, retry: {maximumAttempts: 1}, http: {method: POST, url: "PEER/double/{{ inputs.n }}"}}]
  result: "{{ steps.call.output.body }}"
---
kind: AgenticWorkflow
metadata: {name: limited}
spec:
  inputs: [{name: n, type: number}]
  settings: {concurrency: {limit: 2, key: "{{ inputs.n % 7 }}"}}
  steps: [{id: call, type: http, http: {url: "PEER/double/{{ inputs.n }}"}}]
  result: "{{ steps.call.output.body }}"
---
kind: AgenticWorkflow
metadata: {name: folder}
spec:
  inputs: [{name: n, type: number}]
  workspace: {}
  steps:
    - {id: write, type: command, command: {command: "printf %s {{ inputs.n }} > number"}, next: read}
    - {id: read, type: command, command: {command: cat number}}
  result: "{{ steps.read.output.stdout }}"
---
kind: AgenticWorkflow
metadata: {name: callback}
spec:
  inputs: [{name: n, type: number}]
  steps:
    - {id: call, type: http, http: {url: "PEER/double/{{ inputs.n }}", query: {callback: "{{ run.callbacks.hear }}"}}, next: hear}
    - {id: hear, type: wait}
  result: "{{ steps.hear.output.body }}"
---
kind: AgenticWorkflow
metadata: {name: counter}
spec:
  inputs: [{name: n, type: number}]
  settings: {concurrency: {limit: 1}}
  steps: [{id: same, type: transform, transform: {value: "{{ inputs.n }}"}}]
  saveState: {runs: "{{ (state.runs | default(0)) + 1 }}"}
