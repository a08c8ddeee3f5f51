# The policy that support_agent.py runs under. In real use, put people in the group `managers`.
abilities:
  - name: shop/refund
    description: Refund an order.
    writes: true
    input_schema:
      type: object
      properties: {order: {type: string}, amount: {type: number}}
      required: [order, amount]
projections:
  - {name: refund, ability: shop/refund, requires_opt_in: true}
guardrails:
  - name: large refunds
    approvers: [managers]
    rules: [{tools: [refund], arguments: [amount], kind: number, max: 100, action: preview}]
profiles:
  - name: support
    record_arguments: true
    context: {modes: [chat], allow_only: [refund], guardrails: [large refunds]}
