# yaml-language-server: $schema=../policy.schema.json
#
# Twilio's messages and calls, with the upstream's url set to https://api.twilio.com.
version: 1
actions:
  # The account itself is left out, because reading it returns its token.
  - id: twilio-read
    class: read
    match:
      tool: twilio
      method: [GET, HEAD]
      path:
        regex: "/2010-04-01/Accounts/\\w+/(Addresses|Applications|AvailablePhoneNumbers|Balance|Calls|Conferences\
          |IncomingPhoneNumbers|Messages|Notifications|OutgoingCallerIds|Queues|Recordings|Transcriptions|Usage)([./].*)?"
    examples:
      match: [{tool: twilio, method: GET, path: /2010-04-01/Accounts/AC1/Messages.json}]
      no_match: [{tool: twilio, method: GET, path: /2010-04-01/Accounts/AC1.json}]

  # `To` is the one destination, so this is the action to write an exception for.
  - id: twilio-send
    class: outbound
    match: {tool: twilio, method: POST, path: /2010-04-01/Accounts/*/Messages*}
    examples:
      match: [{tool: twilio, method: POST, path: /2010-04-01/Accounts/AC1/Messages.json}]

  # A call's instructions can dial further numbers.
  - id: twilio-call
    class: outbound
    match: {tool: twilio, method: POST, path: {regex: '/2010-04-01/Accounts/[^/]+/(Calls|Conferences|Queues)([./].*)?'}}
    examples:
      match: [{tool: twilio, method: POST, path: /2010-04-01/Accounts/AC1/Calls.json}]

  - id: twilio-pay
    class: billing
    match:
      tool: twilio
      method: POST
      path: {regex: '/2010-04-01/Accounts/[^/]+/(IncomingPhoneNumbers|Calls/[^/]+/Payments)([./].*)?'}
    examples:
      match: [{tool: twilio, method: POST, path: /2010-04-01/Accounts/AC1/IncomingPhoneNumbers.json}]

  - id: twilio-settings
    class: config
    match:
      tool: twilio
      method: POST
      path:
        regex: "/2010-04-01/Accounts([^/]*|/[^/]+|/[^/]+/(Addresses|Applications|Keys|OutgoingCallerIds|SigningKeys|SIP\
          |Tokens|Usage)([./].*)?)"
    examples:
      match: [{tool: twilio, method: POST, path: /2010-04-01/Accounts/AC1/Keys.json}]

  # Changing a message empties its text or cancels it.
  - id: twilio-redact
    class: irreversible
    match: {tool: twilio, method: POST, path: /2010-04-01/Accounts/*/Messages/*}
    examples:
      match: [{tool: twilio, method: POST, path: /2010-04-01/Accounts/AC1/Messages/SM1.json}]

  - id: twilio-delete
    class: irreversible
    match: {tool: twilio, method: DELETE, path: /2010-04-01/Accounts/**}
    examples:
      match: [{tool: twilio, method: DELETE, path: /2010-04-01/Accounts/AC1/Messages/SM1.json}]
