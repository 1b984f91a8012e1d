# What your agent may do. A saved change takes effect at once; `anchorgate policy check` tests it.
version: 1

# Knows the usual calls of upstreams named mail, chat, calendar, payments and so on.
include: [secretary]

# The actions for well-known servers. `anchorgate policy suggest --apply` fills this in for your upstreams.
packs:

# A call that no action describes does not run. `approve` asks you instead.
unmatched: deny

# Where an agent's shell and file tools may change files unasked. HTTP and MCP tools do not need it.
# workspace: [/home/agent/work]

# What your own tools' calls are. `read` and `local` run; `outbound`, `billing`, `config`, `irreversible`
# and `opaque` wait for your approval.
actions:
#  - id: wiki-read
#    class: read
#    match: {tool: wiki, method: GET, path: "/pages/**"}

# Standing approvals, each for one outbound action to a fixed destination.
exceptions:
#  - id: mail-to-me
#    waives: mail-send
#    match: {args: {to: {in: [me@example.com]}}}
#    only_args: [to, subject, body]
#    limit: 30/hour
#    because: The agent must be able to reach me.

# What never runs, not even with your approval.
deny:
#  - id: no-mailbox-wipe
#    match: {tool: mail, method: DELETE, path: /messages}
