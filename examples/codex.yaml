# A starter policy for Codex:
#
#   toolpolicy import --client codex
#   toolpolicy apply examples/codex.yaml
#   toolpolicy hook codex codex --print-settings
#
# Tests are code, and the agent can edit them. To contain what they do, also use the client's sandbox.
# This client cannot be made to ask, so a call that needs a person is refused.
version: 1

projections:
  # Claude Code has a Bash too. This name is Codex's, whichever of the two was imported first.
  - {name: codex_Bash, ability: codex/Bash, modes: [chat, pipeline], requires_opt_in: true}

guardrails:
  - name: codex basics
    description: Stay in the project, keep off secrets and the client's settings, run tests, ask before the rest.
    rules:
      # Files. "." is the project's folder.
      - tools: [codex/view_image, codex/apply_patch]
        arguments: [paths, path]
        kind: path
        only: [.]
        never: [.env, .env.*, .envrc, "*.pem", "*.key", id_rsa*, id_ed25519*, .ssh, .aws, .netrc, .npmrc, .pypirc,
                .git-credentials, toolpolicy.db*]
      # An agent that could write these could switch the hook off, or run code through git.
      - tools: [codex/apply_patch]
        arguments: [paths]
        kind: path
        never: [.claude, .claude.json, .codex, .gemini, .mcp.json, .git]
      # These commands run freely. Any other needs a person. Codex reads files through its shell, and git
      # shows only those that are tracked, whereas `cat *` would admit any spelling of a secret's name.
      - tools: [codex/Bash]
        arguments: [command]
        kind: command
        only: [pytest *, python -m pytest *, python3 -m pytest *, npm test *, npm run test *, cargo test *, go test *,
               make test, git status *, git diff *, git log *, ls *, pwd, git show *, git grep -n -e * -- *, git ls-files *]
        action: preview
      # So does one of those, if its words reach outside the project or for a secret.
      - tools: [codex/Bash]
        arguments: [command]
        kind: command
        never: ["* /*", "* *=/*", "* ~*", "* ..", "* *../*", "* */..", "* *=..", "* *.env*", "* *.pem*", "* *.key*", "* *id_rsa*",
                "* *id_ed25519*", "* *toolpolicy.db*", "* *.claude*", "* *.codex*", "* *.gemini*", "* --out*", "* --no-i*", "* -*exec*"]
        action: preview
      # Or if the shell would work some of its words out.
      - tools: [codex/Bash]
        arguments: [command]
        never: ["*$*", "*`*", "*{*,*"]
        action: preview

profiles:
  - name: codex
    record_arguments: true
    context:
      modes: [chat]
      categories: [codex]  # add each of your MCP servers here, and name its tools below
      guardrails: [codex basics]
      # Its own tools that only read, and by name those that can do more.
      allow_only: [codex/*, apply_patch, Bash, codex_Bash]
    expect:
      calls:
        - {tool: apply_patch, arguments: {paths: [src/app.py]}, base: /project, action: direct}
        - {tool: apply_patch, arguments: {paths: [src/app.py, ../other/app.py]}, base: /project, action: forbidden}
        - {tool: codex_Bash, arguments: {command: pytest -q}, action: direct}
        - {tool: codex_Bash, arguments: {command: cat .env}, action: preview}
