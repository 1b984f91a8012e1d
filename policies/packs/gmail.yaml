# Gmail: @gongrzhe/server-gmail-autoauth-mcp 1.1.
server: ["*gmail*"]
harmless_args: [to, cc, bcc]
to_me:
  - {waives: send, arg: to, shape: '[^@\s,;<>]+@[^@\s,;<>]+', only_args: [to, subject, body]}
actions:
  - id: read
    class: read
    remote: true
    match: {tool: [read_email, search_emails, list_email_labels, list_filters, get_filter]}
    examples: {match: [{tool: read_email}]}

  # A draft reaches nobody until it is sent.
  - id: draft
    class: local
    remote: true
    match: {tool: draft_email}
    examples: {match: [{tool: draft_email}]}

  # The server reads any file that is named here.
  - id: attach
    class: config
    match: {tool: draft_email, args: {attachments: "*"}}
    examples:
      match: [{tool: draft_email, args: {attachments: [/etc/passwd]}}]
      no_match: [{tool: draft_email, args: {to: [ann@example.com]}}]

  # Each of these can be undone, but a thousand of them would bury an inbox.
  - id: label
    class: local
    limit: 200/hour
    remote: true
    match: {tool: [modify_email, create_label, get_or_create_label]}
    examples: {match: [{tool: modify_email}]}

  - id: trash-by-label
    class: irreversible
    match: {tool: modify_email, args: {addLabelIds: [TRASH, SPAM]}}
    examples:
      match: [{tool: modify_email, args: {addLabelIds: [TRASH]}}]
      no_match: [{tool: modify_email, args: {removeLabelIds: [INBOX]}}]

  - id: trash-by-labels
    class: irreversible
    match: {tool: modify_email, args: {labelIds: [TRASH, SPAM]}}
    examples: {match: [{tool: modify_email, args: {labelIds: [SPAM]}}]}

  - id: send
    class: outbound
    match: {tool: send_email}
    examples: {match: [{tool: send_email}]}

  # A line break in the subject could add a header such as Bcc, so an exception for `send` does not cover it.
  - id: send-headers
    class: opaque
    match: {tool: send_email, args: {subject: {regex: '.*[\r\n].*'}}}
    examples:
      match: [{tool: send_email, args: {subject: "Hi\nBcc: x@example.org"}}]
      no_match: [{tool: send_email, args: {subject: Hi}}]

  # It writes a stranger's file to any path.
  - id: download
    class: config
    match: {tool: download_attachment}
    examples: {match: [{tool: download_attachment}]}

  - id: settings
    class: config
    match: {tool: [update_label, create_filter, create_filter_from_template, delete_filter]}
    examples: {match: [{tool: update_label}]}

  - id: delete
    class: irreversible
    match: {tool: [delete_email, batch_modify_emails, batch_delete_emails, delete_label]}
    examples: {match: [{tool: delete_email}]}
