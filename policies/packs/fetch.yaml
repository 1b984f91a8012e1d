# The reference server for the web: mcp-server-fetch.
server: ["*fetch*"]
actions:
  # Fetching is sending: a URL can carry anything that the agent knows.
  - id: fetch
    class: outbound
    match: {tool: fetch}
    examples: {match: [{tool: fetch}]}
