version: 1
abilities:
- name: clock/tick
  description: As approved.
  category: clock
  writes: true
  origin:
    source: clock
    name: tick
    fingerprint: cb5341a1bef0931e31b38cb81cbed21a
- name: clock/tock
  description: As approved.
  category: clock
  writes: true
  origin:
    source: clock
    name: tock
    fingerprint: cb5341a1bef0931e31b38cb81cbed21a
- name: notes/read
  label: Read a note
  description: "Reads a note. Naïve \U0001F642"
  category: notes
  former_names:
  - notes/open
  origin:
    source: notebook
    name: open-note
    fingerprint: abc
  annotations:
    readOnlyHint: true
  input_schema:
    type: object
    properties:
      path:
        type: string
  output_schema:
    type: object
- name: notes/retired
  enabled: false
  available: false
- name: notes/run
  category: notes
- name: notes/send
  category: mail
  writes: true
  access_level: author
projections:
- name: note_old
  ability: notes/retired
  former_names:
  - note_retired
- name: note_read
  ability: notes/read
  modes:
  - chat
  - pipeline
  former_names:
  - note_open
- name: note_run
  ability: notes/run
- name: note_send
  ability: notes/send
  requires_opt_in: true
  requires_pipeline_opt_in: true
  action_policy: forbidden
  action_policy_by_mode:
    chat: preview
  description: Sends a note.
  input_schema:
    type: object
    properties:
      to:
        type: string
      pin:
        type: string
        writeOnly: true
- name: tick
  ability: clock/tick
  modes:
  - chat
  - pipeline
  requires_opt_in: true
- name: tock
  ability: clock/tock
  modes:
  - chat
  - pipeline
  requires_opt_in: true
guardrails:
- name: notes only
  description: One rule of each kind.
  deny:
  - note_old
  preview:
  - note_send
  rules:
  - tools:
    - note_read
    arguments:
    - path
    kind: path
    only:
    - /notes
    never:
    - .env
    base: /notes
  - tools:
    - note_run
    arguments:
    - command
    kind: command
    only:
    - ls *
    action: preview
  - tools:
    - note_send
    arguments:
    - to
    kind: email
    only:
    - '*@example.com'
    message: Ours only.
  - tools:
    - note_send
    arguments:
    - link
    kind: url
    only:
    - example.com
    optional: true
  - tools:
    - note_send
    arguments:
    - copies
    kind: number
    min: 1
    max: 2.5
    optional: true
  - tools:
    - note_send
    arguments:
    - style.tone
    never:
    - rude
    optional: true
- name: on trial
  always: true
  enforce: false
  rules:
  - tools:
    - note_read
    arguments:
    - path
    never:
    - '*draft*'
agents:
- name: clerk
  description: Keeps the notes.
  tool_policy:
    mode: allow
    tools:
    - note_send
    categories:
    - notes
  action_policy:
    tools:
      note_run: direct
    categories:
      mail: preview
  guardrails:
  - notes only
  record_arguments: true
profiles:
- name: desk
  description: A person at a desk.
  context:
    modes:
    - chat
    access_level: admin
    agent: clerk
    allow_only:
    - note_*
    - note_send
    deny:
    - report_progress
    autonomous: false
  expect:
    visible:
    - note_read
    - note_run
    - note_send
    hidden:
    - note_old
    actions:
      note_run: direct
    abilities:
      note_read: notes/read
    calls:
    - tool: note_read
      arguments:
        path: a.md
      base: /notes
      cwd: /notes/2026
      action: direct
    exact: true
  record_arguments: true
- name: night shift
  context:
    modes:
    - pipeline
    interactive: true
    guardrails:
    - notes only
    allow_only:
    - note_read
    - ask_user
    allow_only_explicit: true
    tool_policy:
      mode: deny
      tools:
      - note_run
      categories:
      - mail
    deny:
    - note_send
    categories:
    - notes
    allow_write_tools: true
    host_tool_policy:
      default_location: control_plane
      tools:
        note_run:
          execution_location: runner
    runtime_tools:
    - name: ask_user
      description: Asks.
      input_schema:
        type: object
        required:
        - question
    required_tools:
    - note_read
