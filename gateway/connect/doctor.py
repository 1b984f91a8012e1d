"""`anchorgate doctor`: is the agent really behind the gateway, and what is left uncovered?"""

import json
import os
import socket
import subprocess
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gateway.base import background
from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.base.loose_json import decoded, mapping
from gateway.base.tool_names import OWN_SERVER
from gateway.connect import mcp_servers, model_route, operators, programs, tool_coverage
from gateway.connect.accounts import Account
from gateway.connect.confinement import Confinement
from gateway.connect.connection import Connection
from gateway.connect.gateway_files import policy_workspaces
from gateway.connect.secrets import key_copies
from gateway.harnesses.harness import PROBE_ANSWER, PROBE_TOOL, Harness
from gateway.harnesses.hook_command import PROGRAM, HookCommand
from gateway.harnesses.plugin_site import PluginSite
from gateway.harnesses.settings_files import CannotConnect, at, read
from gateway.harnesses.site import Finding, Site
from gateway.policy import load_policy
from gateway.state.kill import wardens
from gateway.state.settings import PutOffTerms

_OTHER_ACCOUNT = "Start the agent with `anchorgate run`, or give the gateway a user or a host of its own."
_GARBAGE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}"


def examine(home: Home, harnesses: Sequence[Harness], agent_home: Path | None) -> Iterator[Finding]:
    sites = [site for harness in harnesses for site in Site.all_of(harness, agent_home)]
    agent = Account.owning(sites[0].agent_home)
    confinement = Confinement.of(home, sites)
    settings = yield from _gateway(home, None if confinement.covers_all else agent)
    yield from confinement.findings()
    yield from (Finding("kill_switch", *found) for found in wardens.findings(home))
    connected: list[Harness] = []
    for site in sites:
        title, again = site.harness.title, site.connect_command
        try:
            if event := next(site.plain_http_hooks(), None):
                text = (
                    f"{title}'s {event} hook calls the gateway by plain HTTP, so it believes any "
                    "program that takes the port, and hands it the token."
                )
                yield Finding("impostor", "fail", text, f"Remove it, and run `{again}`.")
            if command := site.installed():
                yield from _connection(site, command, None if confinement.covers(site) else agent, settings)
                yield from _surroundings(home, site, command, settings)
                if site.harness in connected:
                    text = f"{title} is connected in both its managed and its user settings."
                    fix = f"anchorgate connect {site.harness.name} --undo, then connect --managed again."
                    yield Finding("hooks", "fail", text, fix)
                connected.append(site.harness)
            elif _was_connected(home, site):
                text = f"{title} was connected, but no longer has the {site.installs}, so nothing is judged."
                yield Finding("hooks", "fail", text, f"Run `{again}`, or `{again} --undo`.")
        except (CannotConnect, OSError) as error:
            yield Finding("hooks", "fail", f"{title}'s settings cannot be read: {error}")
    if not connected:
        names = "|".join(harness.name for harness in harnesses)
        text = "No harness is connected, so no built-in tool is guarded."
        yield Finding("hooks", "fail", text, f"anchorgate connect {names}")
    text = "What an allowed script or test does inside itself reaches no hook."
    fix = "Leave the agent no way out but the forward proxy, as `anchorgate run` does."
    yield Finding("uncovered", "note", text, None if confinement.covers_all else fix)


def _was_connected(home: Home, site: Site) -> bool:
    """The receipt is out of the agent's reach. With a gateway elsewhere there may be only the program."""
    return Connection(home, site).was_made or os.path.lexists(site.hook_folder / PROGRAM)


def _gateway(home: Home, agent: Account | None) -> Generator[Finding, None, Mapping[str, Any]]:
    """Returns the settings as written: their variables may be set only where the gateway runs.

    `agent` is None if a sandbox stands between the agent and its account's files.
    """
    guarded = [home.settings, home.log, home.archive, home.database, home.latch]
    settings: Mapping[str, Any] = {}
    try:
        settings = mapping(Document.read(home.settings).data)
        policy = load_policy(home.policy)
        guarded += policy.files
        yield Finding("policy", "ok", "The policy loads, and its examples hold.")
        yield from (Finding("policy", "warn", str(warning)) for warning in policy.warnings)
    except DocumentError as error:
        yield Finding("policy", "fail", str(error.problems[0]), "anchorgate init; anchorgate policy check")
    if settings.get("notify"):
        yield Finding("notifier", "ok", "A notifier is set.")
    else:
        text = "No notifier is set, so you will not hear of a waiting approval or an alert."
        yield Finding("notifier", "fail", text, "anchorgate notify add")
    if agent is None:
        yield Finding("gateway_files", "ok", "The sandbox does not have the policy, the log or the keys.")
    elif open_to_agent := [path for path in guarded if agent.can_change(path)]:
        names = ", ".join(path.name for path in open_to_agent[:5])
        text = f"The agent's account can write {names}. A direct attempt is denied, but its scripts are not."
        yield Finding("gateway_files", "warn", text, _OTHER_ACCOUNT)
    else:
        text = "The agent's account cannot write the policy, the log or the keys."
        yield Finding("gateway_files", "ok", text)
    return settings


