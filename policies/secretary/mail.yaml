# yaml-language-server: $schema=../policy.schema.json
#
# Mail, as a plain REST service. Gmail's routes have the same ids, in apis/gmail.yaml.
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
    examples:
      match:
        - {tool: mail, method: GET, path: /messages}
      no_match:
        - {tool: mail, method: GET, path: /send}

  # A draft reaches nobody until it is sent.
  - id: mail-draft
    class: local
    match:
      tool: [mail, gmail]
      method: POST
      path: /drafts
    examples:
      match: [{tool: mail, method: POST, path: /drafts}]
      no_match: [{tool: mail, method: POST, path: /drafts/send}]

  - id: mail-draft-edit
    class: local
    match:
      tool: [mail, gmail]
      method: [PUT, PATCH]
      path: /drafts/*
    examples:
      match: [{tool: mail, method: PUT, path: /drafts/r-71}]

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
    examples:
      match: [{tool: mail, method: POST, path: /messages/18c2/trash}]

  # Labelling a message TRASH or SPAM would otherwise be a way round that limit.
  - id: mail-trash-by-label
    class: irreversible
    match:
      tool: [mail, gmail]
      method: POST
      path: /messages/*/modify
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
    # A draft can be edited freely, so the card shows it and the approval is bound to it.
    content:
      - {when: {path: /drafts/send}, get: "/drafts/{args.id}"}
      - {when: {path: "/drafts/{id}/send"}, get: "/drafts/{id}"}
    examples:
      match:
        - {tool: mail, method: POST, path: /messages/7/reply}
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
    examples:
      match:
        - {tool: mail, method: POST, path: /filters}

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
    examples:
      match: [{tool: mail, method: DELETE, path: /messages/7}]

  # One call changes any number of messages, so a limit on calls would not bound the damage.
  - id: mail-bulk-change
    class: irreversible
    match:
      tool: [mail, gmail]
      method: POST
      path: [/messages/batch*, /trash/empty]
    examples:
      match: [{tool: mail, method: POST, path: /messages/batchDelete}]
