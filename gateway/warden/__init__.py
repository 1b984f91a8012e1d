"""The warden is the root process on the agent's host that carries out the kill stages, and verifies them.

`link` fetches the orders, `applied_stage` latches them, and `guard` applies the measures: `snapshot`
at stage 1, `network`, `crontab` and systemd's timers at stage 2, `processes` and services at stage 3.
`sandboxed` is the same for one sandbox of `anchorgate run`, with no root and no settings.

- The gateway sends only numbers. What the warden does is in its `settings`, which only root can change.
- A stage outlasts the gateway, the warden and a reboot. Only an operator's resume lifts it.
- It loads no part of the server, so `kill --local` works when the gateway cannot start. It also starts its
  own threads, because `base.background` loads asyncio, which would delay a local kill.
"""
