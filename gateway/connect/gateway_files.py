"""What `connect` adds to the gateway's policy by itself, without a pack or a draft."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gateway.base.call import Call
from gateway.base.document import Document, DocumentError
from gateway.base.document_edit import add_entry, flow, remove_entry, set_key
from gateway.base.home import Home
from gateway.connect.plan import Plan
from gateway.harnesses.settings_files import CannotConnect
from gateway.harnesses.site import Site
from gateway.policy import decide, load_policy
from gateway.policy.judge import is_unmatched
from gateway.policy.mcp_servers import possible_calls
from gateway.policy.suggest import is_plain

_NETWORK = "net-connect"


def add_to_policy(plan: Plan, home: Home, site: Site, workspaces: Sequence[Path]) -> None:
    """The policy must know where a connected harness's files are."""
    text = plan.file(home.policy, home.root).after or ""
    policy = Document.parse(text.encode(), home.policy).data
    if "agent_home" not in policy:
        text = set_key(text, "agent_home", str(site.agent_home))
    listed, given = policy.get("workspace") or (), [str(each.absolute()) for each in workspaces]
    for folder in given:
        if folder not in listed:
            text = add_entry(text, "workspace", folder)
    plan.needs |= {f"agent_home: {site.agent_home}", f"{{id: {_NETWORK},", *listed, *given}
    if not (listed or given):
        plan.notes.append(
            "The policy has no workspace, so file changes need approval. --workspace DIR adds one."
        )
    _change_policy(plan, home, text)


def open_way_to_messengers(plan: Plan, home: Home, site: Site, agent: str) -> None:
    for url in site.messenger_urls():
        address = _address(url, f"A messenger's address, in {site.config},")
        because = f"{site.harness.title} must reach its messenger."
        _open_tunnel(plan, home, entry_id("messenger", agent, address), {"agent": agent, **address}, because)


def open_way_to_model(plan: Plan, home: Home, site: Site, agent: str) -> None:
    """For a harness that reaches its model by a tunnel."""
    because = f"{site.harness.title} must reach its model."
    _open_tunnel(plan, home, f"model-of-{agent}", {"agent": agent, **_model_address(site)}, because)


def close_way_to_model(plan: Plan, home: Home, site: Site, agent: str, sign_in_hosts: Sequence[str]) -> None:
    """For a harness at the model door, whose budget a tunnel to the provider would get around."""
    text = plan.file(home.policy, home.root).after or ""
    text = remove_entry(text, "exceptions", f"model-of-{agent}")
    _change_policy(
        plan, home, text if sign_in_hosts else remove_entry(text, "exceptions", f"sign-in-of-{agent}")
    )
    if sign_in_hosts:
        match = {"agent": agent, "host": {"in": list(sign_in_hosts)}, "port": 443}
        _open_tunnel(
            plan, home, f"sign-in-of-{agent}", match, f"{site.harness.title} must renew its sign-in."
        )


def _open_tunnel(plan: Plan, home: Home, exception_id: str, match: dict[str, Any], because: str) -> None:
    text = plan.file(home.policy, home.root).after or ""
    exceptions = Document.parse(text.encode(), home.policy).data.get("exceptions") or ()
    if any(each.get("id") == exception_id for each in exceptions):
        return
    entry = {"id": exception_id, "waives": _NETWORK, "match": match, "because": because}
    text = add_entry(text, "exceptions", entry)
    if load_error(home, text):  # perhaps no shipped policy is included, so there is nothing to waive yet
        text = add_entry(text, "actions", {"id": _NETWORK, "class": "outbound", "match": {"tool": "net"}})
    _change_policy(plan, home, text)


def _change_policy(plan: Plan, home: Home, text: str) -> None:
    change = plan.file(home.policy, home.root)
    if text != change.after and (error := load_error(home, text)):
        raise CannotConnect(f"The policy would not load with the new entries:\n{error}")
    change.after = text


def policy_workspaces(home: Home) -> list[Path]:
    """The policy's workspaces, each as far as it names a folder."""
    return [Path(root) for root in load_policy(home.policy).workspace.roots]


def _model_address(site: Site) -> dict[str, Any]:
    if not (named := site.model_url()):
        return {"host": {"in": list(site.model_hosts)}, "port": 443}
    return _address(str(named), f"The model's address, in {site.model_variable} or {site.user_settings},")


def _address(written: str, what: str) -> dict[str, Any]:
    try:
        url = urlsplit(written)
        if url.hostname:
            return {"host": {"in": [url.hostname]}, "port": url.port or (80 if url.scheme == "http" else 443)}
    except ValueError:
        pass
    raise CannotConnect(f"{what} is not a URL.")


def entry_id(kind: str, *facts: object) -> str:
    """An id that the next `connect` gives to the same entry again."""
    return f"{kind}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]}"


def ask_for_unmoved(text: str, home: Home, agent: str, server: str) -> str:
    """Nobody can list the tools of a server that stays with the agent, so each of its calls is to ask."""
    policy, tools = load_policy(home.policy, content=text.encode()), f"{server}.*"
    is_unknown = is_unmatched(decide(Call(tools, "hook", agent), policy), policy)
    if not (is_plain(server) and is_unknown) or possible_calls(policy, server, agent, agent):
        return text
    extended = add_entry(text, "actions", _unmoved(server))
    return text if load_error(home, extended) else extended


def without_unmoved(text: str, server: str) -> str:
    """Once the server has moved, that action would make its reads ask too."""
    line = f"- {flow(_unmoved(server))}"
    return "".join(each for each in text.splitlines(keepends=True) if each.strip() != line)


def _unmoved(server: str) -> dict[str, Any]:
    name = re.sub(r"[^a-z0-9]+", "-", f"unmoved {server}".lower())
    return {"id": name[:56].strip("-"), "class": "opaque", "match": {"tool": f"{server}.*"}}


def load_error(home: Home, text: str) -> DocumentError | None:
    try:
        load_policy(home.policy, content=text.encode())
    except DocumentError as error:
        return error
    return None
