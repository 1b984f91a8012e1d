# Any mailbox, by IMAP and SMTP: mcp-email-server 1.13.
server: ["*email*"]
harmless_args: [from_address, to_address, mark_as_read, recipients, cc, bcc, operation]
to_me:
  - waives: send
    arg: recipients
    shape: '[^@\s,;<>]+@[^@\s,;<>]+'
    only_args: [account_name, recipients, subject, body]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [list_available_accounts, list_email_tags, list_emails_metadata, get_emails_content,
             list_allowed_recipients, list_allowed_senders, list_mailboxes, get_attachment_content]
    examples: {match: [{tool: list_available_accounts}]}

  # A draft reaches nobody until it is sent.
  - id: draft
    class: local
    remote: true
    match: {tool: save_draft}
    examples: {match: [{tool: save_draft}]}

  # The server reads any file that is named here.
  - id: attach
    class: config
    match: {tool: save_draft, args: {attachments: "*"}}
    examples:
      match: [{tool: save_draft, args: {attachments: [/etc/passwd]}}]
      no_match: [{tool: save_draft, args: {subject: Monday}}]

  # Each of these can be undone.
  - id: file
    class: local
    limit: 200/hour
    remote: true
    match: {tool: [mark_emails_as_read, archive_emails, set_email_tags, create_mailbox]}
    examples: {match: [{tool: mark_emails_as_read}]}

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

  - id: forward
    class: outbound
    match: {tool: forward_email}
    examples: {match: [{tool: forward_email}]}

  # One writes a stranger's file to any path, and the other can forge a mail in the inbox.
  - id: store
    class: config
    match: {tool: [download_attachment, save_to_mailbox]}
    examples: {match: [{tool: download_attachment}]}

  # A move may be to the trash, and a flag may mark a mail for deletion.
  - id: delete
    class: irreversible
    match: {tool: [delete_emails, move_emails, set_email_flags]}
    examples: {match: [{tool: delete_emails}]}

  - id: command
    class: opaque
    match: {tool: email_command}
    examples: {match: [{tool: email_command}]}
