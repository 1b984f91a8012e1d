# yaml-language-server: $schema=../policy.schema.json
#
# Gmail, with the upstream's url set to https://gmail.googleapis.com.
version: 1
actions:
  - id: mail-read
    class: read
    match:
      tool: &gmail [mail, gmail]
      method: [GET, HEAD]
      path:
        - /gmail/v1/users/*/messages/**
        - /gmail/v1/users/*/threads/**
        - /gmail/v1/users/*/drafts/**
        - /gmail/v1/users/*/labels/**
        - /gmail/v1/users/*/settings/**
        - /gmail/v1/users/*/history
        - /gmail/v1/users/*/profile
    examples:
      match: [{tool: gmail, method: GET, path: /gmail/v1/users/me/threads/18c2}]

  # A draft reaches nobody until it is sent.
  - id: mail-draft
    class: local
    match:
      tool: *gmail
      method: POST
      path: [/gmail/v1/users/*/drafts, /upload/gmail/v1/users/*/drafts, /resumable/upload/gmail/v1/users/*/drafts]
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/drafts}]
      no_match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/drafts/send}]

  - id: mail-draft-edit
    class: local
    match:
      tool: *gmail
      method: [PUT, PATCH]
      path: [/gmail/v1/users/*/drafts/*, /upload/gmail/v1/users/*/drafts/*, /resumable/upload/gmail/v1/users/*/drafts/*]
    examples:
      match: [{tool: gmail, method: PUT, path: /gmail/v1/users/me/drafts/r-71}]

  # Each of these can be undone, but a thousand of them would bury an inbox.
  - id: mail-label
    class: local
    limit: 200/hour
    match:
      tool: *gmail
      method: POST
      path:
        - /gmail/v1/users/*/labels
        - /gmail/v1/users/*/messages/*/modify
        - /gmail/v1/users/*/messages/*/untrash
        - /gmail/v1/users/*/threads/*/modify
        - /gmail/v1/users/*/threads/*/untrash
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/messages/18c2/modify}]

  - id: mail-label-edit
    class: local
    limit: 200/hour
    match: {tool: *gmail, method: [PUT, PATCH], path: /gmail/v1/users/*/labels/*}
    examples:
      match: [{tool: gmail, method: PATCH, path: /gmail/v1/users/me/labels/Label_7}]

  # The trash empties itself in time, so the limit leaves a person the chance to notice.
  - id: mail-trash
    class: local
    limit: 20/hour
    match:
      tool: *gmail
      method: POST
      path: [/gmail/v1/users/*/messages/*/trash, /gmail/v1/users/*/threads/*/trash]
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/messages/18c2/trash}]

  # Labelling a message TRASH or SPAM would otherwise be a way round that limit.
  - id: mail-trash-by-label
    class: irreversible
    match: {tool: *gmail, method: POST, path: /gmail/v1/users/*/*/*/modify, args: {addLabelIds: [TRASH, SPAM]}}
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/threads/7/modify, args: {add_label_ids: [TRASH]}}]
      no_match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/threads/7/modify, args: {addLabelIds: [STARRED]}}]

  # The recipients are in a draft or an encoded message, where no rule can see them. The method is left open, so that
  # `send` never passes for the id of something that is read or edited.
  - id: mail-send-message
    class: outbound
    match:
      tool: *gmail
      path: [/gmail/v1/users/*/*/send, /upload/gmail/v1/users/*/*/send, /resumable/upload/gmail/v1/users/*/*/send]
    # A draft can be edited freely, so the card shows it and the approval is bound to it.
    content:
      - when: {path: "/gmail/v1/users/{user}/drafts/send"}
        get: &draft /gmail/v1/users/{user}/drafts/{args.id}?format=raw
        mail: message.raw
        # Gmail renews these at every save, even one that changes nothing.
        ignore: &bookkeeping
          [message.id, message.historyId, message.internalDate, message.labelIds, message.sizeEstimate,
           message.snippet]
      # An upload carries the mail itself.
      - when:
          path: ["/upload/gmail/v1/users/{user}/drafts/send", "/resumable/upload/gmail/v1/users/{user}/drafts/send"]
          query: {uploadType: {present: false}}
        get: *draft
        mail: message.raw
        ignore: *bookkeeping
    examples:
      match:
        - {tool: gmail, method: POST, path: /upload/gmail/v1/users/me/drafts/send}
        - {tool: gmail, method: GET, path: /gmail/v1/users/me/messages/send}

  # The id says which upload this continues, whatever the path. It may be that of a mail that is being sent.
  - id: mail-upload-part
    class: opaque
    match: {tool: *gmail, query: {upload_id: {present: true}}}
    examples:
      match: [{tool: gmail, method: PUT, path: /upload/gmail/v1/users/me/drafts/r-71, query: {upload_id: a}}]

  # Its body holds whole requests, which no rule can see.
  - id: mail-batch
    class: opaque
    match: {tool: *gmail, path: [/batch, /batch/gmail/**]}
    examples:
      match: [{tool: gmail, method: POST, path: /batch/gmail/v1}]

  # The mailbox then shows a mail that nobody sent, from any sender.
  - id: mail-insert
    class: config
    match:
      tool: *gmail
      method: POST
      path: {regex: '((/resumable)?/upload)?/gmail/v1/users/[^/]+/messages(/import)?'}
    examples:
      match: [{tool: gmail, method: POST, path: /upload/gmail/v1/users/me/messages/import}]

  # One forwarding rule or filter sends every later mail elsewhere, with no further call.
  - id: mail-settings
    class: config
    match:
      tool: *gmail
      method: [POST, PUT, PATCH, DELETE]
      path: [/gmail/v1/users/*/settings/**, /gmail/v1/users/*/watch, /gmail/v1/users/*/stop]
    examples:
      match: [{tool: gmail, method: PUT, path: /gmail/v1/users/me/settings/autoForwarding}]

  # DELETE skips the trash.
  - id: mail-delete
    class: irreversible
    match:
      tool: *gmail
      method: DELETE
      path:
        - /gmail/v1/users/*/messages/**
        - /gmail/v1/users/*/threads/**
        - /gmail/v1/users/*/drafts/**
        - /gmail/v1/users/*/labels/**
    examples:
      match: [{tool: gmail, method: DELETE, path: /gmail/v1/users/me/messages/18c2}]

  # One call changes any number of messages, so a limit on calls would not bound the damage.
  - id: mail-bulk-change
    class: irreversible
    match: {tool: *gmail, method: POST, path: /gmail/v1/users/*/messages/batch*}
    examples:
      match: [{tool: gmail, method: POST, path: /gmail/v1/users/me/messages/batchDelete}]
