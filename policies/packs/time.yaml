# The reference server for the clock: mcp-server-time.
server: ["*time"]
actions:
  - id: read
    class: read
    match: {tool: [get_current_time, convert_time]}
    examples: {match: [{tool: get_current_time}]}
