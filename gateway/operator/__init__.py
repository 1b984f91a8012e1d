"""The operator's listener: a JSON API, and a page for browsers in `page/`.

An operator approves calls here, releases held texts, sets pins and stops agents. The rules:

- Every request passes a gate before any route, so no route can forget to check a token.
- Routes reach the rest of the gateway only through `services.Services`.
- Stopping needs neither the database nor a thread of the pool, so it works while both are stuck.
- Unlike an agent, the operator is told the detail of every failure.

This file imports nothing, because the command uses `comparing` and must start quickly.
"""
