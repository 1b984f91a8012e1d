"""The operator's accounts on a harness's own messengers. They are kept in the gateway's home."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gateway.base.document import Document
from gateway.base.document_edit import add_entry
from gateway.base.home import Home
from gateway.base.loose_json import mapping
from gateway.connect.gateway_files import entry_id, load_error
from gateway.connect.plan import Change, Plan
from gateway.harnesses.plugin_site import PluginSite
from gateway.harnesses.settings_files import CannotConnect, at, parse, render, table
from gateway.harnesses.site import Finding

Accounts = Mapping[str, Sequence[str]]  # by channel

_ACCOUNT = re.compile(r"([a-z][\w-]{0,63}):([^\s*${}]{1,256})", re.ASCII)


def accounts_in(options: Iterable[str]) -> Accounts:
    accounts: dict[str, list[str]] = {}
    for option in options:
        if not (found := _ACCOUNT.fullmatch(option)):
            raise CannotConnect(
                f"--operator takes a channel and an id, such as telegram:1001, not {option!r}."
            )
        accounts.setdefault(found[1], []).append(found[2])
    return accounts


def name_operators(
    plan: Plan, home: Home, site: PluginSite, agent: str, given: Accounts, may_propose: bool
) -> None:
    """Lists the accounts in gateway.yaml, and lets the harness's own tools message them with no card."""
    settings = plan.file(home.settings, home.root)
    if not given and may_propose:
        named = (f"{channel}:{each}" for channel, owners in site.owners().items() for each in owners)
        owners = accounts_in(filter(_ACCOUNT.fullmatch, named))
        given = {channel: ids for channel, ids in owners.items() if channel not in _listed(settings)}
        if given:
            plan.notes.append(
                f"{site.harness.title}'s settings name {_in_words(given)} as its owner, so that is taken to "
                "be you. If it is not, name your accounts with --operator CHANNEL:ID."
            )
    for channel, accounts in given.items():
        _add(settings, channel, accounts)
    listed = _listed(settings)
    plan.needs |= {f"  {channel}: {{operators" for channel in listed}
    if not any(listed.values()):
        plan.notes.append(_nobody(site) + " --operator CHANNEL:ID names an account of yours.")
    for channel, accounts in listed.items():
        for account in accounts:
            _let_tools_send(plan.file(home.policy, home.root), home, site, agent, channel, account)


def finding(site: PluginSite, settings: Mapping[str, Any]) -> Finding:
    if any((listed := _operators(settings)).values()):
        return Finding("operators", "ok", f"Messages from {_in_words(listed)} count as yours.")
    return Finding("operators", "warn", _nobody(site), f"{site.connect_command} --operator CHANNEL:ID")


def _add(settings: Change, channel: str, accounts: Sequence[str]) -> None:
    text, listed = settings.after or "", _listed(settings)
    missing = [each for each in dict.fromkeys(accounts) if each not in listed.get(channel, ())]
    if channel not in listed:
        settings.after = add_entry(text, "channels", {"operators": missing}, channel)
    elif missing:
        entry = table(data := parse(settings.file, text), "channels", channel)
        entry["operators"] = [*(entry.get("operators") or ()), *missing]
        settings.after = render(settings.file, data, text)


def _let_tools_send(
    policy: Change, home: Home, site: PluginSite, agent: str, channel: str, account: str
) -> None:
    for terms in site.sends_to(channel, account):
        name = entry_id("to-operator", agent, terms["waives"], terms["match"])
        because = f"{site.harness.title} may message its operator on {channel}."
        exception = {"id": name, **terms, "match": {"agent": agent, **terms["match"]}, "because": because}
        if name not in (text := policy.after or ""):
            extended = add_entry(text, "exceptions", exception)
            policy.after = text if load_error(home, extended) else extended  # It may lack that action.


def _listed(settings: Change) -> Accounts:
    return _operators(mapping(Document.parse((settings.after or "").encode(), settings.file).data))


def _operators(settings: Mapping[str, Any]) -> Accounts:
    channels = mapping(settings.get("channels"))
    return {name: at(each, "operators") or [] for name, each in channels.items()}


def _in_words(accounts: Accounts) -> str:
    return ", ".join(f"{channel}:{each}" for channel, ids in accounts.items() for each in ids)


def _nobody(site: PluginSite) -> str:
    return f"No account is listed as yours, so each of {site.harness.title}'s replies needs approval."
