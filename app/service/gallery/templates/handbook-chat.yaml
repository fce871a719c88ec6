kind: AgenticWorkflow
metadata:
  name: handbook-chat
  title: Handbook assistant
  description: A chat page that answers your team from a handbook on the web, and remembers the conversation.
  tags: [chat, knowledge]
spec:
  inputs:
    - {name: message, type: text, required: true}
  variables:
    handbook: https://example.com/handbook
  triggers:
    chat: {enabled: true}
  steps:
    - id: read
      name: Read the handbook
      type: tool
      tool: {tool: web_fetch/web_fetch, with: {url: "{{ vars.handbook }}"}}
      next: answer
    - id: answer
      name: Answer
      type: prompt
      prompt:
        system: "Answer from this handbook alone, and say so if it doesn't cover the question.\n\n{{ steps.read.output.content | truncate(100000) }}"
        prompt: |
          {% for earlier in trigger.history | default([]) -%}
          {{ earlier.role }}: {{ earlier.content }}
          {% endfor -%}
          user: {{ inputs.message }}
---
kind: Evaluation
metadata:
  name: handbook-chat-cases
spec:
  workflow: handbook-chat
  cases:
    - name: The model gets the handbook and the earlier messages
      inputs: {message: "And in the first year?"}
      trigger:
        history: [{role: user, content: "How much leave do I get?"}, {role: assistant, content: 28 days.}]
      mocks:
        read: {output: {content: "Leave is 28 days, from the first year."}}
        answer: {output: The same.}
      expect:
        - '"from the first year" in steps.answer.input.system'
        - '"assistant: 28 days." in steps.answer.input.prompt'
      result: The same.
