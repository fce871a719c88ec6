kind: AgenticWorkflow
metadata:
  name: expense-claim
  title: Expense claim
  description: Pays a small claim at once, and asks a person about a large one. Needs no key and no network.
  tags: [example]
spec:
  inputs:
    - {name: purpose, label: Purpose, default: Train tickets to the spring conference}
    - {name: amount, label: Amount, type: number, default: 240, description: Claims above 100 wait for approval.}
  start: large
  steps:
    - id: large
      name: Above the limit?
      type: condition
      condition: {left: "{{ inputs.amount }}", operator: gt, right: 100}
      ifTrue: review
      ifFalse: transfer

    - id: review
      name: Review the claim
      type: approval
      approval:
        message: "Pay {{ inputs.amount }} for “{{ inputs.purpose }}”?"
        onTimeout: reject
      ifTrue: transfer
      ifFalse: decline

    - id: transfer
      name: Wait for the transfer
      type: delay
      delay: {seconds: 2}
      next: receipt

    - id: receipt
      name: Write the receipt
      type: transform
      transform:
        value:
          paid: "{{ inputs.amount }}"
          purpose: "{{ inputs.purpose }}"
          approvedBy: "{{ steps.review.output.actor | default('policy') }}"

    - id: decline
      name: Decline the claim
      type: transform
      transform:
        value:
          paid: 0
          reason: "{{ steps.review.output.note }}"
