"""The ways in for an agent. A door translates its protocol into an `Attempt`, and the outcome back again.

- A door decides nothing. It can run a call, finish it, turn a request away, or record a text.
- All that a door may use of the running gateway is in `Services`.
- Doors do not import each other. They share `routes` and `services` here, and `upstream` below.
"""

from gateway.doors.services import Services

__all__ = ["Services"]
