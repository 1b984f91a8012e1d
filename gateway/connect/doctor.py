"""`anchorgate doctor`: is the agent really behind the gateway, and what is left uncovered?"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.base.tool_names import OWN_SERVER
from gateway.connect import folder_trust, hook_settings, mcp_servers, policy_entries, secrets
from gateway.connect.access import Account
from gateway.connect.connection import Connection
from gateway.connect.plan import read, read_settings
from gateway.connect.trials import Trial
from gateway.harnesses import hook_command
from gateway.harnesses.harness import CLAUDE_CODE, CODEX, GEMINI, Harness
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.settings_files import CannotConnect, at
from gateway.harnesses.site import Site
from gateway.policy import load_policy
from gateway.state.compaction_terms import PutOffTerms
from gateway.state.kill import wardens

_OTHER_ACCOUNT = "Run the gateway as a user of its own, or on another host."
_NEVER_SEEN = {
    CLAUDE_CODE.name: "`!command` typed at its prompt and `@file` in a prompt reach no hook.",
    CODEX.name: "Its hosted web search reaches no hook. A halt refuses its calls, but cannot end its turn.",
    GEMINI.name: "`!command` and `@file` in a prompt reach no hook. A variable can move its settings.",
}


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "warn", "fail", "note"]
    text: str
    fix: str | None = None


def examine(home: Home, harnesses: Sequence[Harness], agent_home: Path | None) -> Iterator[Finding]:
    sites = [
        Site.of(harness, agent_home, managed=managed) for harness in harnesses for managed in (True, False)
    ]
    agent = Account.owning(sites[0].agent_home)
    settings = yield from _gateway(home, agent)
    yield from (Finding("kill_switch", *found) for found in wardens.findings(home))
    connected: list[Harness] = []
    for site in sites:
        try:
            hooks = read_settings(site.hook_settings, site.agent_home)
            if events := hook_settings.unproven(site, hooks):
                yield _unproven(site, events)
            if found := next(hook_settings.ours(hooks, site.harness.tool_event), None):
                yield from _connection(site, hooks, found[1], agent, settings)
                yield from _surroundings(home, site, settings)
                if site.harness in connected:
                    yield _twice(site)
                connected.append(site.harness)
        except (CannotConnect, OSError) as error:
            yield Finding("hooks", "fail", f"{site.harness.title}'s settings cannot be read: {error}")
    if not connected:
        names = "|".join(harness.name for harness in harnesses)
        text = "No harness is connected, so no built-in tool is guarded."
        yield Finding("hooks", "fail", text, f"anchorgate connect {names}")
    text = "What an allowed script or test does inside itself reaches no hook."
    yield Finding("uncovered", "note", text, "Leave the agent's account no way out but the forward proxy.")


def _gateway(home: Home, agent: Account) -> Generator[Finding, None, Mapping[str, Any]]:
    """Returns the settings as written: their variables may be set only where the gateway runs."""
    guarded = [home.settings, home.log, home.database, home.latch]
    written = None
    try:
        written = Document.read(home.settings).data
        policy = load_policy(home.policy)
        guarded += policy.files
        yield Finding("policy", "ok", "The policy loads, and its examples hold.")
        yield from (Finding("policy", "warn", str(warning)) for warning in policy.warnings)
    except DocumentError as error:
        yield Finding("policy", "fail", str(error.problems[0]), "anchorgate init; anchorgate policy check")
    settings = written if isinstance(written, dict) else {}
    if settings.get("notify"):
        yield Finding("notifier", "ok", "A notifier is set.")
    else:
        text = "No notifier is set, so you will not hear of a waiting approval or an alert."
        yield Finding("notifier", "fail", text, f"Add an Apprise URL under `notify` in {home.settings}.")
    if open_to_agent := [path for path in guarded if agent.can_change(path)]:
        names = ", ".join(path.name for path in open_to_agent[:5])
        text = f"The agent's account can write {names}. A direct attempt is denied, but its scripts are not."
        yield Finding("gateway_files", "warn", text, _OTHER_ACCOUNT)
    else:
        yield Finding(
            "gateway_files", "ok", "The agent's account cannot write the policy, the log or the keys."
        )
    return settings


def _connection(
    site: Site, hooks: Mapping[str, Any], command: HookCommand, agent: Account, settings: Mapping[str, Any]
) -> Iterator[Finding]:
    title, name, again = site.harness.title, site.harness.name, _again(site)
    # The agent may have written what we found, so nothing is run unless it is exactly ours.
    if fault := _tampering(site, hooks, command):
        yield Finding("hooks", "fail", f"{title}: {fault}.", again)
        return
    if fault := _switched_off(site, hooks):
        text = f"{title} does not run the hooks: {fault}."
        yield Finding("hooks", "fail", text, f"Remove that setting, or run `{again}`.")
    else:
        yield Finding("hooks", "ok", f"{title} has the hooks, in {site.hook_settings}.")
    trial = Trial(site.harness, command, site.agent_home)
    yield _gateway_up(trial, again)
    yield _fails_closed(trial, again)
    yield _hook_files(site, command, agent)
    yield _feed(site, again)
    if site.harness is CLAUDE_CODE and at(settings, "compaction", "put_off", "enabled"):
        yield put_off_finding(hooks, at(settings, "compaction", "put_off"), again)
    yield from _mcp(site, command, settings, again)
    if site.harness is CODEX and not (site.managed and at(hooks, "features", "unified_exec") is False):
        text = "Codex shows the model what a running command prints, and no hook can withhold that."
        yield Finding("running_output", "warn", text, "sudo anchorgate connect codex --managed")
    yield Finding("uncovered", "note", f"{title}: {_NEVER_SEEN[name]}")


def _again(site: Site) -> str:
    return f"anchorgate connect {site.harness.name}{' --managed' if site.managed else ''}"


def _unproven(site: Site, events: list[str]) -> Finding:
    text = (
        f"{site.harness.title}'s {events[0]} hook calls the gateway by plain HTTP, so it believes any "
        "program that takes the port, and hands it the token."
    )
    return Finding("impostor", "fail", text, f"Remove it, and run `{_again(site)}`.")


def _surroundings(home: Home, site: Site, settings: Mapping[str, Any]) -> Iterator[Finding]:
    """What lies in the agent's home and projects. It is checked even when the hooks are out of date."""
    workspaces = []
    with suppress(DocumentError):  # which the check of the policy has reported
        workspaces = policy_entries.workspaces(home)
    folders = [*workspaces, *mcp_servers.projects_of(site)]
    if site.harness is GEMINI:
        yield from _trusted_folders(site, workspaces)
    for file in Connection(home, site).tokens_in_projects(folders):
        text = f"{file} holds an agent's token, and a project's files get committed."
        yield Finding("project_token", "fail", text, _again(site))
    for text in secrets.describe(site, settings.get("upstreams"), folders):
        yield Finding("key_copies", "warn", text, "Remove that copy, or replace the key.")


