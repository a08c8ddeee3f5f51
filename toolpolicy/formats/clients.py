"""The built-in tools of coding agents, under the names and arguments that their hooks report."""

from typing import Any

# For each tool: whether it changes anything, its text arguments that a rule may want, and what it does.
# A * marks a list. These are the arguments that matter to a policy, and not all that a tool takes.
_TOOLS = {
    "claude-code": """
        Read             reads   file_path                Reads a file.
        Glob             reads   pattern,path             Finds files by name.
        Grep             reads   pattern,path,glob        Searches inside files.
        LSP              reads   filePath                 Asks a language server about a file.
        Write            writes  file_path,content        Creates or replaces a file.
        Edit             writes  file_path                Replaces text in a file.
        MultiEdit        writes  file_path                Makes several replacements in a file.
        NotebookEdit     writes  notebook_path            Changes a cell of a notebook.
        Bash             writes  command                  Runs a shell command.
        PowerShell       writes  command                  Runs a PowerShell command.
        Monitor          writes  command                  Follows a command's output.
        WebFetch         writes  url                      Fetches a web page, which can carry data out.
        WebSearch        reads   query                    Searches the web.
        Agent            reads   subagent_type            Starts a subagent, whose calls are checked too.
        Task             reads   subagent_type            The earlier name of Agent.
        Skill            reads   skill                    Loads a skill's instructions.
        ToolSearch       reads   query                    Loads the definitions of more tools.
        AskUserQuestion  reads   -                        Asks the person a question.
        EnterPlanMode    reads   -                        Starts planning.
        ExitPlanMode     reads   -                        Presents a plan.
        TodoWrite        reads   -                        Keeps the session's to-do list.
        TaskCreate       reads   -                        Adds to the session's task list.
        TaskGet          reads   -                        Reads one of the session's tasks.
        TaskList         reads   -                        Lists the session's tasks.
        TaskUpdate       reads   -                        Updates one of the session's tasks.
        TaskOutput       reads   -                        Reads the output of a background task.
        TaskStop         reads   -                        Stops a background task that it started.
        ReportFindings   reads   -                        Reports what a review found.
        ScheduleWakeup   writes  prompt                   Schedules its own next turn.
        Workflow         writes  -                        Runs a script that starts subagents.
        SendMessage      writes  to                       Sends a message to another agent.
        EnterWorktree    writes  name,path                Creates a git worktree, and moves into it.
        ExitWorktree     writes  -                        Leaves a git worktree, and may remove it.
        CronCreate       writes  prompt                   Schedules a prompt.
        CronDelete       writes  -                        Removes a scheduled prompt.
        CronList         reads   -                        Lists the scheduled prompts.
        ListMcpResourcesTool  reads  server               Lists the resources of MCP servers.
        ReadMcpResourceTool   reads  server,uri           Reads a resource of an MCP server.
    """,
    "codex": """
        Bash                writes  command               Runs a shell command.
        apply_patch         writes  paths*                Applies a patch. The hook adds its paths.
        view_image          reads   path                  Looks at an image file.
        update_plan         reads   -                     Keeps the session's plan.
        request_user_input  reads   -                     Asks the person a question.
        spawn_agent         reads   -                     Starts a subagent, whose calls are checked too.
        send_input          reads   -                     Sends a message to a subagent.
        resume_agent        reads   -                     Resumes a subagent.
        wait_agent          reads   -                     Waits for a subagent.
        close_agent         reads   -                     Ends a subagent.
        list_mcp_resources  reads   server                Lists the resources of MCP servers.
        list_mcp_resource_templates  reads  server        Lists the resource templates of MCP servers.
        read_mcp_resource   reads   server,uri            Reads a resource of an MCP server.
    """,
    "gemini-cli": """
        read_file          reads   file_path              Reads a file.
        read_many_files    reads   include*               Reads the files that match some patterns.
        list_directory     reads   dir_path               Lists a folder.
        glob               reads   pattern,dir_path       Finds files by name.
        grep_search        reads   pattern,dir_path,include_pattern  Searches inside files.
        write_file         writes  file_path,content      Creates or replaces a file.
        replace            writes  file_path              Replaces text in a file.
        run_shell_command  writes  command,dir_path       Runs a shell command.
        web_fetch          writes  prompt,url             Fetches pages, which can carry data out.
        google_web_search  reads   query                  Searches the web.
        save_memory        writes  fact                   Stores a fact for later sessions.
        write_todos        reads   -                      Keeps the session's to-do list.
        update_topic       reads   -                      Says what it is working on.
        ask_user           reads   -                      Asks the person a question.
        activate_skill     reads   name                   Loads a skill's instructions.
        invoke_agent       reads   agent_name             Starts a subagent.
        complete_task      reads   -                      Ends a subagent's work.
        list_mcp_resources reads   -                      Lists the resources of MCP servers.
        read_mcp_resource  reads   uri                    Reads a resource of an MCP server.
        enter_plan_mode    reads   -                      Starts planning.
        exit_plan_mode     reads   -                      Presents a plan.
        get_internal_docs  reads   -                      Reads the client's own manual.
        list_background_processes  reads  -               Lists the commands that it left running.
        read_background_output     reads  -               Reads the output of such a command.
    """,
}
CLIENTS = tuple(_TOOLS)


def catalog_of(client: str) -> list[dict[str, Any]]:
    """As an MCP server would list them."""
    rows = (line.split(maxsplit=3) for line in _TOOLS[client].strip().splitlines())
    return [
        {
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": _properties(arguments)},
            "annotations": {"readOnlyHint": effect == "reads"},
        }
        for name, effect, arguments, description in rows
    ]


def _properties(arguments: str) -> dict[str, Any]:
    text = {"type": "string"}
    names = [] if arguments == "-" else arguments.split(",")
    return {name.rstrip("*"): {"type": "array", "items": text} if "*" in name else text for name in names}
