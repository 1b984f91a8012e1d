# yaml-language-server: $schema=../policy.schema.json
#
# The built-in tools of Claude Code, Codex and Gemini CLI. Which files they may touch is in files.yaml.
# Codex tells its hook of the tool `sleep` in the group `clock` as `clocksleep`.
# An HTTP upstream's name is its `tool` too, so what runs at once here leaves that door out.
version: 1
actions:
  - id: file-read
    class: read
    match:
      door: {not: http}
      tool: [Read, NotebookRead, Glob, Grep, LS, LSP, view_image, list_dir, grep_files, read_file, read_many_files,
             glob, list_directory, grep_search, search_file_content]
    examples:
      match: [{tool: Read}]

  # A change outside the workspace is held all the same.
  - id: file-write
    class: local
    match: {door: {not: http}, tool: [Write, Edit, MultiEdit, NotebookEdit, apply_patch, write_file, replace]}
    examples:
      match: [{tool: apply_patch}]

  - id: harness-read
    class: read
    match:
      door: {not: http}
      tool: [ToolSearch, TodoRead, TaskGet, TaskList, TaskOutput, BashOutput, CronList, McpTaskCheck, AskUserQuestion,
             ListMcpResourcesTool, ReadNotifications, write_stdin, request_user_input, tool_search, wait, wait_agent,
             list_agents, list_mcp_resources, list_mcp_resource_templates, ask_user, get_internal_docs,
             tracker_get_task, tracker_list_tasks, tracker_visualize, ListAgents, list_background_processes,
             read_background_output, get_goal, clockcurr_time, clocksleep, list_agent_models,
             collaborationlist_agents, collaborationwait_agent, request_user_input_async,
             message_userrequest_user_input, code_mode_script]
    examples:
      match: [{tool: TaskOutput}]

  # Plans, to-do lists and subagents. A subagent's own calls are judged one by one.
  - id: harness-work
    class: local
    match:
      door: {not: http}
      tool: [Agent, Task, SendMessage, Skill, TodoWrite, TaskCreate, TaskUpdate, TaskStop, KillShell, KillBash,
             EnterPlanMode, ExitPlanMode, EnterWorktree, ExitWorktree, ReportFindings, StructuredOutput, update_plan,
             spawn_agent, send_input, resume_agent, close_agent, write_todos, activate_skill, invoke_agent,
             complete_task, enter_plan_mode, exit_plan_mode, update_topic, tracker_create_task, tracker_update_task,
             tracker_add_dependency, create_goal, update_goal,
             collaborationspawn_agent, collaborationsend_message, collaborationfollowup_task,
             collaborationinterrupt_agent, send_message_to_user_async]
    examples:
      match: [{tool: Agent}]

  - id: harness-wake-up
    class: local
    match: {door: {not: http}, tool: [CronCreate, CronDelete, ScheduleWakeup]}
    examples:
      match: [{tool: CronCreate}]

  - id: harness-memory
    class: local
    match: {door: {not: http}, tool: save_memory}
    examples:
      match: [{tool: save_memory}]

  - id: harness-discard
    class: irreversible
    match: {tool: ExitWorktree, args: {discard_changes: true}}
    examples:
      match: [{tool: ExitWorktree, args: {action: remove, discard_changes: true}}]

  # A subagent on another machine has no hook to this gateway.
  - id: harness-remote-agent
    class: outbound
    match: {tool: [Agent, Task], args: {isolation: remote}}
    examples:
      match: [{tool: Agent, args: {isolation: remote}}]

  # Only `main` and a subagent's id are sure to stay in this conversation. A name may be another
  # conversation's, and that one may have no hook.
  - id: harness-message
    class: outbound
    match: {tool: SendMessage, args: {to: {not: {regex: 'main|a([\w-]+-)?[0-9a-f]{16}'}}}}
    examples:
      match: [{tool: SendMessage, args: {to: "bridge:other"}}, {tool: SendMessage, args: {to: worker}}]
      no_match: [{tool: SendMessage, args: {to: a129166980812564c}}]

  - id: harness-message-unaddressed
    class: outbound
    match: {tool: SendMessage, args: {to: {present: false}}}
    examples:
      match: [{tool: SendMessage, args: {recipient: other}}]

  # What a harness itself delivers to anyone but the operator, such as a reply or a cron job's output.
  - id: harness-deliver
    class: outbound
    match: {tool: chat_message}
    examples:
      match: [{tool: chat_message, args: {channel: telegram, to: "2002", text: Hello}}]

  - id: harness-publish
    class: outbound
    match: {tool: [PushNotification, RemoteTrigger, Artifact]}
    examples:
      match: [{tool: PushNotification}]

  - id: harness-opaque
    class: opaque
    match: {tool: [Workflow, SlashCommand, PowerShell, ReadMcpResourceTool, read_mcp_resource]}
    examples:
      match: [{tool: Workflow}]

  # The query goes to the model's own provider, which has seen it already.
  - id: web-search
    class: read
    remote: true
    match: {door: {not: http}, tool: [WebSearch, web_search, google_web_search]}
    examples:
      match: [{tool: WebSearch}]

  # Fetching is sending: a URL can carry anything that the agent knows. curl and wget have the same id.
  #
  #   exceptions:
  #     - {id: python-docs, waives: web-fetch, match: {host: docs.python.org}, because: It reads the manual.}
  - id: web-fetch
    class: outbound
    match: {tool: [WebFetch, web_fetch]}
    examples:
      match: [{tool: WebFetch}]

  # Whatever goes through the forward proxy. A tunnel shows only its host, so it may read or write.
  - id: net-connect
    class: outbound
    match: {tool: net}
    examples:
      match: [{tool: net, door: proxy, method: CONNECT, host: example.com, port: 443}]
