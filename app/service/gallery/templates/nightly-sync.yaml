kind: AgenticWorkflow
metadata:
  name: nightly-sync
  title: Nightly sync
  description: Signs in with OAuth, pages through the records that are new since the last run, and copies each to another system. If any record fails, the cursor stays, so the next run tries it again.
  tags: [data, oauth, schedule]
spec:
  triggers:
    schedule: {enabled: true, cron: 30 2 * * *}
  settings:
    concurrency: {limit: 1}
  steps:
    - id: fetch
      name: Fetch what is new
      type: http
      http:
        apiCredential: source
        url: /records
        query: {after: "{{ state.cursor }}", order: sequence, limit: 500, page: "{{ last.body.next }}"}
      loop: {collect: "{{ output.body.items }}", until: not output.body.next, maxRounds: 200}
      next: copy
    - id: copy
      name: Copy each record
      type: http
      foreach: "{{ steps.fetch.output }}"
      concurrency: 50
      http: {apiCredential: destination, method: PUT, url: "/records/{{ item.id }}", body: "{{ item }}"}
      retry: {maximumAttempts: 8}
      continueOnError: true
      maxFailures: 20
  result:
    records: "{{ steps.fetch.output | length }}"
    failed: "{{ steps.copy.failedItems }}"
  saveState:
    # Null leaves the cursor where it is. The next run then copies these records again, which a PUT allows.
    cursor: "{{ null if steps.copy.failedItems else steps.fetch.output | map('sequence') | last }}"
---
kind: ApiCredential
metadata:
  name: source
  description: The API that has the records. Fit the step “Fetch what is new” to it.
spec:
  baseUrl: https://source.example.com/api
  auth: {type: oauth2, tokenUrl: "https://source.example.com/oauth/token", clientId: your-client-id, scopes: [records.read]}
---
kind: ApiCredential
metadata:
  name: destination
  description: The API that they go to.
spec:
  baseUrl: https://destination.example.com/api
  auth: {type: bearer}
---
kind: Evaluation
metadata:
  name: nightly-sync-cases
spec:
  workflow: nightly-sync
  cases:
    - name: It goes on from its cursor
      state: {cursor: 40}
      mocks:
        fetch: {output: [{id: a, sequence: 41}, {id: b, sequence: 42}]}
        copy: {items: [{output: {status: 200}}]}
      expect: [steps.fetch.input.query.after == 40, saved.cursor == 42]
      result: {records: 2, failed: 0}
    - name: After a failed record, the cursor stays
      state: {cursor: 40}
      mocks:
        fetch: {output: [{id: a, sequence: 41}, {id: b, sequence: 42}]}
        copy: {items: [{error: a has no address}, {output: {status: 200}}]}
      expect: not saved
      result: {records: 2, failed: 1}
    - name: With nothing new, the cursor stays
      state: {cursor: 42}
      mocks:
        fetch: {output: []}
        copy: {output: []}
      expect: [result.records == 0, not saved]
