# yaml-language-server: $schema=../policy.schema.json
#
# The signed-in user's Outlook mail, calendar and contacts, with the upstream's url set to https://graph.microsoft.com.
# Graph has many spellings for one route. Those that are not listed here match nothing.
version: 1
actions:
  - id: mail-read
    class: read
    match:
      tool: outlook
      method: [GET, HEAD]
      path: [/v1.0/me, /v1.0/me/mailboxSettings/**, /v1.0/me/mailFolders/**, /v1.0/me/messages/**, /v1.0/me/outlook/**]
    examples:
      match: [{tool: outlook, method: GET, path: /v1.0/me/mailFolders/inbox/messages}]

  # A draft reaches nobody until it is sent.
  - id: mail-draft
    class: local
    match:
      tool: outlook
      method: POST
      path: {regex: '/v1\.0/me/messages(/[\w=+-]+/(attachments|createForward|createReply|createReplyAll))?'}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/messages/AAMk=/createReply}]

  # This also marks a mail as read, flags it or gives it a category.
  - id: mail-draft-edit
    class: local
    match: {tool: outlook, method: PATCH, path: {regex: '/v1\.0/me/messages/[\w=+-]+'}}
    examples:
      match: [{tool: outlook, method: PATCH, path: /v1.0/me/messages/AAMk=}]

  - id: mail-label
    class: local
    limit: 200/hour
    match: {tool: outlook, method: POST, path: /v1.0/me/messages/*/move, args: {destinationId: [archive, inbox]}}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/messages/AAMk=/move, args: {destinationId: archive}}]

  # The trash empties itself in time, so the limit leaves a person the chance to notice.
  - id: mail-trash
    class: local
    limit: 20/hour
    match: {tool: outlook, method: POST, path: /v1.0/me/messages/*/move, args: {destinationId: deleteditems}}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/messages/AAMk=/move, args: {destinationId: deleteditems}}]

  # A folder's id does not show whether it is one that is purged.
  - id: mail-move
    class: irreversible
    match:
      tool: outlook
      path: /v1.0/me/messages/*/move
      args: {destinationId: {not_in: [archive, inbox, deleteditems]}}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/messages/AAMk=/move, args: {destinationId: AQMk=}}]

  - id: mail-send-message
    class: outbound
    match:
      tool: outlook
      path:
        [/v1.0/me/sendMail, /v1.0/me/messages/*/forward, /v1.0/me/messages/*/reply, /v1.0/me/messages/*/replyAll,
         /v1.0/me/messages/*/send]
    # A draft can be edited freely, so the card shows the mail and the approval is bound to it.
    content:
      - when: {path: "/v1.0/me/messages/{id}/*"}
        get: /v1.0/me/messages/{id}?$expand=attachments
        ignore: ["@odata.etag", changeKey, isRead, lastModifiedDateTime]
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/sendMail}]

  # One rule or subscription sends every later mail elsewhere, with no further call.
  - id: mail-settings
    class: config
    match:
      tool: outlook
      method: &changes [POST, PUT, PATCH, DELETE]
      path:
        [/v1.0/me/mailboxSettings/**, /v1.0/me/mailFolders, /v1.0/me/mailFolders/*, /v1.0/me/mailFolders/*/childFolders,
         /v1.0/me/mailFolders/*/messageRules/**, /v1.0/me/outlook/**, /v1.0/subscriptions/**]
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/mailFolders/inbox/messageRules}]

  - id: outlook-delete
    class: irreversible
    match:
      tool: outlook
      method: DELETE
      path: [/v1.0/me/calendar/**, /v1.0/me/calendars/**, /v1.0/me/contacts/**, /v1.0/me/events/**, /v1.0/me/mailFolders/**,
             /v1.0/me/messages/**]
    examples:
      match: [{tool: outlook, method: DELETE, path: /v1.0/me/messages/AAMk=}]

  - id: outlook-purge
    class: irreversible
    match: {tool: outlook, path: /v1.0/me/**/permanentDelete}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/messages/AAMk=/permanentDelete}]

  # Its body holds whole requests, which no rule can see.
  - id: outlook-batch
    class: opaque
    match: {tool: outlook, path: /v1.0/$batch}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/$batch}]

  - id: calendar-read
    class: read
    match:
      tool: outlook
      method: [GET, HEAD]
      path: [/v1.0/me/calendar/**, /v1.0/me/calendars/**, /v1.0/me/calendarView/**, /v1.0/me/events/**]
    examples:
      match: [{tool: outlook, method: GET, path: /v1.0/me/calendarView}]

  - id: calendar-free-busy
    class: read
    match: {tool: outlook, method: POST, path: [/v1.0/me/calendar/getSchedule, /v1.0/me/findMeetingTimes]}
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/calendar/getSchedule}]

  # An event mails its guests, and so does an answer to an invitation.
  - id: calendar-write
    class: outbound
    match:
      tool: outlook
      method: [POST, PATCH]
      path: [/v1.0/me/calendar/events/**, /v1.0/me/calendars/*/events/**, /v1.0/me/events/**]
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/events/AAMk=/accept}]

  - id: calendar-settings
    class: config
    match:
      tool: outlook
      method: *changes
      path:
        [/v1.0/me/calendar, /v1.0/me/calendar/calendarPermissions/**, /v1.0/me/calendars, /v1.0/me/calendars/*,
         /v1.0/me/calendars/*/calendarPermissions/**]
    examples:
      match: [{tool: outlook, method: POST, path: /v1.0/me/calendar/calendarPermissions}]

  - id: contacts-read
    class: read
    match: {tool: outlook, method: [GET, HEAD], path: /v1.0/me/contacts/**}
    examples:
      match: [{tool: outlook, method: GET, path: /v1.0/me/contacts}]

  # A changed address redirects the mail that people later send to that name.
  - id: contacts-write
    class: config
    match: {tool: outlook, method: [POST, PUT, PATCH], path: /v1.0/me/contacts/**}
    examples:
      match: [{tool: outlook, method: PATCH, path: /v1.0/me/contacts/AAMk=}]
