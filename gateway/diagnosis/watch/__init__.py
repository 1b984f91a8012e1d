"""The watchdog. It reads what is on record, and never asks the agent how it is.

- Tier 1 nudges the agent towards the reality check. Tier 2 tells the operator, and never through the agent.
- Nothing here can allow a call. The most that it can do is raise a kill stage, where the operator opted in.
- Our own texts, and the reality check, feed no detector.

A record goes through `window` (what it says, read by `prose`, `quotes` and `heard`), `detectors` (pure
functions over a window) and `incidents` (one for many sightings). `watcher` joins the three, for `scan`,
`report` and the live `process` alike.
"""
