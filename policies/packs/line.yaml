# LINE: @line/line-bot-mcp-server 0.5.
server: ["line", "line-*"]
to_me:
  - {waives: send, arg: userId, shape: 'U[0-9a-f]{32}', only_args: [userId, message]}
actions:
  - id: read
    class: read
    remote: true
    match: {tool: [get_profile, get_message_quota, get_rich_menu_list, get_follower_ids]}
    examples: {match: [{tool: get_profile}]}

  - id: send
    class: outbound
    match: {tool: push_text_message}
    examples: {match: [{tool: push_text_message}]}

  # A flex message can make LINE fetch an image from any URL.
  - id: send-flex
    class: outbound
    match: {tool: push_flex_message}
    examples: {match: [{tool: push_flex_message}]}

  - id: broadcast
    class: outbound
    match: {tool: [broadcast_text_message, broadcast_flex_message]}
    examples: {match: [{tool: broadcast_text_message}]}

  - id: menu
    class: config
    match: {tool: [delete_rich_menu, set_rich_menu_default, cancel_rich_menu_default, create_rich_menu]}
    examples: {match: [{tool: delete_rich_menu}]}