def _trusted_folders(site: Site, workspaces: list[Path]) -> Iterator[Finding]:
    fix = f"Trust it in Gemini CLI, or run `{_again(site)} --workspace DIR`."
    needed = folder_trust.without_hooks(site, workspaces)
    for folder in needed:
        yield Finding(
            "folder_trust", "fail", f"Gemini CLI does not trust {folder}, so it runs no hook there.", fix
        )
    for folder in folder_trust.without_hooks(site, folder_trust.visited(site)):
        if folder not in needed:
            text = f"Gemini CLI has been started in {folder}, which it does not trust. It runs no hook there."
            yield Finding("folder_trust", "warn" if workspaces else "fail", text, fix)
    if not (workspaces or folder_trust.trusts_any(site)):
        text = "Gemini CLI trusts no folder, so it runs no hook."
        yield Finding("folder_trust", "fail", text, f"{_again(site)} --workspace DIR")
    elif workspaces and not needed:
        yield Finding("folder_trust", "ok", "Gemini CLI trusts the workspace, so it runs the hooks there.")


def _gateway_up(trial: Trial, again: str) -> Finding:
    title = trial.harness.title
    if fault := trial.against_the_gateway():
        text = f"{title}: every tool call is being refused, since {fault}."
        return Finding("gateway_up", "fail", text, f"Start the gateway, or run `{again}`.")
    return Finding("gateway_up", "ok", f"{title}'s hook reaches the gateway, and passes its refusal on.")


def _fails_closed(trial: Trial, again: str) -> Finding:
    title = trial.harness.title
    if faults := trial.faults_that_let_a_tool_run():
        text = f"{title} would run tools with the gateway {' or '.join(faults)}."
        return Finding("fails_closed", "fail", text, again)
    text = f"{title}'s hook refuses when the gateway is unreachable, slow or garbled."
    return Finding("fails_closed", "ok", text)


