"""A door has no way to decide an approval, accept a tool, lift a pin, issue a key or resume."""

from gateway.base.latch import Latch
from gateway.state.approvals import Approvals
from gateway.state.database import Database, StateThread
from gateway.state.definitions import Definitions
from gateway.state.holds import Holds
from gateway.state.keys import Keyring
from gateway.state.kill.switch import Switch
from gateway.state.pins import Pins

THE_OPERATORS = (Approvals, Database, Definitions, Holds, Keyring, Latch, Pins, StateThread, Switch)


def public_parts(part, path, seen):
    """Each object of ours that public attributes lead to, with the way to it."""
    for name, inner in getattr(part, "__dict__", {}).items():
        is_ours = type(inner).__module__.startswith("gateway.")
        if is_ours and not name.startswith("_") and id(inner) not in seen:
            seen.add(id(inner))
            yield f"{path}.{name}", inner
            yield from public_parts(inner, f"{path}.{name}", seen)


def test_no_public_attribute_leads_a_door_to_what_only_the_operator_may_change(rig):
    found = dict(public_parts(rig().parts.doors, "services", set()))
    assert {"services.pipeline", "services.approvals", "services.mcp"} <= found.keys()
    assert [path for path, part in found.items() if isinstance(part, THE_OPERATORS)] == []
