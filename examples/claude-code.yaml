# A starter policy for Claude Code:
#
#   toolpolicy import --client claude-code
#   toolpolicy apply examples/claude-code.yaml
#   toolpolicy hook claude-code claude-code --print-settings
#
# Tests are code, and the agent can edit them. To contain what they do, also use the client's sandbox.
version: 1

projections:
  # Codex has a Bash too. This name is Claude Code's, whichever of the two was imported first.
  - {name: claude-code_Bash, ability: claude-code/Bash, modes: [chat, pipeline], requires_opt_in: true}

guardrails:
  - name: claude-code basics
    description: Stay in the project, keep off secrets and the client's settings, run tests, ask before the rest.
    preview: [claude-code/WebFetch, claude-code/WebSearch, claude-code/Monitor, claude-code/PowerShell]
    rules:
      # Files. "." is the project's folder.
      - tools: [claude-code/Read, claude-code/LSP, claude-code/Glob, claude-code/Grep, claude-code/Write, claude-code/Edit, claude-code/MultiEdit, claude-code/NotebookEdit]
        arguments: [file_path, notebook_path, filePath, path]
        kind: path
        only: [.]
        never: [.env, .env.*, .envrc, "*.pem", "*.key", id_rsa*, id_ed25519*, .ssh, .aws, .netrc, .npmrc, .pypirc,
                .git-credentials, toolpolicy.db*]
      # An agent that could write these could switch the hook off, or run code through git.
      - tools: [claude-code/Write, claude-code/Edit, claude-code/MultiEdit, claude-code/NotebookEdit]
        arguments: [file_path, notebook_path]
        kind: path
        never: [".claude/*.*", .claude/agents, .claude/commands, .claude/hooks, .claude/plugins, .claude/skills,
                .claude.json, .codex, .gemini, .mcp.json, .git]
      # These commands run freely. Any other needs a person.
      - tools: [claude-code/Bash]
        arguments: [command]
        kind: command
        only: [pytest *, python -m pytest *, python3 -m pytest *, npm test *, npm run test *, cargo test *, go test *,
               make test, git status *, git diff *, git log *, ls *, pwd]
        action: preview
      # So does one of those, if its words reach outside the project or for a secret.
      - tools: [claude-code/Bash]
        arguments: [command]
        kind: command
        never: ["* /*", "* *=/*", "* ~*", "* ..", "* *../*", "* */..", "* *=..", "* *.env*", "* *.pem*", "* *.key*", "* *id_rsa*",
                "* *id_ed25519*", "* *toolpolicy.db*", "* *.claude*", "* *.codex*", "* *.gemini*", "* --out*", "* --no-i*", "* -*exec*"]
        action: preview
      # Or if the shell would work some of its words out.
      - tools: [claude-code/Bash]
        arguments: [command]
        never: ["*$*", "*`*", "*{*,*"]
        action: preview
      - tools: [claude-code/Glob]
        arguments: [pattern]
        never: &elsewhere ["/*", "~*", "*..*", "*{/*", "*,/*", "*.env*", "*.pem*", "*.key*"]
        action: preview
      - tools: [claude-code/Grep]
        arguments: [glob]
        optional: true
        never: *elsewhere
        action: preview

profiles:
  - name: claude-code
    record_arguments: true
    context:
      modes: [chat]
      categories: [claude-code]  # add each of your MCP servers here, and name its tools below
      guardrails: [claude-code basics]
      # Its own tools that only read, and by name those that can do more.
      allow_only: [claude-code/*, Write, Edit, MultiEdit, NotebookEdit, Bash, claude-code_Bash, WebFetch, Monitor, PowerShell]
    expect:
      calls:
        - {tool: Write, arguments: {file_path: /project/src/app.py}, base: /project, action: direct}
        - {tool: Read, arguments: {file_path: /project/.env}, base: /project, action: forbidden}
        - {tool: Edit, arguments: {file_path: .claude/settings.json}, base: /project, action: forbidden}
        - {tool: claude-code_Bash, arguments: {command: pytest -q}, action: direct}
        - {tool: claude-code_Bash, arguments: {command: git push}, action: preview}
