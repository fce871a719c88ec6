# One of everything that a release stores. PEER stands for the test's own server.
kind: ApiCredential
metadata: {name: shop}
spec: {baseUrl: "PEER/v1", auth: {type: bearer, secret: shop-key-5e0c71}}
---
kind: Model
metadata: {name: small}
spec: {provider: openai, model: small-1, apiCredential: shop, price: {input: 3, output: 15}}
---
kind: Skill
metadata: {name: rounding}
spec: {manifest: "---\ndescription: How to round.\n---\nRound half up."}
---
kind: McpServer
metadata: {name: tools}
spec: {url: "PEER/mcp"}
---
kind: AgenticWorkflow
metadata: {name: echo, title: Échos}
spec:
  inputs: [{name: x, type: any}]
  triggers: {webhook: {enabled: true}}
  steps:
    - id: send
      type: http
      http: {method: POST, apiCredential: shop, url: /echo, headers: {Key: "{{ secret.KEY }}"}, body: {x: "{{ inputs.x }}"}}
      next: never
    - {id: never, if: "false", type: transform, transform: {value: 0}}
  result: "{{ inputs.x }}"
---
kind: Agent
metadata: {name: caller}
spec: {instruction: Call the tool., tools: [workflow/echo]}
---
kind: Playbook
metadata: {name: desk}
spec: {flow: {nodes: [{id: only, ref: caller}]}}
---
kind: AgenticWorkflow
metadata: {name: gated}
spec:
  steps: [{id: v, type: transform, transform: {value: first}}]
---
kind: Evaluation
metadata: {name: gated-cases}
spec: {workflow: gated, cases: [{name: It says first, result: first}]}
---
kind: AgenticWorkflow
metadata: {name: scheduled}
spec:
  triggers: {schedule: {enabled: true, cron: "* * * * *"}}
  steps: [{id: v, type: transform, transform: {value: ticked}}]
---
kind: AgenticWorkflow
metadata: {name: polled}
spec:
  triggers: {poll: {enabled: true, http: {url: "{{ env.SITE }}/list"}, intervalSeconds: 3600}}
  steps: [{id: v, type: transform, transform: {value: "{{ trigger.id }}"}}]
---
kind: AgenticWorkflow
metadata: {name: counter}
spec:
  steps: [{id: v, type: transform, transform: {value: "{{ (state.runs | default(0)) + 1 }}"}}]
  saveState: {runs: "{{ steps.v.output }}"}
---
kind: AgenticWorkflow
metadata: {name: folder}
spec:
  workspace: {}
  steps: [{id: say, type: command, command: {command: echo built}}]
---
kind: AgenticWorkflow
metadata: {name: forgiving}
spec:
  steps: [{id: each, type: transform, foreach: [1, 0, 0], continueOnError: true, transform: {value: "{{ 1 / item }}"}}]
---
kind: AgenticWorkflow
metadata: {name: unlucky}
spec:
  steps:
    - {id: before, type: http, http: {method: POST, url: "PEER/before"}, next: pay}
    - {id: pay, type: http, retry: {maximumAttempts: 1}, http: {method: POST, url: "PEER/unlucky"}}
---
kind: AgenticWorkflow
metadata: {name: approval}
spec:
  settings: {concurrency: {limit: 1}}
  steps:
    - {id: ask, type: approval, approval: {fields: [{name: amount, type: number, default: 12}]}, ifTrue: pay}
    - {id: pay, type: transform, transform: {value: "{{ steps.ask.output.values.amount }}"}}
---
kind: AgenticWorkflow
metadata: {name: approvals}
spec:
  steps:
    - {id: each, type: approval, foreach: [a, b], approval: {}}
    - {id: last, type: approval, approval: {message: last}}
    - {id: pay, needs: [each, last], type: transform, transform: {value: paid}}
---
kind: AgenticWorkflow
metadata: {name: timer}
spec:
  steps:
    - {id: pause, type: delay, delay: {seconds: 1800}, next: v}
    - {id: v, type: transform, transform: {value: woke}}
---
kind: AgenticWorkflow
metadata: {name: callback}
spec:
  inputs: [{name: first, type: number, default: 0}]
  steps:
    - {id: tell, type: http, http: {method: POST, url: "PEER/tell", body: "{{ run.callbacks.hear }}"}, next: pause}
    - {id: pause, type: delay, delay: {seconds: "{{ inputs.first }}"}, next: hear}
    - {id: hear, type: wait}
  result: "{{ steps.hear.output.body }}"
---
kind: AgenticWorkflow
metadata: {name: parent}
spec:
  steps:
    - id: child
      type: subworkflow
      subworkflow:
        inline:
          steps:
            - {id: ask, type: approval, approval: {}, ifTrue: v}
            - {id: v, type: transform, transform: {value: from the child}}
  result: "{{ steps.child.output.result }}"
---
kind: AgenticWorkflow
metadata: {name: each}
spec:
  steps:
    - {id: send, type: http, foreach: [1, 2, 3, 4], concurrency: 1, http: {method: POST, url: "PEER/item/{{ item }}"}}
  result: "{{ steps.send.output | map('body') }}"
---
kind: AgenticWorkflow
metadata: {name: turn}
spec:
  steps: [{id: ask, type: prompt, prompt: {agent: caller, prompt: Go.}}]
