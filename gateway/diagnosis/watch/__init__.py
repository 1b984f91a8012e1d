"""The watchdog. It reads what is on record, and never asks the agent how it is.

- Tier 1 nudges the agent towards the reality check. Tier 2 tells the operator, and never through the agent.
- Nothing here can allow a call. The most that it can do is raise a kill stage, where the operator opted in.
- Our own texts, and the reality check, feed no detector.
- It loads no part of the server, and can page while the gateway is dead.

`reading` puts each record into the `window` of one of an agent's `sessions`, through `inputs`, `steps` or
`turns`. For what the agent writes, `turns` asks `speakers`, `floor`, `answers`, `own_consent`, `quotations`,
`alarms`, `evidence`, `outcomes` and `leaks`. They learn from the `vocabulary` what a text claims, and from
the `sources` and the session's `work` whether that is so.

The `detectors` look at the window, `watcher` runs them, and `incidents` groups what they see. `scan` and
`report` use that much. The live `watchdog` adds a `storage` to follow and a `responder`, and `process` runs
it.
"""
