"""Recording what is new in a request to a model, and the model's reply."""

from collections.abc import Mapping
from dataclasses import dataclass

from gateway.base.loose_json import Json


@dataclass
class Turn:
    """One request and its reply."""

    session: str
    subagent: str | None = None
    asks_for_summary: bool = False

    async def recorded(self) -> None:
        """Returns once what is new in the request is synced. Raises Refusal if the log fails."""

    def hear(self, event: Json) -> None:
        """Takes each event of a stream in order, or the whole body of a reply that is not streamed."""

    def answered_by_gateway(self, text: str) -> None:
        """Takes what the door says in the model's place, which will come back in the history."""

    async def end(self) -> None:
        """Records the reply as far as it came, once. Raises Refusal if the log fails."""


class Conversations:
    async def request(
        self,
        agent: str,
        session: str,
        headers: Mapping[str, str],
        body: Json,
        *,
        size: int,
    ) -> Turn:
        """Begins to record what is new in the request's history."""
        return Turn(session)
