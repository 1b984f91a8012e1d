# Web search: tavily-mcp 0.2.
server: ["*tavily*"]
actions:
  - id: search
    class: read
    remote: true
    match: {tool: tavily_search}
    examples: {match: [{tool: tavily_search}]}

  # Fetching is sending: a URL can carry anything that the agent knows.
  - id: fetch
    class: outbound
    match: {tool: [tavily_extract, tavily_crawl, tavily_map, tavily_research]}
    examples: {match: [{tool: tavily_extract}]}
