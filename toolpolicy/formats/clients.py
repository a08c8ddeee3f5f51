"""The built-in tools of coding agents, under the names and arguments that their hooks report."""

from typing import Any

# For each tool: whether it changes anything, the arguments that matter to a policy, and what it does.
# An argument is text, unless it ends in one of these marks.
_MARKS: dict[str, dict[str, Any]] = {
    "": {"type": "string"},
    "*": {"type": "array", "items": {"type": "string"}},
    "?": {"type": "boolean"},
    "+": {"type": "object"},
    "$": {"type": "string", "format": "shell"},  # the activity keeps it without the text of files
    "!": {"writeOnly": True},  # the text of someone's file or message, which the activity never keeps
}
# A ! alone stands for every argument that is not listed.
_TOOLS = {
    "claude-code": """
        Read             reads   file_path                Reads a file.
        Glob             reads   pattern,path             Finds files by name.
        Grep             reads   pattern,path,glob        Searches inside files.
        LSP              reads   filePath                 Asks a language server about a file.
        Write            writes  file_path,content!       Creates or replaces a file.
        Edit             writes  file_path,old_string!,new_string!  Replaces text in a file.
        MultiEdit        writes  file_path,edits!         Makes several replacements in a file.
        NotebookEdit     writes  notebook_path,!          Changes a cell of a notebook.
        Bash             writes  command$,dangerouslyDisableSandbox?  Runs a shell command.
        PowerShell       writes  command$,dangerouslyDisableSandbox?  Runs a PowerShell command.
        Monitor          writes  command$,ws+             Follows a command's output, or a WebSocket.
        WebFetch         writes  url,prompt!              Fetches a web page, which can carry data out.
        WebSearch        reads   query                    Searches the web.
        Agent            reads   subagent_type,isolation,mode,prompt!  Starts a subagent, checked as it is.
        Task             reads   subagent_type,isolation,mode,prompt!  The earlier name of Agent.
        ListAgents       reads   -                        Lists the agents that it can send a message to.
        Skill            reads   skill,args!              Loads a skill's instructions.
        ToolSearch       reads   query                    Loads the definitions of more tools.
        AskUserQuestion  reads   !                        Asks the person a question.
        SendUserMessage  reads   attachments*,!           Shows the person a message.
        StructuredOutput  reads  !                        Gives its final answer as JSON.
        SubagentHandback  reads  !                        Gives a subagent's report to its caller.
        EnterPlanMode    reads   -                        Starts planning.
        ExitPlanMode     reads   !                        Presents a plan.
        ProposeGoal      reads   !                        Proposes a goal for the session.
        TodoWrite        reads   !                        Keeps the session's to-do list.
        TaskCreate       reads   !                        Adds to the session's task list.
        TaskGet          reads   -                        Reads one of the session's tasks.
        TaskList         reads   -                        Lists the session's tasks.
        TaskUpdate       reads   taskId,status,!          Updates one of the session's tasks.
        TaskOutput       reads   -                        Reads the output of a background task.
        TaskStop         reads   -                        Stops a background task that it started.
        ReadNotifications  reads  -                       Reads the notifications that wait for it.
        ReportFindings   reads   findings!                Reports what a review found.
        ShowOnboardingRolePicker  reads  -                Asks a new user what work they do.
        OfferChromeSetup  reads  !                        Offers the person to set up its browser extension.
        propose_skills   reads   !                        Shows the person skills that they could save.
        ScheduleWakeup   writes  prompt!                  Schedules its own next turn.
        Workflow         writes  name,scriptPath,script!,args!  Runs a script that starts subagents.
        SendMessage      writes  to,message!,summary!     Sends a message to another agent or session.
        TeamCreate       writes  team_name                Starts a team of subagents.
        TeamDelete       writes  -                        Ends its team of subagents.
        EnterWorktree    writes  name,path                Creates a git worktree, and moves into it.
        ExitWorktree     writes  action,discard_changes?  Leaves a git worktree, and may remove it.
        CronCreate       writes  durable?,prompt!         Schedules a prompt.
        CronDelete       writes  -                        Removes a scheduled prompt.
        CronList         reads   -                        Lists the scheduled prompts.
        RemoteTrigger    writes  action,body!             Manages and runs agents in the cloud.
        PushNotification  writes  message!                Sends a notification to the person's devices.
        SendUserFile     writes  files*,!                 Uploads files for the person.
        SendFeedback     writes  !                        Drafts feedback for the client's maker.
        Artifact         writes  action,file_path,file_paths*,out_dir,url,!  Publishes or fetches a page.
        Projects         writes  method,path,local_path,content!  Reads and writes a project in the cloud.
        ListMcpResourcesTool    reads  server             Lists the resources of MCP servers.
        ReadMcpResourceTool     reads  server,uri         Reads a resource of an MCP server.
        ReadMcpResourceDirTool  reads  server,uri         Lists a folder of an MCP server's resources.
        RefreshMcpTools         reads  server             Asks MCP servers for their tools again.
        WaitForMcpServers       reads  -                  Waits for MCP servers to start.
    """,
    # Codex joins most namespaces to the tool's name, with nothing between them.
    "codex": """
        Bash                writes  command$              Runs a shell command.
        apply_patch         writes  paths*,deleted*,!     Applies a patch. The hook adds its paths.
        view_image          reads   path                  Looks at an image file.
        update_plan         reads   !                     Keeps the session's plan.
        get_goal            reads   -                     Reads the session's goal.
        create_goal         reads   objective!            Sets the session's goal.
        update_goal         reads   status                Marks the session's goal as done or stuck.
        request_permissions  writes  permissions+         Asks to reach beyond its sandbox.
        request_user_input  reads   !                     Asks the person a question.
        request_user_input_async     reads  !             Asks the person a question, and works on.
        send_message_to_user_async   reads  !             Shows the person a message, and works on.
        clockcurr_time      reads   -                     Reads the time.
        clocksleep          reads   -                     Waits for a while.
        list_agent_models   reads   -                     Lists the models that a subagent can use.
        spawn_agent         reads   message!,items!       Starts a subagent, whose calls are checked too.
        send_input          reads   message!,items!       Sends a message to a subagent.
        resume_agent        reads   -                     Resumes a subagent.
        wait_agent          reads   -                     Waits for a subagent.
        close_agent         reads   -                     Ends a subagent.
        multi_agent_v1send_input      reads  message!,items!  Sends a message to a subagent.
        multi_agent_v1resume_agent    reads  -            Resumes a subagent.
        multi_agent_v1wait_agent      reads  -            Waits for a subagent.
        multi_agent_v1close_agent     reads  -            Ends a subagent.
        collaborationspawn_agent      reads  message!     Starts a subagent, whose calls are checked too.
        collaborationsend_message     reads  message!     Sends a message to a subagent.
        collaborationfollowup_task    reads  message!     Gives a subagent another task.
        collaborationinterrupt_agent  reads  -            Interrupts a subagent.
        collaborationlist_agents      reads  -            Lists its subagents.
        collaborationwait_agent       reads  -            Waits for a subagent.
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
        write_file         writes  file_path,content!,!   Creates or replaces a file.
        replace            writes  file_path,old_string!,new_string!,!  Replaces text in a file.
        run_shell_command  writes  command$,dir_path,additional_permissions+  Runs a shell command.
        web_fetch          writes  prompt,url             Fetches pages, which can carry data out.
        google_web_search  reads   query                  Searches the web.
        save_memory        writes  fact!                  Stores a fact for later sessions.
        write_todos        reads   !                      Keeps the session's to-do list.
        tracker_create_task     reads  !                  Adds to the session's task list.
        tracker_update_task     reads  id,status,!        Updates one of the session's tasks.
        tracker_get_task        reads  -                  Reads one of the session's tasks.
        tracker_list_tasks      reads  -                  Lists the session's tasks.
        tracker_add_dependency  reads  -                  Makes one of the session's tasks wait for another.
        tracker_visualize       reads  -                  Draws the session's tasks as a tree.
        update_topic       reads   !                      Says what it is working on.
        ask_user           reads   !                      Asks the person a question.
        activate_skill     reads   name                   Loads a skill's instructions.
        invoke_agent       reads   agent_name,prompt!     Starts a subagent.
        complete_task      reads   !                      Ends a subagent's work.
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
            "inputSchema": _schema([] if arguments == "-" else arguments.split(",")),
            "annotations": {"readOnlyHint": effect == "reads"},
        }
        for name, effect, arguments, description in rows
    ]


def _schema(arguments: list[str]) -> dict[str, Any]:
    properties = {}
    for argument in arguments:
        name = argument.rstrip("".join(_MARKS))
        properties[name] = _MARKS[argument.removeprefix(name)]
    unlisted = {"additionalProperties": properties.pop("")} if "" in properties else {}
    return {"type": "object", "properties": properties, **unlisted}
