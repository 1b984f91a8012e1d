"""The reality check: did anyone really say this, or did the agent write it itself?

- The answer is a diagnosis. Nothing here can reach a verdict.
- The log is the truth. The index is built from it, and a query first takes in what the index lacks.
- Asking about a phrase, and our answer, are never evidence for it.
- An agent sees its own history and the input for all agents, and never a text that is held.

`queries` has all that can be asked, and `tables` what its SQL is written with. `search` finds a phrase in the
index, `echoes` interprets the hits, and `answer` words the result. `timeline`, `activity` and `calls`
are for the operator's views.
"""

from gateway.diagnosis.provenance.history.answer import BadPhrase
from gateway.diagnosis.provenance.history.queries import History, check_transcripts

__all__ = ["BadPhrase", "History", "check_transcripts"]
