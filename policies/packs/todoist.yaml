# Todoist: @doist/todoist-mcp 11.
server: ["*todoist*"]
harmless_args: [fileUrl, query]  # The server fetches only from Todoist's own hosts, and a query is a filter.
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [find-tasks, find-tasks-by-date, find-completed-tasks, find-projects, find-sections, find-comments,
             find-reminders, view-attachment, find-labels, find-filters, find-activity, get-productivity-stats,
             get-project-health, get-project-activity-stats, get-workspace-insights, get-overview, fetch-object,
             user-info, find-project-collaborators, list-workspaces, search, fetch]
    examples: {match: [{tool: find-tasks}]}

  # If others read your projects, override this to `outbound`.
  - id: organise
    class: local
    limit: 200/hour
    remote: true
    match:
      tool: [add-tasks, complete-tasks, uncomplete-tasks, update-tasks, reschedule-tasks, add-projects, add-sections,
             update-sections, add-reminders, update-reminders, add-labels, update-labels, add-filters, update-filters,
             analyze-project-health, reorder-objects]
    examples: {match: [{tool: add-tasks}]}

  - id: assign-by-task
    class: outbound
    match: {tool: [add-tasks, update-tasks], args: {tasks: {responsibleUser: "*"}}}
    examples:
      match: [{tool: add-tasks, args: {tasks: [{content: Book, responsibleUser: ann}]}}]
      no_match: [{tool: add-tasks, args: {tasks: [{content: Book}]}}]

  - id: notify
    class: outbound
    match: {tool: [add-comments, update-comments, manage-assignments]}
    examples: {match: [{tool: add-comments}]}

  - id: project
    class: config
    match: {tool: [project-move, project-management, update-projects]}
    examples: {match: [{tool: project-move}]}

  - id: delete
    class: irreversible
    match: {tool: delete-object}
    examples: {match: [{tool: delete-object}]}
