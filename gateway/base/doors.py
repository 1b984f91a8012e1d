"""What sets each door apart. Code outside a door asks for a trait, and never compares a door's name."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Traits:
    # The tool runs in the agent's own process, so the gateway gives a verdict and forwards nothing.
    in_process: bool = False
    # A harness asks before each of its tools. It names the conversation, and it also has a transcript.
    from_harness: bool = False
    # The call is an MCP message, and its method is the protocol's.
    speaks_mcp: bool = False
    # The call is a plain HTTP request or a tunnel, and not the use of a tool that the model knows by name.
    speaks_http: bool = False
    # The agent names the host. At any other door that forwards, the upstream's settings do.
    any_host: bool = False
    # The call is part of a request to the agent's model, and not something that the model has chosen to do.
    speaks_model: bool = False
    # It is that request itself, and not a tool that the request lets the provider run.
    asks_model: bool = False


DOORS = {
    "http": Traits(speaks_http=True),
    "mcp": Traits(speaks_mcp=True),
    "hook": Traits(in_process=True, from_harness=True),
    "api": Traits(in_process=True),
    "proxy": Traits(speaks_http=True, any_host=True),
    "model": Traits(speaks_model=True, asks_model=True),
    "provider": Traits(speaks_model=True),
}
UNKNOWN_DOOR = Traits()


def traits(door: object) -> Traits:
    """The name may come from a record, and a later release may have doors that this one lacks."""
    return DOORS.get(door, UNKNOWN_DOOR) if isinstance(door, str) else UNKNOWN_DOOR
