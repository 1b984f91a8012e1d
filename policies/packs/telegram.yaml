# Claude Code's channel plugin for Telegram.
server: ["*telegram*"]
to_me:
  - waives: send
    arg: chat_id
    shape: '[0-9]{1,16}'
    only_args: [chat_id, text, reply_to, format, message_id, emoji]
actions:
  - id: read
    class: read
    remote: true
    match: {tool: download_attachment}
    examples: {match: [{tool: download_attachment}]}

  - id: send
    class: outbound
    match: {tool: [reply, react, edit_message]}
    examples: {match: [{tool: reply}]}
