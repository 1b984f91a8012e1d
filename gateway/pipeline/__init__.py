"""The one path that every call takes, whichever door it came in by. Nothing else lets a call run.

A door turns a request into an `Attempt` and hands it to `Pipeline.run`. That either returns, once the call
has been let through and recorded, or raises a `Refusal` for the door to put into its protocol's words.
`path` has the steps and their rules, `authorizer` the checks, and `grants` the ways past an approval.
"""

from gateway.pipeline.attempt import Attempt, StoredRequest
from gateway.pipeline.grants import Round
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held, Screening

__all__ = ["Attempt", "Held", "Pipeline", "Round", "Screening", "StoredRequest"]