def _hook_files(site: Site, command: HookCommand, agent: Account) -> Finding:
    title, name = site.harness.title, site.harness.name
    files = (site.hook_settings, command.folder / hook_command.PROGRAM, Path(command.python))
    if not any(map(agent.can_change, files)):
        text = f"The agent's account cannot write {title}'s hook settings or program."
        return Finding("hook_files", "ok", text)
    text = f"The agent's account can write {title}'s hook files, so its scripts can switch them off."
    if site.managed:
        return Finding("hook_files", "warn", text, "Run the agent as an ordinary user.")
    return Finding("hook_files", "warn", text, f"sudo anchorgate connect {name} --managed")


def _feed(site: Site, again: str) -> Finding:
    title, files = site.harness.title, hook_settings.feed_files(site)
    if any(read(site.hook_folder / name, site.hook_owner) != text for name, text in files.items()):
        text = f"{title}'s transcript feed is missing or changed, so nothing tells who wrote a prompt."
        return Finding("transcripts", "fail", text, again)
    return Finding("transcripts", "ok", f"{title}'s hooks start a feed of the transcripts in {site.config}.")


def put_off_finding(hooks: Mapping[str, Any], written: Any, again: str) -> Finding:
    try:
        wanted = PutOffTerms.model_validate(written).environment
    except ValidationError:
        return Finding("put_off", "fail", "`compaction.put_off` is not valid.", "anchorgate serve")
    if any(at(hooks, "env", name) != value for name, value in wanted.items()):
        return Finding("put_off", "fail", "Claude Code is not set to offer a compaction at `due_at`.", again)
    return Finding("put_off", "ok", "Claude Code offers a compaction early enough for it to be put off.")


def _tampering(site: Site, hooks: Mapping[str, Any], command: HookCommand) -> str | None:
    for event in site.harness.events:
        found = [hooks["hooks"][event][index] for index, _ in hook_settings.ours(hooks, event)]
        if found != [hook_settings.entry(site.harness, event, command)]:
            return f"its {event} hook is missing or was changed"
    if command.python not in hook_command.interpreters() or command.folder != site.hook_folder:
        return "its hooks name another interpreter or program than this installation would"
    if read(command.folder / hook_command.PROGRAM, site.hook_owner) != hook_command.program_source():
        return "the hook program is missing, changed or from another release, and should be renewed"
    return None


def _switched_off(site: Site, hooks: Mapping[str, Any]) -> str | None:
    user = read_settings(site.user_settings, site.agent_home)
    managed = read_settings(site.managed_settings, site.agent_home)
    for settings in (managed,) if site.managed else (managed, user):
        if settings.get("disableAllHooks"):
            return "`disableAllHooks` is set"
        if False in (at(settings, "hooksConfig", "enabled"), at(settings, "features", "hooks")):
            return "hooks are disabled"
    if any("anchorgate" in str(name) for name in at(user, "hooksConfig", "disabled") or ()):
        return "`hooksConfig.disabled` names them"
    if not site.managed and (managed.get("allowManagedHooksOnly") or managed.get("allow_managed_hooks_only")):
        return "managed settings allow only managed hooks"
    if site.harness is CODEX and not site.managed:
        for key, digest in hook_settings.codex_trust(site, hooks).items():
            state = at(user, "hooks", "state", key)
            if at(state, "trusted_hash") != digest or at(state, "enabled") is False:
                return "they are not marked as trusted and enabled"
    return None


def _mcp(site: Site, command: HookCommand, settings: Mapping[str, Any], again: str) -> Iterator[Finding]:
    gateway = command.url.rpartition("/hooks/")[0]
    for servers, name, _ in mcp_servers.servers_in(read_settings(site.mcp_settings, site.agent_home)):
        if mcp_servers.is_behind(servers[name], gateway, name):
            continue
        if name == OWN_SERVER or at(settings, "upstreams", name, "mcp"):
            text = f"The agent reaches `{name}` directly, but the hook takes it for the gateway's upstream."
            yield Finding("mcp", "fail", text, f"Rename one of the two, or run `{again}`.")
        else:
            text = f"The MCP server `{name}` is judged at the hook, but the agent holds its keys."
            yield Finding("mcp", "warn", text, again)


def _twice(site: Site) -> Finding:
    text = f"{site.harness.title} is connected in both its managed and its user settings."
    return Finding(
        "hooks", "fail", text, f"anchorgate connect {site.harness.name} --undo, then connect --managed again."
    )
