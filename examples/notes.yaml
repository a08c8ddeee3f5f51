# The policy that the four example programs run under. In real use, `toolpolicy import --python` makes the tools.
abilities:
  - {name: notes/write, writes: true}
  - {name: notes/erase, writes: true}
projections:
  - {name: write_note, ability: notes/write, requires_opt_in: true}
  - {name: erase_notes, ability: notes/erase, requires_opt_in: true}
guardrails:
  - name: own notes
    rules: [{tools: [write_note], arguments: [path], kind: path, only: [/notes]}]
profiles:
  - name: writer
    context: {modes: [chat], allow_only: [write_note], guardrails: [own notes]}
