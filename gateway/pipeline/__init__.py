"""The one path that every call takes, whichever door it came in by.

A door turns a request into an `Attempt` and hands it to `Pipeline.run`, which either returns, the call
having been let through and recorded, or raises a `Refusal` for the door to put into its protocol's words.
"""

from gateway.pipeline.attempt import Attempt, Outcome, StoredRequest
from gateway.pipeline.grants import Round
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held, Screening

__all__ = ["Attempt", "Held", "Outcome", "Pipeline", "Round", "Screening", "StoredRequest"]
