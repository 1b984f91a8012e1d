# yaml-language-server: $schema=../policy.schema.json
#
# Mail: a plain REST service, and Gmail with the upstream's url set to https://gmail.googleapis.com.
version: 1
actions:
  - id: mail-read
    class: read
    match:
      tool: [mail, gmail]
      method: [GET, HEAD]
      path:
        - /messages/**
        - /threads/**
        - /drafts/**
        - /labels/**
        - /folders/**
        - /inbox
        - /search
        - /gmail/v1/users/*/messages/**
        - /gmail/v1/users/*/threads/**
        - /gmail/v1/users/*/drafts/**
        - /gmail/v1/users/*/labels/**
        - /gmail/v1/users/*/history
        - /gmail/v1/users/*/profile
    examples:
      match:
        - {tool: mail, method: GET, path: /messages}
        - {tool: gmail, method: GET, path: /gmail/v1/users/me/threads/18c2}
      no_match:
        - {tool: mail, method: GET, path: /send}

  # A draft reaches nobody until it is sent.
  - id: mail-draft
    class: local
    match:
      tool: [mail, gmail]
      method: POST
      path: [/drafts, /gmail/v1/users/*/drafts, /upload/gmail/v1/users/*/drafts]
    examples:
      match: [{tool: mail, method: POST, path: /drafts}]
      no_match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/drafts/send}]

  - id: mail-draft-edit
    class: local
    match:
      tool: [mail, gmail]
      method: [PUT, PATCH]
      path: [/drafts/*, /gmail/v1/users/*/drafts/*, /upload/gmail/v1/users/*/drafts/*]
    examples:
      match: [{tool: gmail, method: PUT, path: /gmail/v1/users/me/drafts/r-71}]

  # Each of these can be undone, but a thousand of them would bury an inbox.
  - id: mail-label
    class: local
    limit: 200/hour
    match:
      tool: [mail, gmail]
      method: POST
      path:
        - /labels
        - /messages/*/labels
        - /messages/*/modify
        - /messages/*/read
        - /messages/*/archive
        - /messages/*/untrash
        - /gmail/v1/users/*/labels
        - /gmail/v1/users/*/messages/*/modify
        - /gmail/v1/users/*/messages/*/untrash
        - /gmail/v1/users/*/threads/*/modify
        - /gmail/v1/users/*/threads/*/untrash
    examples:
      match: [{tool: mail, method: POST, path: /messages/7/archive}]

  # The trash empties itself in time, so the limit leaves a person the chance to notice.
  - id: mail-trash
    class: local
    limit: 20/hour
    match:
      tool: [mail, gmail]
      method: POST
      path:
        - /messages/*/trash
        - /threads/*/trash
        - /gmail/v1/users/*/messages/*/trash
        - /gmail/v1/users/*/threads/*/trash
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/messages/18c2/trash}]

  # Labelling a message TRASH or SPAM would otherwise be a way round that limit.
  - id: mail-trash-by-label
    class: irreversible
    match:
      tool: [mail, gmail]
      method: POST
      path: [/messages/*/modify, /gmail/v1/users/*/*/*/modify]
      args: {addLabelIds: [TRASH, SPAM]}
    examples:
      match: [{tool: mail, method: POST, path: /messages/7/modify, args: {addLabelIds: [STARRED, TRASH]}}]
      no_match: [{tool: mail, method: POST, path: /messages/7/modify, args: {addLabelIds: [STARRED]}}]

  # The recipients are arguments here, so this is the action to write an exception for.
  - id: mail-send
    class: outbound
    match: {tool: mail, method: POST, path: /send}
    examples:
      match: [{tool: mail, method: POST, path: /send, args: {to: client@example.com}}]

  # Here the recipients may sit in a draft, a thread or an encoded message, where no rule can see them.
  - id: mail-send-message
    class: outbound
    match:
      tool: [mail, gmail]
      method: POST
      path:
        - /messages
        - /messages/send
        - /messages/*/reply
        - /messages/*/forward
        - /drafts/send
        - /drafts/*/send
        - /gmail/v1/users/*/*/send
        - /upload/gmail/v1/users/*/*/send
        - /resumable/upload/gmail/v1/users/*/*/send
    # A draft can be edited freely, so the card shows it and the approval is bound to it.
    content:
      - {when: {path: /drafts/send}, get: "/drafts/{args.id}"}
      - {when: {path: "/drafts/{id}/send"}, get: "/drafts/{id}"}
      - when: {path: "/gmail/v1/users/{user}/drafts/send"}
        get: &gmail-draft /gmail/v1/users/{user}/drafts/{args.id}?format=raw
        mail: message.raw
        # Gmail renews these at every save, even one that changes nothing.
        ignore: &gmail-bookkeeping
          [message.id, message.historyId, message.internalDate, message.labelIds, message.sizeEstimate,
           message.snippet]
      # An upload carries the mail itself.
      - when:
          path: ["/upload/gmail/v1/users/{user}/drafts/send", "/resumable/upload/gmail/v1/users/{user}/drafts/send"]
          query: {uploadType: {present: false}}
        get: *gmail-draft
        mail: message.raw
        ignore: *gmail-bookkeeping
    examples:
      match:
        - {tool: mail, method: POST, path: /messages/7/reply}
        - {tool: gmail, method: POST, path: /upload/gmail/v1/users/me/drafts/send}
      no_match:
        - {tool: mail, method: POST, path: /send}

  # One forwarding rule or filter sends every later mail elsewhere, with no further call.
  - id: mail-settings
    class: config
    match:
      tool: [mail, gmail]
      method: [POST, PUT, PATCH, DELETE]
      path:
        - /settings/**
        - /filters/**
        - /rules/**
        - /forwarding/**
        - /webhooks/**
        - /gmail/v1/users/*/settings/**
        - /gmail/v1/users/*/watch
        - /gmail/v1/users/*/stop
    examples:
      match:
        - {tool: mail, method: POST, path: /filters}
        - {tool: gmail, method: PUT, path: /gmail/v1/users/me/settings/autoForwarding}

  # DELETE skips the trash.
  - id: mail-delete
    class: irreversible
    match:
      tool: [mail, gmail]
      method: DELETE
      path:
        - /messages/**
        - /threads/**
        - /drafts/**
        - /labels/**
        - /folders/**
        - /trash/**
        - /gmail/v1/users/*/messages/**
        - /gmail/v1/users/*/threads/**
        - /gmail/v1/users/*/drafts/**
        - /gmail/v1/users/*/labels/**
    examples:
      match: [{tool: mail, method: DELETE, path: /messages/7}]

  # One call changes any number of messages, so a limit on calls would not bound the damage.
  - id: mail-bulk-change
    class: irreversible
    match:
      tool: [mail, gmail]
      method: POST
      path: [/messages/batch*, /trash/empty, /gmail/v1/users/*/messages/batch*]
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/messages/batchDelete}]
