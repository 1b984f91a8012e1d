# Slack: @modelcontextprotocol/server-slack 2025.4.
server: ["*slack*"]
to_me:
  - waives: send
    arg: channel_id
    shape: '[CDGU][A-Z0-9]{8,12}'
    only_args: [channel_id, text, thread_ts, timestamp, reaction]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [slack_list_channels, slack_get_channel_history, slack_get_thread_replies, slack_get_users,
             slack_get_user_profile]
    examples: {match: [{tool: slack_list_channels}]}

  - id: send
    class: outbound
    match: {tool: [slack_post_message, slack_reply_to_thread, slack_add_reaction]}
    examples: {match: [{tool: slack_post_message}]}
