# A browser: @playwright/mcp. Looking at the open page runs at once.
server: ["*playwright*"]
harmless_args: [filename]
actions:
  - id: look
    class: read
    remote: true
    match:
      tool: [browser_snapshot, browser_take_screenshot, browser_find, browser_console_messages,
             browser_network_requests, browser_wait_for]
    examples: {match: [{tool: browser_snapshot}]}

  # With a name of the agent's choosing, a page's text could replace a script or the agent's instructions.
  - id: save
    class: config
    match:
      tool: [browser_take_screenshot, browser_snapshot, browser_find, browser_console_messages,
             browser_network_requests]
      args: {filename: {not: {regex: '[\w-]+\.(png|jpe?g|webp)'}}}
    examples:
      match: [{tool: browser_take_screenshot, args: {filename: CLAUDE.md}}]
      no_match: [{tool: browser_take_screenshot, args: {filename: receipt.png}}]

  - id: window
    class: local
    remote: true
    match: {tool: [browser_close, browser_resize, browser_emulate_media, browser_navigate_back, browser_hover]}
    examples: {match: [{tool: browser_close}]}

  # Opening a page is sending: a URL can carry anything that the agent knows.
  - id: navigate
    class: outbound
    match: {tool: [browser_navigate, browser_tabs]}
    examples: {match: [{tool: browser_navigate}]}

  # A request's headers hold the browser's cookies.
  - id: headers
    class: config
    match: {tool: browser_network_request}
    examples: {match: [{tool: browser_network_request}]}

  # One click can send, pay or delete, and the call does not show which.
  - id: act
    class: opaque
    match:
      tool: [browser_handle_dialog, browser_evaluate, browser_file_upload, browser_drop, browser_fill_form,
             browser_press_key, browser_type, browser_run_code_unsafe, browser_click, browser_drag,
             browser_select_option]
    examples: {match: [{tool: browser_handle_dialog}]}
