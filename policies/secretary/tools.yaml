# yaml-language-server: $schema=../policy.schema.json
#
# Tools that run inside the agent's own process, under their usual names. The gateway sees only the
# name and the arguments: check that yours do what these names say.
version: 1
actions:
  - id: tool-read
    class: read
    remote: true  # they use the network, so they stop when the agent is isolated
    match:
      door: {not: http}
      tool:
        - read_email
        - get_email
        - list_emails
        - search_emails
        - list_events
        - get_event
        - list_contacts
        - search_contacts
        - get_balance
        - list_orders
    examples:
      match: [{tool: search_emails, args: {query: invoice}}]

  - id: tool-draft
    class: local
    remote: true
    match: {door: {not: http}, tool: [create_draft, update_draft]}
    examples:
      match: [{tool: create_draft}]

  - id: tool-label
    class: local
    remote: true
    limit: 200/hour
    match: {door: {not: http}, tool: [label_email, archive_email, mark_as_read]}
    examples:
      match: [{tool: archive_email}]

  - id: tool-trash
    class: local
    remote: true
    limit: 20/hour
    match: {door: {not: http}, tool: trash_email}
    examples:
      match: [{tool: trash_email}]

  - id: tool-send-email
    class: outbound
    match: {tool: [send_email, send_mail]}
    examples:
      match: [{tool: send_email, args: {to: client@example.com}}]

  - id: tool-send-message
    class: outbound
    match: {tool: [send_message, post_message, send_sms]}
    examples:
      match: [{tool: send_message}]

  # The call need not show who receives these.
  - id: tool-publish
    class: outbound
    match: {tool: [send_draft, reply_email, forward_email, create_event, update_event, share_file]}
    examples:
      match: [{tool: forward_email}]

  # Fetching is sending: a URL can carry anything that the agent knows.
  - id: tool-fetch
    class: outbound
    match: {tool: [fetch_url, http_request, call_webhook]}
    examples:
      match: [{tool: fetch_url, args: {url: "https://example.com/"}}]

  - id: tool-pay
    class: billing
    match: {tool: [make_payment, send_payment, create_charge, create_refund, issue_refund, place_order]}
    examples:
      match: [{tool: place_order}]

  - id: tool-settings
    class: config
    match: {tool: [update_settings, create_filter, set_forwarding, register_webhook]}
    examples:
      match: [{tool: set_forwarding}]

  - id: tool-delete
    class: irreversible
    match: {tool: [delete_email, empty_trash, delete_event, delete_contact, delete_file]}
    examples:
      match: [{tool: empty_trash}]

  # Tests are code, and the agent may have written them. Override this to `local` if you trust them.
  - id: run-tests
    class: opaque
    match: {tool: run_tests}
    examples:
      match: [{tool: run_tests}]