def _connection(
    site: Site, command: HookCommand, agent: Account | None, settings: Mapping[str, Any]
) -> Iterator[Finding]:
    title, again = site.harness.title, site.connect_command
    # The agent may have written what we found, so nothing is run unless it is exactly ours.
    if fault := programs.tampering(site, command):
        yield Finding("hooks", "fail", f"{title}: {fault}.", again)
        return
    if fault := site.switched_off(site.read(site.user_settings), site.read(site.managed_settings)):
        text = f"{title} does not run the {site.installs}: {fault}."
        yield Finding("hooks", "fail", text, f"Remove that setting, or run `{again}`.")
    else:
        yield Finding("hooks", "ok", f"{title} has the {site.installs}, in {site.hook_settings}.")
    yield _gateway_up(site, command)
    yield _fails_closed(site, command)
    yield _hook_files(site, command, agent)
    yield _feed(site)
    if site.harness.can_put_off_compaction and at(settings, "compaction", "put_off", "enabled"):
        yield put_off_finding(site, at(settings, "compaction", "put_off"))
    yield Finding("uncovered", "note", f"{title}: {site.uncovered}")


def _surroundings(
    home: Home, site: Site, command: HookCommand, settings: Mapping[str, Any]
) -> Iterator[Finding]:
    """What lies in the agent's home and projects. It is checked even when the hooks are out of date."""
    workspaces, policy = [], None
    with suppress(DocumentError):  # which the check of the policy has reported
        workspaces, policy = policy_workspaces(home), load_policy(home.policy)
    gateway = command.gateway
    entries = mcp_servers.entries_in_use(site, workspaces)
    direct = {name for name, entry in entries if not mcp_servers.is_behind(entry, gateway, name)}
    servers = {name: name not in direct for name, _ in entries}
    yield from _mcp(site, sorted(direct), settings)
    if policy:
        servers.pop(OWN_SERVER, None)
        yield from tool_coverage.findings(home, site, policy, settings, servers)
    yield from model_route.findings(site, gateway, settings)
    folders = [*workspaces, *mcp_servers.projects_of(site)]
    yield from site.findings(workspaces)
    if isinstance(site, PluginSite):
        yield operators.finding(site, settings)
        yield from site.preview_findings()
    if site.harness.transcript.store:
        yield _store(home, site)
    for file in Connection(home, site).tokens_in_projects(folders):
        text = f"{file} holds an agent's token, and a project's files get committed."
        yield Finding("project_token", "fail", text, site.connect_command)
    for text in key_copies(site, settings.get("upstreams"), folders):
        yield Finding("key_copies", "warn", text, "Remove that copy, or replace the key.")


def _gateway_up(site: Site, command: HookCommand) -> Finding:
    harness = site.harness
    done = _try_hook(site, replace(command, seconds=min(command.seconds, 10)))
    if done is None or done.returncode:
        fault = f"nothing at {command.url} answered as the gateway that issued its token"
    elif decoded(done.stdout) != harness.refusal(harness.tool_event, PROBE_ANSWER):
        fault = f"the answer was {done.stdout.strip()[:300]}"
    else:
        text = f"{harness.title}'s hook reaches the gateway, and passes its refusal on."
        return Finding("gateway_up", "ok", text)
    text = f"{harness.title}: every tool call is being refused, since {fault}."
    return Finding("gateway_up", "fail", text, f"Start the gateway, or run `{site.connect_command}`.")


def _fails_closed(site: Site, command: HookCommand) -> Finding:
    title, faults = site.harness.title, []
    for fault, reply in {"unreachable": None, "slow": b"", "answering garbage": _GARBAGE}.items():
        with _broken_gateway(reply) as url:
            done = _try_hook(site, replace(command, url=url, seconds=1))
        if done is None or done.returncode != 2 or not done.stderr.strip():
            faults.append(fault)
    if faults:
        text = f"{title} would run tools with the gateway {' or '.join(faults)}."
        return Finding("fails_closed", "fail", text, site.connect_command)
    text = f"{title}'s hook refuses when the gateway is unreachable, slow or garbled."
    return Finding("fails_closed", "ok", text)


