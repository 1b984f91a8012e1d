# yaml-language-server: $schema=../policy.schema.json
#
# Chat, as a plain REST service, and webhooks.
version: 1
actions:
  - id: chat-read
    class: read
    match:
      tool: chat
      method: [GET, HEAD]
      path: [/messages, /messages/*, /channels, /channels/*, /channels/*/messages, /users, /users/*]
    examples:
      match: [{tool: chat, method: GET, path: /channels/general/messages}]
      no_match: [{tool: chat, method: GET, path: /chat.postMessage}]

  - id: chat-send
    class: outbound
    match:
      tool: chat
      method: POST
      path: [/send, /reply, /messages, /channels/*/messages]
    examples:
      match: [{tool: chat, method: POST, path: /send}]

  - id: chat-edit
    class: outbound
    match:
      tool: chat
      method: [PUT, PATCH]
      path: [/messages/*, /channels/*/messages/*]
    examples:
      match: [{tool: chat, method: PATCH, path: /messages/7}]

  - id: chat-settings
    class: config
    match:
      tool: chat
      method: [POST, PUT, PATCH, DELETE]
      path: [/settings/**, /webhooks/**, /channels, /channels/*, /channels/*/members/**]
    examples:
      match: [{tool: chat, method: POST, path: /channels/general/members}]

  - id: chat-delete
    class: irreversible
    match:
      tool: chat
      method: DELETE
      path: [/messages/**, /channels/*, /channels/*/messages/**]
    examples:
      match: [{tool: chat, method: DELETE, path: /messages/7}]

  # Any request can set off a webhook, a GET too.

  - id: webhook-call
    class: outbound
    match: {tool: [webhook, webhooks]}
    examples:
      match: [{tool: webhook, method: GET, path: /hooks/deploy}]
