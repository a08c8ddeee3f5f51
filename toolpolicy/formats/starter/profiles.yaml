# For each client: the tools that can change something and that its profile sees, and the calls of its contract.
claude-code:
  opt_in: [
    Write, Edit, MultiEdit, NotebookEdit, Bash, PowerShell, Monitor, WebFetch, Workflow, SendMessage, TeamCreate, TeamDelete,
    EnterWorktree, ExitWorktree, ScheduleWakeup, CronCreate, CronDelete, RemoteTrigger, PushNotification, SendUserFile,
    SendFeedback, Artifact, Projects]
  calls:
    - {tool: Write, arguments: {file_path: src/app.py}, action: direct}
    - {tool: Read, arguments: {file_path: .env}, action: forbidden}
    - {tool: Edit, arguments: {file_path: .claude/settings.json}, action: forbidden}
    - {tool: Bash, arguments: {command: cat .env}, action: forbidden}
    - {tool: Bash, arguments: {command: rm -rf ~}, action: forbidden}
codex:
  opt_in: [Bash, apply_patch, request_permissions]
  calls:
    - {tool: apply_patch, arguments: {paths: [src/app.py]}, action: direct}
    - {tool: apply_patch, arguments: {paths: [src/app.py, .codex/config.toml]}, action: forbidden}
    - {tool: Bash, arguments: {command: cat .env}, action: forbidden}
    - {tool: Bash, arguments: {command: rm -rf ~}, action: forbidden}
gemini-cli:
  opt_in: [write_file, replace, run_shell_command, web_fetch, save_memory]
  calls:
    - {tool: replace, arguments: {file_path: src/app.py}, action: direct}
    - {tool: read_file, arguments: {file_path: .env}, action: forbidden}
    - {tool: replace, arguments: {file_path: .gemini/settings.json}, action: forbidden}
    - {tool: run_shell_command, arguments: {command: cat .env}, action: forbidden}
    - {tool: run_shell_command, arguments: {command: rm -rf ~}, action: forbidden}
