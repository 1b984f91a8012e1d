# Libraries' documentation: @upstash/context7-mcp 4. A query goes to Context7 alone.
server: ["*context7*"]
harmless_args: [query]
actions:
  - id: read
    class: read
    remote: true
    match: {tool: [resolve-library-id, query-docs]}
    examples: {match: [{tool: resolve-library-id}]}
