"""`doctor`'s list of the tools that would be denied: the harness's own, and those of each MCP server."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from jose import JOSEError, jwt

from gateway.base.call import Call
from gateway.base.home import Home
from gateway.connect import mcp_servers
from gateway.connect.server_entry import Moved
from gateway.connect.trial import Failure, try_servers
from gateway.harnesses.hook_command import TOKEN
from gateway.harnesses.settings_files import at, read
from gateway.harnesses.site import Finding, Site
from gateway.policy import Policy, Verdict, decide
from gateway.policy.judge import is_unmatched
from gateway.policy.mcp_servers import possible_calls
from gateway.policy.suggest import is_plain

# A shell tool with no command cannot be judged, which would say nothing about the tool.
_HARMLESS = {"command": "pwd"}


def findings(
    home: Home, site: Site, policy: Policy, settings: Mapping[str, Any], servers: Mapping[str, bool]
) -> Iterator[Finding]:
    """`servers` has the harness's MCP servers, each with whether it is behind the gateway."""
    agent, title = _agent_of(site), site.harness.title
    folder = str(site.agent_home / "work")  # With none, a search would cover the gateway's own files.
    calls = {tool: Call(tool, "hook", agent, args=_HARMLESS, cwd=folder) for tool in site.harness.tools}
    fix = "Add `secretary` or `coding` to the policy's `include`."
    yield from _judged(calls, policy, f"{title}'s own tools", fix)

    written = {name: at(settings, "upstreams", name) for name, is_behind in servers.items() if is_behind}
    tried = try_servers(home, {name: Moved(each) for name, each in written.items() if at(each, "mcp")})
    for name, is_behind in servers.items():
        if not is_behind:
            if not possible_calls(policy, mcp_servers.name_at_hook(site, name), agent, agent):
                text = f"Every tool of `{name}` would be denied, since the policy does not know that server."
                yield Finding("tools", "warn", text, site.connect_command)
        elif (offer := tried.get(name)) is None:
            text = f"{title} asks the gateway for `{name}`, which gateway.yaml does not have."
            yield Finding("tools", "warn", text, f"Put it back, or run `{site.connect_command} --undo`.")
        elif isinstance(offer, Failure):
            fix = f"anchorgate login {name}" if at(written[name], "oauth") else f"Mend it in {home.settings}."
            yield Finding("tools", "warn", f"The tools of `{name}` cannot be listed. {offer.why}", fix)
        else:
            calls = {tool: Call(f"{name}.{tool}", "mcp", agent, None, "tools/call") for tool in offer.names}
            fix = f"anchorgate policy suggest {name} --apply"
            yield from _judged(calls, policy, f"the tools of `{name}`", fix)


def _judged(calls: Mapping[str, Call], policy: Policy, whose: str, fix: str) -> Iterator[Finding]:
    decisions = {tool: decide(call, policy) for tool, call in calls.items()}
    denied = {tool: each for tool, each in decisions.items() if each.verdict is Verdict.DENY}
    if unknown := [tool for tool, each in denied.items() if is_unmatched(each, policy)]:
        text = f"Of {whose}, these would be denied since no action matches them: {_listed(unknown)}."
        yield Finding("tools", "warn", text, fix)
    if chosen := [tool for tool in denied if tool not in unknown]:
        yield Finding("tools", "note", f"Of {whose}, the policy denies these: {_listed(chosen)}.")
    if not denied:
        yield Finding("tools", "ok", f"The policy denies none of {whose} ({len(calls)}).")


def _listed(tools: Iterable[str]) -> str:
    return ", ".join(tool if is_plain(tool) else ascii(tool[:60]) for tool in tools)


def _agent_of(site: Site) -> str:
    with suppress(JOSEError, KeyError):
        token = read(site.hook_folder / TOKEN, site.hook_owner) or ""
        return str(jwt.get_unverified_claims(token.strip())["sub"])
    return site.harness.name
