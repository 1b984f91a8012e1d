# Claude Code's channel plugin for Discord.
server: ["*discord*"]
to_me:
  - {waives: send, arg: chat_id, shape: '[0-9]{17,20}', only_args: [chat_id, text, reply_to, message_id, emoji]}
actions:
  - id: read
    class: read
    remote: true
    match: {tool: [fetch_messages, download_attachment]}
    examples: {match: [{tool: fetch_messages}]}

  - id: send
    class: outbound
    match: {tool: [reply, react, edit_message]}
    examples: {match: [{tool: reply}]}
