# The reference server for notes to oneself: @modelcontextprotocol/server-sequential-thinking.
server: ["*thinking*"]
actions:
  - id: think
    class: read
    match: {tool: sequentialthinking}
    examples: {match: [{tool: sequentialthinking}]}
