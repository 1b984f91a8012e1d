"""The names by which an operator's order may address an agent."""

from gateway.base.document import suggestion
from gateway.base.role import Role
from gateway.base.web.problem import Problem, quoted
from gateway.server.parts import Parts


def check_known(gateway: Parts, agent: str | None, role: Role = Role.OPERATOR) -> None:
    """A mistyped name would report success and stop nobody. Only an operator is told the right ones."""
    current = {key.name for key in gateway.keyring.keys if key.role == Role.AGENT}
    known = {*current, *gateway.keyring.agents_seen, *gateway.switch.order.agents}
    if agent is not None and agent not in known:
        hint = f"; {suggestion(agent, known)}" if role is Role.OPERATOR else "."
        detail = f"No agent is named {quoted(agent)}, so nothing was changed{hint}"
        raise Problem(422, "unknown_agent", detail)
