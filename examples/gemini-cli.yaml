# A starter policy for Gemini CLI:
#
#   toolpolicy import --client gemini-cli
#   toolpolicy apply examples/gemini-cli.yaml
#   toolpolicy hook gemini-cli gemini-cli --print-settings
#
# Tests are code, and the agent can edit them. To contain what they do, also use the client's sandbox.
# This client cannot be made to ask, so a call that needs a person is refused.
version: 1

guardrails:
  - name: gemini-cli basics
    description: Stay in the project, keep off secrets and the client's settings, run tests, ask before the rest.
    preview: [gemini-cli/web_fetch, gemini-cli/google_web_search, gemini-cli/read_many_files]
    rules:
      # Files. "." is the project's folder.
      - tools: [gemini-cli/read_file, gemini-cli/list_directory, gemini-cli/glob, gemini-cli/grep_search, gemini-cli/run_shell_command, gemini-cli/write_file, gemini-cli/replace]
        arguments: [file_path, dir_path]
        kind: path
        optional: true  # a search or a command with no folder starts in the agent's
        only: [.]
        never: [.env, .env.*, .envrc, "*.pem", "*.key", id_rsa*, id_ed25519*, .ssh, .aws, .netrc, .npmrc, .pypirc,
                .git-credentials, toolpolicy.db*]
      # An agent that could write these could switch the hook off, or run code through git.
      - tools: [gemini-cli/write_file, gemini-cli/replace]
        arguments: [file_path]
        kind: path
        never: [.claude, .claude.json, .codex, .gemini, .mcp.json, .git]
      # These commands run freely. Any other needs a person.
      - tools: [gemini-cli/run_shell_command]
        arguments: [command]
        kind: command
        only: [pytest *, python -m pytest *, python3 -m pytest *, npm test *, npm run test *, cargo test *, go test *,
               make test, git status *, git diff *, git log *, ls *, pwd]
        action: preview
      # So does one of those, if its words reach outside the project or for a secret.
      - tools: [gemini-cli/run_shell_command]
        arguments: [command]
        kind: command
        never: ["* /*", "* *=/*", "* ~*", "* ..", "* *../*", "* */..", "* *=..", "* *.env*", "* *.pem*", "* *.key*", "* *id_rsa*",
                "* *id_ed25519*", "* *toolpolicy.db*", "* *.claude*", "* *.codex*", "* *.gemini*", "* --out*", "* --no-i*", "* -*exec*"]
        action: preview
      # Or if the shell would work some of its words out.
      - tools: [gemini-cli/run_shell_command]
        arguments: [command]
        never: ["*$*", "*`*", "*{*,*"]
        action: preview
      - tools: [gemini-cli/glob]
        arguments: [pattern]
        never: &elsewhere ["/*", "~*", "*..*", "*{/*", "*,/*", "*.env*", "*.pem*", "*.key*"]
        action: preview
      - tools: [gemini-cli/grep_search]
        arguments: [include_pattern]
        optional: true
        never: *elsewhere
        action: preview

profiles:
  - name: gemini-cli
    record_arguments: true
    context:
      modes: [chat]
      guardrails: [gemini-cli basics]
      # Its own tools that only read, and by name those that can do more. Add your MCP servers' tools here.
      allow_only: [gemini-cli/*, write_file, replace, run_shell_command, web_fetch]
    expect:
      calls:
        - {tool: replace, arguments: {file_path: src/app.py}, base: /project, action: direct}
        - {tool: replace, arguments: {file_path: .gemini/settings.json}, base: /project, action: forbidden}
        - {tool: run_shell_command, arguments: {command: npm test}, action: direct}
        - {tool: run_shell_command, arguments: {command: git push}, action: preview}
