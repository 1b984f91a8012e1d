# Google Calendar: @cocal/google-calendar-mcp 2.
server: ["*calendar*"]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [list-calendars, list-events, search-events, get-event, list-colors, get-freebusy, get-current-time]
    examples: {match: [{tool: list-calendars}]}

  # An event can mail its guests, and a change does not show who they are.
  - id: event
    class: outbound
    match: {tool: [create-event, create-events, update-event, respond-to-event]}
    examples: {match: [{tool: create-event}]}

  - id: accounts
    class: config
    match: {tool: manage-accounts}
    examples: {match: [{tool: manage-accounts}]}

  - id: delete
    class: irreversible
    match: {tool: delete-event}
    examples: {match: [{tool: delete-event}]}
