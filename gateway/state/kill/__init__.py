"""The gateway's side of the staged kill switch.

`switch` carries out a kill or a resume, `snapshot` is its stage 1, `wardens` follows the agents' hosts, and
`fleet` keeps one order among replicas. `sandboxes` presents each agent's sandboxes as one more warden, and
`tally` sums up what the kills have cut. The stage that calls obey is in `gateway.base.latch`.

- A kill works with a full disk, a broken policy or database, and a flood on the agent's port.
- No step is reported as verified unless it was checked.
"""
