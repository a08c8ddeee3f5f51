# The policy in the two dumps beside this file. They stand for databases in the field, so never edit them.
abilities:
  - {name: files/read, label: Read, description: Reads a file. Naïve 🙂, category: files}
  - name: files/write
    category: files
    writes: true
    access_level: author
    origin: {source: files, name: write, fingerprint: abc}
    annotations: {readOnlyHint: false}
    input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}}
    output_schema: {type: object}
projections:
  - {name: read, ability: files/read, modes: [chat, pipeline], mandatory: true}
  - name: save
    ability: files/write
    requires_opt_in: true
    action_policy_by_mode: {chat: preview}
    former_names: [write]
    description: Saves a file.
agents:
  - {name: coder, tool_policy: {mode: deny, categories: [files], tools: []}, action_policy: {tools: {read: direct}}}
  - {name: writer, tool_policy: {mode: allow, tools: [save]}}
profiles:
  - name: chat
    context: {modes: [chat], agent: writer, access_level: admin}
    expect: {visible: [read, save], exact: true}
