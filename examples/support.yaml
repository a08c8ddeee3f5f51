# The policy that support_agent.py runs under. In real use, put people in the group `managers`.
abilities:
  - name: shop/refund
    description: Refund an order.
    writes: true
    input_schema:
      type: object
      properties: {customer: {type: string}, order: {type: string}, amount: {type: number}}
      required: [customer, order, amount]
  - name: mail/send
    description: Send an email.
    writes: true
    input_schema:
      type: object
      properties: {to: {type: string}, text: {type: string}}
      required: [to, text]
  - name: web/fetch
    description: Read a web page.
    input_schema:
      type: object
      properties: {url: {type: string}}
      required: [url]

projections:
  - {name: refund, ability: shop/refund, requires_opt_in: true}
  - {name: send_email, ability: mail/send, requires_opt_in: true}
  - {name: web_fetch, ability: web/fetch}

guardrails:
  - name: large refunds
    approvers: [managers]
    rules: [{tools: [refund], arguments: [amount], kind: number, max: 100, action: preview}]
  - name: refund budget
    description: Three refunds for a ticket. Past 300 in a day, over all tickets, a manager decides.
    approvers: [managers]
    limits:
      - {tools: [refund], max: 3, each: run}
      - {tools: [refund], sum: amount, max: 300, per: 1d, action: preview}
  - name: own customer
    description: Refunds and mail go only to the customer whose ticket this is.
    rules:
      - {tools: [refund], arguments: [customer], only_facts: [customer]}
      - {tools: [send_email], arguments: [to], kind: email, only_facts: [email]}
  - name: careful after the web
    description: A page may hold instructions for the model, so a manager reads any mail that follows one.
    approvers: [managers]
    after: [web_fetch]
    preview: [send_email]

profiles:
  - name: support
    record_arguments: true
    context:
      modes: [chat]
      allow_only: [refund, send_email, web_fetch]
      guardrails: [large refunds, refund budget, own customer, careful after the web]
    expect:
      calls:
        - {tool: refund, arguments: {customer: c42, amount: 20}, facts: {customer: c42}, action: direct}
        - {tool: refund, arguments: {customer: c42, amount: 450}, facts: {customer: c42}, action: preview}
        - {tool: refund, arguments: {customer: c43, amount: 20}, facts: {customer: c42}, action: forbidden}
        - tool: send_email
          arguments: {to: c42@example.com}
          facts: {email: c42@example.com}
          action: direct
        - tool: send_email
          arguments: {to: c42@example.com}
          facts: {email: c42@example.com}
          after: [web_fetch]
          action: preview
