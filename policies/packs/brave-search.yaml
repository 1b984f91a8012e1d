# Web search: @brave/brave-search-mcp-server 2. A query goes to Brave alone.
server: ["*brave*"]
harmless_args: [goggles]
actions:
  - id: search
    class: read
    remote: true
    match:
      tool: [brave_web_search, brave_local_search, brave_video_search, brave_image_search, brave_news_search,
             brave_summarizer, brave_llm_context, brave_place_search]
    examples: {match: [{tool: brave_web_search}]}

  # A goggle may be the URL of a ranking.
  - id: goggles
    class: outbound
    match:
      tool: [brave_web_search, brave_local_search, brave_news_search, brave_llm_context]
      args: {goggles: "*"}
    examples:
      match: [{tool: brave_web_search, args: {goggles: ["https://example.com/g"]}}]
      no_match: [{tool: brave_web_search, args: {query: trains}}]
