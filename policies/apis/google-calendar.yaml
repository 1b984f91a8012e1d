# yaml-language-server: $schema=../policy.schema.json
#
# Google Calendar, with the upstream's url set to https://www.googleapis.com/calendar/v3.
# Its batch endpoint lies outside that URL, so no request reaches it.
version: 1
actions:
  - id: calendar-read
    class: read
    match:
      tool: calendar
      method: [GET, HEAD]
      path:
        - /calendars/*
        - /calendars/*/acl/**
        - /calendars/*/events/**
        - /users/me/calendarList/**
        - /users/me/settings/**
        - /colors
    examples:
      match: [{tool: calendar, method: GET, path: /calendars/primary/events/7/instances}]

  - id: calendar-free-busy
    class: read
    match: {tool: calendar, method: POST, path: /freeBusy}
    examples:
      match: [{tool: calendar, method: POST, path: /freeBusy}]

  # An event can mail its guests, and a change does not show who they are.
  - id: calendar-write
    class: outbound
    match: {tool: calendar, method: [POST, PUT, PATCH], path: /calendars/*/events/**}
    examples:
      match: [{tool: calendar, method: POST, path: /calendars/primary/events/quickAdd}]

  # A watch reports every later change to a URL.
  - id: calendar-settings
    class: config
    match:
      tool: calendar
      method: [POST, PUT, PATCH, DELETE]
      path:
        - /calendars
        - /calendars/*
        - /calendars/*/acl/**
        - /calendars/*/events/watch
        - /calendars/*/transferOwnership
        - /users/me/calendarList/**
        - /users/me/settings/**
        - /channels/stop
    examples:
      match: [{tool: calendar, method: POST, path: /calendars/primary/acl}]

  - id: calendar-delete
    class: irreversible
    match: {tool: calendar, method: DELETE, path: [/calendars/*, /calendars/*/events/**]}
    examples:
      match: [{tool: calendar, method: DELETE, path: /calendars/primary/events/7}]

  - id: calendar-clear
    class: irreversible
    match: {tool: calendar, path: /calendars/*/clear}
    examples:
      match: [{tool: calendar, method: POST, path: /calendars/primary/clear}]
