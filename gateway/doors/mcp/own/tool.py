"""What one of the gateway's own tools is made of."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from gateway.base.web.strict_json import Strict
from gateway.doors.routes import Visit
from gateway.upstream.mcp.wire import Json


class Arguments(Strict):
    """A subclass is a tool's input schema."""


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


@dataclass(frozen=True)
class Said:
    # Recorded with the origin `gateway`. It is text alone, which Claude Code hides behind structured content.
    text: str
    # An upstream's result, recorded under its own call. The client gets it in place of our words.
    relayed: Json | None = None


@dataclass(frozen=True)
class Tool(Generic[ArgumentsT]):
    name: str
    description: str
    arguments: type[ArgumentsT]
    run: Callable[[Visit, ArgumentsT], Awaitable[Said]]  # may raise Problem or Refusal, for the model to read
    read_only: bool = True

    def definition(self) -> Json:
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.arguments.model_json_schema(),
            "annotations": {"readOnlyHint": self.read_only},
        }
