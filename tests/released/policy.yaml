# Every field that 170732e can store has a value here that is not its default.
abilities:
  - name: notes/read
    label: Read a note
    description: "Reads a note. Naïve 🙂"
    category: notes
    former_names: [notes/open]
    origin: {source: notebook, name: open-note, fingerprint: abc}
    annotations: {readOnlyHint: true}
    input_schema: {type: object, properties: {path: {type: string}}}
    output_schema: {type: object}
  - {name: notes/send, category: mail, writes: true, access_level: author}
  - {name: notes/run, category: notes}
  - {name: notes/retired, enabled: false, available: false}
projections:
  - {name: note_read, ability: notes/read, modes: [chat, pipeline], former_names: [note_open]}
  - name: note_send
    ability: notes/send
    description: Sends a note.
    requires_opt_in: true
    requires_pipeline_opt_in: true
    action_policy: forbidden
    action_policy_by_mode: {chat: preview}
    input_schema: {type: object, properties: {to: {type: string}, pin: {type: string, writeOnly: true}}}
  - {name: note_run, ability: notes/run}
  - {name: note_retired, ability: notes/retired, modes: [archive], mandatory: true, enabled: false}
guardrails:
  - name: notes only
    description: One rule of each kind.
    deny: [note_retired]
    preview: [note_send]
    rules:
      - {tools: [note_read], arguments: [path], kind: path, base: /notes, only: [/notes], never: [.env]}
      - {tools: [note_run], arguments: [command], kind: command, only: [ls *], action: preview}
      - {tools: [note_send], arguments: [to], kind: email, only: ["*@example.com"], message: Ours only.}
      - {tools: [note_send], arguments: [link], kind: url, only: [example.com], optional: true}
      - {tools: [note_send], arguments: [copies], kind: number, min: 1, max: 2.5, optional: true}
      - {tools: [note_send], arguments: [style.tone], never: [rude], optional: true}
  - name: on trial
    always: true
    enforce: false
    rules:
      - {tools: [note_read], arguments: [path], never: ["*draft*"]}
agents:
  - name: clerk
    description: Keeps the notes.
    tool_policy: {mode: allow, tools: [note_send], categories: [notes]}
    action_policy: {tools: {note_run: direct}, categories: {mail: preview}}
    guardrails: [notes only]
    record_arguments: true
profiles:
  - name: desk
    description: A person at a desk.
    record_arguments: true
    context:
      modes: [chat]
      access_level: admin
      agent: clerk
      autonomous: false
      allow_only: ["note_*", note_send]
      deny: [report_progress]  # the demo's mandatory tool, so that the contract also holds beside the demo
    expect:
      visible: [note_read, note_run, note_send]
      hidden: [note_retired]
      actions: {note_run: direct}
      abilities: {note_read: notes/read}
      calls:
        - {tool: note_read, arguments: {path: a.md}, base: /notes, cwd: /notes/2026, action: direct}
      exact: true
  - name: night shift
    context:
      modes: [pipeline]
      interactive: true
      guardrails: [notes only]
      allow_only: [note_read, ask_user]
      allow_only_explicit: true
      tool_policy: {mode: deny, tools: [note_run], categories: [mail]}
      deny: [note_send]
      categories: [notes]
      allow_write_tools: true
      host_tool_policy: {default_location: control_plane, tools: {note_run: {execution_location: runner}}}
      runtime_tools: [{name: ask_user, description: Asks., input_schema: {type: object, required: [question]}}]
      required_tools: [note_read]