def _hook_files(site: Site, command: HookCommand, agent: Account | None) -> Finding:
    title, name = site.harness.title, site.harness.name
    if agent is None:
        return Finding(
            "hook_files", "ok", f"In the sandbox, {title}'s hook settings and program are read-only."
        )
    files = [site.hook_settings, command.folder / PROGRAM, Path(command.python)]
    files += site.plugin_files(command) if isinstance(site, PluginSite) else ()
    if not any(map(agent.can_change, files)):
        text = f"The agent's account cannot write {title}'s hook settings or program."
        return Finding("hook_files", "ok", text)
    text = f"The agent's account can write {title}'s hook files, so its scripts can switch them off."
    if not site.can_be_managed:
        return Finding("hook_files", "warn", text, "Start the agent with `anchorgate run`.")
    if site.managed:
        return Finding("hook_files", "warn", text, "Run the agent as an ordinary user.")
    return Finding("hook_files", "warn", text, f"sudo anchorgate connect {name} --managed")


def _feed(site: Site) -> Finding:
    title, files = site.harness.title, programs.feed_files(site)
    if any(read(site.hook_folder / name, site.hook_owner) != text for name, text in files.items()):
        text = f"{title}'s transcript feed is missing or changed, so nothing tells who wrote a prompt."
        return Finding("transcripts", "fail", text, site.connect_command)
    return Finding("transcripts", "ok", f"{title}'s hooks start a feed of the transcripts in {site.config}.")


def _store(home: Home, site: Site) -> Finding:
    """A harness keeps its store private, so only its own account and root can read it."""
    title, ours = site.harness.title, home.root.stat().st_uid in (0, site.config.stat().st_uid)
    if ours and Connection(home, site).feed_file.exists():
        text = f"The gateway reads {title}'s transcripts itself, so a call that skips the plugin is noticed."
        return Finding("store", "ok", text)
    text = f"The gateway may not read {title}'s transcripts, so with the plugin off no alert would tell you."
    return Finding("store", "warn", text, f"Keep `anchorgate ingest --follow {site.config}` running.")


def put_off_finding(site: Site, written: Any) -> Finding:
    title, found = site.harness.title, at(site.read(site.hook_settings), "env")
    try:
        wanted = site.compaction_environment(PutOffTerms.model_validate(written).due_at)
    except ValidationError:
        return Finding("put_off", "fail", "`compaction.put_off` is not valid.", "anchorgate serve")
    if any(at(found, name) != value for name, value in wanted.items()):
        text = f"{title} is not set to offer a compaction at `due_at`."
        return Finding("put_off", "fail", text, site.connect_command)
    return Finding("put_off", "ok", f"{title} offers a compaction early enough for it to be put off.")


def _mcp(site: Site, reached_directly: Sequence[str], settings: Mapping[str, Any]) -> Iterator[Finding]:
    again = site.connect_command
    for name in reached_directly:
        if name == OWN_SERVER or at(settings, "upstreams", name, "mcp"):
            text = f"The agent reaches `{name}` directly, but the hook takes it for the gateway's upstream."
            yield Finding("mcp", "fail", text, f"Rename one of the two, or run `{again}`.")
        else:
            text = f"The MCP server `{name}` is judged at the hook, but the agent holds its keys."
            yield Finding("mcp", "warn", text, again)


def _try_hook(site: Site, command: HookCommand) -> subprocess.CompletedProcess[str] | None:
    """Run the hook's command as the harness would, in the agent's account. Returns None if it hangs."""
    payload = {"hook_event_name": site.harness.tool_event, "session_id": "doctor", "tool_name": PROBE_TOOL}
    agent, as_root = site.agent_home.stat(), os.geteuid() == 0
    with suppress(subprocess.TimeoutExpired):
        return subprocess.run(
            ["/bin/sh", "-c", command.line(gate=True)],
            input=json.dumps(payload),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=command.timeout(gate=True),
            env={},
            cwd="/",
            user=agent.st_uid if as_root else None,
            group=agent.st_gid if as_root else None,
            extra_groups=[] if as_root else None,
        )
    return None


@contextmanager
def _broken_gateway(reply: bytes | None) -> Iterator[str]:
    """A server on loopback. Given None it refuses connections, and given no bytes it never answers."""

    def answer() -> None:
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(reply or b"")

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if reply is not None:
            listener.listen()
        if reply:
            background.start("broken gateway", answer)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/hooks/trial"
