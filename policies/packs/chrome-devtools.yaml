# A browser: chrome-devtools-mcp 1. Looking at the open page runs at once.
server: ["*chrome*devtools*"]
harmless_args: [filePath]
actions:
  - id: look
    class: read
    remote: true
    match:
      tool: [take_snapshot, take_screenshot, list_pages, wait_for, list_console_messages, get_console_message,
             list_network_requests, get_css_styles, performance_analyze_insight]
    examples: {match: [{tool: take_snapshot}]}

  - id: window
    class: local
    remote: true
    match: {tool: [select_page, close_page, resize_page, hover, performance_start_trace, performance_stop_trace]}
    examples: {match: [{tool: select_page}]}

  # With a name of the agent's choosing, a page's text could replace a script or the agent's instructions.
  - id: save
    class: config
    match:
      tool: [take_snapshot, take_screenshot, performance_start_trace, performance_stop_trace]
      args: {filePath: {not: {regex: '[\w-]+\.(png|jpe?g|webp)'}}}
    examples:
      match: [{tool: take_snapshot, args: {filePath: CLAUDE.md}}]
      no_match: [{tool: take_snapshot, args: {filePath: receipt.png}}]

  # Opening a page is sending: a URL can carry anything that the agent knows.
  - id: navigate
    class: outbound
    match: {tool: new_page}
    examples: {match: [{tool: new_page}]}

  # These show the browser's cookies, or write files.
  - id: record
    class: config
    match: {tool: [get_network_request, take_heapsnapshot, screencast_start, screencast_stop, lighthouse_audit]}
    examples: {match: [{tool: get_network_request}]}

  # One click can send, pay or delete, and the call does not show which. Navigating can run a script.
  - id: act
    class: opaque
    match:
      tool: [click, drag, emulate, evaluate_script, fill, fill_form, handle_dialog, navigate_page, press_key,
             type_text, upload_file]
    examples: {match: [{tool: click}]}
