version: 1
abilities:
- name: files/read
  label: Read
  description: "Reads a file. Naïve \U0001F642"
  category: files
- name: files/write
  category: files
  writes: true
  access_level: author
  origin:
    source: files
    name: write
    fingerprint: abc
  annotations:
    readOnlyHint: false
  input_schema:
    type: object
    properties:
      path:
        type: string
      content:
        type: string
  output_schema:
    type: object
projections:
- name: read
  ability: files/read
  modes:
  - chat
  - pipeline
  mandatory: true
- name: save
  ability: files/write
  requires_opt_in: true
  action_policy_by_mode:
    chat: preview
  former_names:
  - write
  description: Saves a file.
guardrails:
- name: here
  rules:
  - tools:
    - save
    arguments:
    - path
    kind: path
    only:
    - /repo
    never:
    - .env
  exceptions:
  - tools:
    - save
    also:
    - /notes
    until: '2999-01-01T00:00:00Z'
    reason: Notes.
agents:
- name: coder
  tool_policy:
    mode: deny
    categories:
    - files
  action_policy:
    tools:
      read: direct
- name: guarded
  guardrails:
  - here
  record_arguments: true
- name: writer
  tool_policy:
    mode: allow
    tools:
    - save
profiles:
- name: chat
  context:
    modes:
    - chat
    access_level: admin
    agent: writer
  expect:
    visible:
    - read
    - save
    exact: true
