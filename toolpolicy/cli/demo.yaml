# The policy that `toolpolicy serve --demo` loads: a coding agent's tools, and five kinds of run.
version: 1

abilities:
  - name: agent/report-progress
    description: Tell the person what has been done so far and what comes next.
    category: agent
    input_schema:
      type: object
      properties: {note: {type: string}}
      required: [note]
  - name: code/workspace-read
    description: Read a text file in the workspace.
    category: workspace
    input_schema:
      type: object
      properties: {path: {type: string}, from_line: {type: integer}}
      required: [path]
  - name: code/workspace-list
    description: List the files in a workspace folder.
    category: workspace
    input_schema:
      type: object
      properties: {path: {type: string}}
  - name: code/workspace-grep
    description: Search the workspace for a regular expression.
    category: workspace
    input_schema:
      type: object
      properties: {pattern: {type: string}, path: {type: string}}
      required: [pattern]
  - name: code/workspace-write
    description: Create a file in the workspace, or replace its contents.
    category: workspace
    writes: true
    input_schema:
      type: object
      properties: {path: {type: string}, content: {type: string}}
      required: [path, content]
  - name: code/workspace-edit
    description: Replace one passage of a workspace file with another.
    category: workspace
    writes: true
    input_schema:
      type: object
      properties: {path: {type: string}, old: {type: string}, new: {type: string}}
      required: [path, old, new]
  - name: code/workspace-delete
    description: Delete a file from the workspace.
    category: workspace
    writes: true
    input_schema:
      type: object
      properties: {path: {type: string}}
      required: [path]
  - name: code/run-tests
    description: Run the project's tests and return the failures.
    category: workspace
    input_schema:
      type: object
      properties: {filter: {type: string}}
  - name: code/shell
    description: Run a bash command in the workspace.
    category: shell
    writes: true
    input_schema:
      type: object
      properties: {command: {type: string}}
      required: [command]
  - name: code/git-status
    description: Show which files have changed since the last commit.
    category: git
  - name: code/git-diff
    description: Show the uncommitted changes as a diff.
    category: git
    input_schema:
      type: object
      properties: {path: {type: string}}
  - name: code/git-commit
    description: Commit the changed files to the current branch.
    category: git
    writes: true
    input_schema:
      type: object
      properties: {message: {type: string}}
      required: [message]
  - name: code/git-push
    description: Push the current branch to its git remote.
    category: git
    writes: true
    input_schema:
      type: object
      properties: {branch: {type: string}}
  - name: github/list-issues
    description: List a repository's open issues.
    category: github
    input_schema:
      type: object
      properties: {repo: {type: string}, label: {type: string}}
      required: [repo]
  - name: github/get-pull-request
    description: Read a pull request with its diff and comments.
    category: github
    input_schema:
      type: object
      properties: {repo: {type: string}, number: {type: integer}}
      required: [repo, number]
  - name: github/comment
    description: Comment on an issue or a pull request.
    category: github
    writes: true
    access_level: authenticated
    input_schema:
      type: object
      properties: {repo: {type: string}, number: {type: integer}, body: {type: string}}
      required: [repo, number, body]
  - name: github/open-pull-request
    description: Open a pull request from a branch.
    category: github
    writes: true
    access_level: author
    input_schema:
      type: object
      properties: {repo: {type: string}, branch: {type: string}, title: {type: string}}
      required: [repo, branch, title]
  - name: github/merge-pull-request
    description: Merge an approved pull request.
    category: github
    writes: true
    access_level: admin
    input_schema:
      type: object
      properties: {repo: {type: string}, number: {type: integer}}
      required: [repo, number]
  - name: site/search-posts
    description: Search the site's published posts.
    category: publishing
    input_schema:
      type: object
      properties: {query: {type: string}}
      required: [query]
  - name: site/save-draft
    description: Save a post as a draft, which readers cannot see.
    category: publishing
    writes: true
    access_level: author
    input_schema:
      type: object
      properties: {title: {type: string}, body: {type: string}}
      required: [title, body]
  - name: site/publish-post
    description: Publish a draft to the site.
    category: publishing
    writes: true
    access_level: editor
    input_schema:
      type: object
      properties: {post_id: {type: integer}}
      required: [post_id]
  - name: site/send-newsletter
    description: Email a published post to every subscriber.
    category: publishing
    writes: true
    access_level: admin
    enabled: false
    input_schema:
      type: object
      properties: {post_id: {type: integer}}
      required: [post_id]
  - name: web/search
    description: Search the web and return titles and links.
    category: research
    input_schema:
      type: object
      properties: {query: {type: string}}
      required: [query]
  - name: web/fetch
    description: Fetch a web page as plain text.
    category: research
    input_schema:
      type: object
      properties: {url: {type: string}}
      required: [url]
  - name: ops/read-logs
    description: Read the latest lines of the production logs.
    category: operations
    access_level: admin
    input_schema:
      type: object
      properties: {lines: {type: integer}}
  - name: ops/traffic-report
    description: Summarise the site's visits over some days.
    category: operations
    available: false
    input_schema:
      type: object
      properties: {days: {type: integer}}
      required: [days]

