"""Our entries in a harness's hook settings."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gateway.connect.plan import Plan
from gateway.harnesses import hook_command
from gateway.harnesses.harness import CLAUDE_CODE, CODEX, GATES, GEMINI, Harness
from gateway.harnesses.hook_command import HookCommand
from gateway.harnesses.settings_files import CannotConnect, Table, at, plain, table
from gateway.harnesses.site import Site
from gateway.state.compaction_terms import PutOffTerms


def install(plan: Plan, site: Site, command: HookCommand, token: str, put_off: PutOffTerms) -> None:
    owner = site.hook_owner
    for name, text in {hook_command.PROGRAM: hook_command.program_source(), **feed_files(site)}.items():
        file = plan.file(site.hook_folder / name, owner)
        file.after, file.mode = text, 0o644
    secret = plan.file(site.hook_folder / hook_command.TOKEN, owner)
    secret.after = f"{token}\n"
    if site.managed:
        plan.file(site.hook_settings, None).mode = 0o644
        secret.mode, secret.group = 0o640, site.agent_home.stat().st_gid

    with plan.settings(site.hook_settings, owner) as settings:
        hooks = table(settings, "hooks")
        _drop_http_hooks(plan, site, settings)
        for event in site.harness.events:
            _put(hooks, event, entry(site.harness, event, command))
        _switch_on(site, settings)
        if site.harness is CLAUDE_CODE and put_off.enabled:
            table(settings, "env").update(put_off.environment)
    if site.harness is CODEX and not site.managed:
        with plan.settings(site.user_settings, owner) as config:
            for key, digest in codex_trust(site, settings).items():
                table(table(table(config, "hooks"), "state"), key)["trusted_hash"] = digest


def feed_files(site: Site) -> dict[str, str]:
    where = f"{site.config}\n{site.transcripts}\n"
    return {hook_command.FEED: hook_command.feed_source(), hook_command.TRANSCRIPTS: where}


def entry(harness: Harness, event: str, command: HookCommand) -> dict[str, Any]:
    gate = harness.events[event] in GATES
    timeout = command.timeout(gate=gate) * (1000 if harness is GEMINI else 1)
    hook = {"type": "command", "command": command.line(gate=gate), "timeout": timeout}
    if gate and harness is CLAUDE_CODE:
        hook["onFailure"] = "block"  # from 2.1.295 on, this also covers a shell that cannot start
    return {"hooks": [hook]}


def ours(settings: Mapping[str, Any], event: str) -> Iterator[tuple[int, HookCommand]]:
    """Our entries for an event, by their place in its list."""
    groups = plain(at(settings, "hooks", event))
    for index, group in enumerate(groups if isinstance(groups, list) else ()):
        match group:
            case {"hooks": [{"command": line}]} if command := HookCommand.parse(line):
                yield index, command


def codex_trust(site: Site, settings: Mapping[str, Any]) -> dict[str, str]:
    """Codex passes over a user's hook, silently, until its config holds this digest of it."""
    trust = {}
    for event in site.harness.events:
        label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for index, _ in ours(settings, event):
            hook = {**settings["hooks"][event][index]["hooks"][0], "async": False}
            identity = {"event_name": label, "hooks": [hook]}
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            digest = hashlib.sha256(text.encode()).hexdigest()
            trust[f"{site.hook_settings}:{label}:{index}:0"] = f"sha256:{digest}"
    return trust


def unproven(site: Site, settings: Mapping[str, Any]) -> list[str]:
    """The events with a hook that calls a gateway without our program, and so believes whoever answers."""
    route, events = f"/hooks/{site.harness.name}", []
    for event, group in _groups(plain(settings)):
        for hook in group["hooks"]:
            called = f"{at(hook, 'url')} {at(hook, 'command')}"
            if re.search(rf"https?://\S*{route}\b", called) and not HookCommand.parse(at(hook, "command")):
                events.append(event)
    return events


def _drop_http_hooks(plan: Plan, site: Site, settings: Table) -> None:
    """Ours take their place. Beside ours they would have every call judged twice."""
    if site.harness is not CLAUDE_CODE:
        return
    for event, group in list(_groups(settings)):
        others = [hook for hook in group["hooks"] if not str(at(hook, "url")).endswith("/hooks/claude-code")]
        if others != group["hooks"]:
            plan.notes.append(f"The hook program replaces the `http` hook for {event}.")
            group["hooks"] = others
            if not others:
                settings["hooks"][event].remove(group)


def _groups(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            if isinstance(at(group, "hooks"), list):
                yield event, group


def _put(hooks: Table, event: str, group: dict[str, Any]) -> None:
    """In its old place if it has one: Codex knows the user's other hooks by their places."""
    if hooks.get(event) is None:
        hooks[event] = [group]
    elif not isinstance(hooks[event], list):
        raise CannotConnect(f"`hooks.{event}` should be a list")
    elif found := next(ours({"hooks": hooks}, event), None):
        hooks[event][found[0]] = group
    else:
        hooks[event].append(group)


def _switch_on(site: Site, settings: Table) -> None:
    """Managed settings also shut out the user's own hooks, which could rewrite a call after our verdict."""
    if site.harness is CLAUDE_CODE and settings.get("disableAllHooks"):
        settings["disableAllHooks"] = False
    if site.harness is GEMINI and (site.managed or "hooksConfig" in settings):
        table(settings, "hooksConfig")["enabled"] = True
    if site.managed and site.harness is CLAUDE_CODE:
        settings["allowManagedHooksOnly"] = True
    if site.managed and site.harness is CODEX:
        settings["allow_managed_hooks_only"] = True
        # With `unified_exec`, Codex shows the model what a running command has printed, and calls no hook.
        # Only a managed requirement turns that off.
        table(settings, "features").update(hooks=True, unified_exec=False)