projections:
  - name: report_progress
    ability: agent/report-progress
    modes: [chat, pipeline, system]
    mandatory: true
  - name: workspace_read
    ability: code/workspace-read
    modes: [chat, pipeline]
  - name: workspace_list
    ability: code/workspace-list
    modes: [chat, pipeline]
  - name: workspace_grep
    ability: code/workspace-grep
    modes: [chat, pipeline]
  - name: workspace_write
    ability: code/workspace-write
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: workspace_edit
    ability: code/workspace-edit
    modes: [chat]
    requires_opt_in: true
  - name: workspace_delete
    ability: code/workspace-delete
    modes: [chat]
    requires_opt_in: true
    action_policy: preview
  - name: workspace_run_tests
    ability: code/run-tests
    modes: [chat, pipeline]
  - name: shell
    ability: code/shell
    modes: [chat]
    requires_opt_in: true
  - name: workspace_git_status
    ability: code/git-status
    modes: [chat, pipeline]
  - name: workspace_git_diff
    ability: code/git-diff
    modes: [chat, pipeline]
  - name: workspace_git_commit
    ability: code/git-commit
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: workspace_git_push
    ability: code/git-push
    modes: [chat, pipeline]
    requires_opt_in: true
    action_policy_by_mode: {chat: preview}
  - name: github_list_issues
    ability: github/list-issues
    modes: [chat, pipeline]
  - name: github_get_pull_request
    ability: github/get-pull-request
    modes: [chat, pipeline]
  - name: github_comment
    ability: github/comment
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: github_open_pull_request
    ability: github/open-pull-request
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: github_merge_pull_request
    ability: github/merge-pull-request
    modes: [chat]
    requires_opt_in: true
    action_policy: preview
  - name: search_posts
    ability: site/search-posts
    modes: [chat, pipeline]
  - name: save_draft
    ability: site/save-draft
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: publish_post
    ability: site/publish-post
    modes: [chat, pipeline]
    requires_opt_in: true
    action_policy_by_mode: {chat: preview}
  - name: send_newsletter
    ability: site/send-newsletter
    modes: [chat, pipeline]
    requires_opt_in: true
  - name: web_search
    ability: web/search
    modes: [chat, pipeline]
  - name: web_fetch
    ability: web/fetch
    modes: [chat, pipeline]
    requires_pipeline_opt_in: true
  - name: read_server_logs
    ability: ops/read-logs
    modes: [chat, system]
  - name: traffic_report
    ability: ops/traffic-report
    modes: [pipeline]

guardrails:
  - name: stay in the repo
    description: Files stay inside /repo and away from its secrets. A person approves any unusual command.
    rules:
      - tools: [workspace_read, workspace_write, workspace_edit]
        arguments: [path]
        kind: path
        base: /repo
        only: [/repo]
        never: [.env, .git]
      - tools: [shell]
        arguments: [command]
        kind: command
        only: [npm test, npm run lint, git status *, ls *]
        action: preview
      - tools: [shell]
        arguments: [command]
        kind: command
        never: [git push, rm]
    exceptions:
      - tools: [shell]
        also: [npm run build]
        reason: The site must be built before its tests can run.

agents:
  - name: coder
    description: Works on code. It never publishes, and never merges its own work.
    tool_policy: {mode: deny, tools: [github_merge_pull_request], categories: [publishing]}
  - name: release-bot
    description: Prepares the nightly release and drafts its notes.
    tool_policy:
      mode: allow
      tools: [workspace_git_commit, workspace_git_push, github_open_pull_request, save_draft]
      categories: [workspace, git, github]
  - name: reviewer
    description: Reads pull requests. A person approves each of its comments.
    tool_policy:
      mode: allow
      tools: [workspace_read, workspace_grep, github_get_pull_request, github_comment]
    action_policy:
      tools: {github_comment: preview}

profiles:
  - name: codebox sandbox
    description: A coding agent in a WP Codebox sandbox. It edits files, but cannot push them anywhere.
    format: codebox
    context:
      modes: [sandbox, chat]
      interactive: true
      allow_only: &sandbox-tools
        - workspace_read
        - workspace_list
        - workspace_grep
        - workspace_write
        - workspace_edit
        - workspace_run_tests
        - workspace_git_status
        - workspace_git_diff
      tool_policy: {mode: allow, tools: *sandbox-tools}
    expect:
      visible: [workspace_read, workspace_write, workspace_edit]
      hidden: [workspace_git_push]
  - name: codebox sandbox, no opt-in
    description: The same sandbox when its runtime names no tools. The agent can read files, but not edit them.
    format: codebox
    context:
      modes: [sandbox, chat]
      interactive: true
    expect:
      visible: [workspace_read]
      hidden: [workspace_write, workspace_edit, workspace_git_push]
  - name: admin chat
    description: An administrator talking to the assistant, who approves its riskier calls.
    context:
      modes: [chat]
      access_level: admin
      autonomous: false
      allow_only: ["*", github_comment, github_merge_pull_request, save_draft, publish_post]
  - name: nightly pipeline
    description: The release bot's unattended run.
    context:
      modes: [pipeline]
      agent: release-bot
      required_tools: [workspace_run_tests, workspace_git_push]
  - name: guarded sandbox
    description: A coding agent with a shell. A guardrail judges each call by its arguments.
    record_arguments: true
    context:
      modes: [sandbox, chat]
      guardrails: [stay in the repo]
      allow_only: [workspace_read, workspace_write, workspace_edit, shell]
    expect:
      calls:
        - {tool: workspace_write, arguments: {path: src/app.py}, action: direct}
        - {tool: workspace_write, arguments: {path: .env}, action: forbidden}
        - {tool: shell, arguments: {command: npm test && git push}, action: forbidden}
