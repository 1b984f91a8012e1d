"""Planning and making a connection, and taking one back.

A receipt in the gateway's home holds each file as it was and as we left it. It is how `--undo` restores
the MCP secrets, so it is never kept where the agent is.
"""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.base.role import DEFAULT_LIFETIME, Role
from gateway.client.sealing import key_in
from gateway.connect import mcp_servers, programs, running_trial
from gateway.connect.gateway_files import (
    add_to_policy,
    ask_for_unmoved,
    load_error,
    open_way_to_messengers,
    policy_workspaces,
    without_unmoved,
)
from gateway.connect.model_route import ModelRoute
from gateway.connect.operators import name_operators
from gateway.connect.plan import Change, Plan
from gateway.connect.secrets import key_copies, redactor_for
from gateway.connect.server_entry import Surroundings, needs_login
from gateway.connect.trial import Failure, try_servers
from gateway.harnesses.hook_command import PROGRAM, TOKEN, TRANSCRIPTS, HookCommand
from gateway.harnesses.plugin_site import PluginSite
from gateway.harnesses.settings_files import CannotConnect, as_owner_of, at, loses_comments, read, table
from gateway.harnesses.site import Site
from gateway.log import Log
from gateway.policy import load_policy
from gateway.policy.drafts import Offer
from gateway.policy.mcp_servers import possible_calls
from gateway.policy.suggest import suggest
from gateway.state.database import open_database
from gateway.state.home.replica import command_log
from gateway.state.keys import BadToken, Keyring
from gateway.state.settings import load_settings

_NEW_TOKEN = "a-new-token-goes-here"
_SECONDS_BEYOND_WAIT = 10
_SHARED_NAME = "two servers have that name, and a hook cannot tell them apart. To move them, rename one"


class _Receipt(BaseModel):
    version: int = 1
    token_id: str | None = None
    changes: list[Change] = []
    left_over: list[Change] = []  # what the undo of another connection had to leave in the gateway's files
    secrets: list[str] = []  # to be kept out of the diff of an undo
    needs: list[str] = []  # what the undo of another connection must leave in the gateway's files


@dataclass(frozen=True)
class Options:
    agent: str
    url: str
    token: str | None  # given when the gateway is on another machine, whose files are then not ours to edit
    workspaces: list[Path]
    mcp_files: list[Path] | None  # None leaves MCP servers alone
    logins: list[str] = field(default_factory=list)  # the servers that are moved untried, to be signed in to
    operators: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # the operator's accounts, by channel
    model: str | None = None  # the upstream whose model door the harness is to use


@dataclass(frozen=True)
class Suggested:
    change: Change  # to the policy as the plan leaves it
    summary: list[str]

    def accept(self, plan: Plan) -> None:
        plan.files[self.change.file].after = self.change.after
        plan.notes += self.summary


class Connection:
    def __init__(self, home: Home, site: Site) -> None:
        self._home = home
        self._site = site
        place = hashlib.sha256(bytes(site.hook_settings)).hexdigest()[:8]
        self._receipt_file = home.root / "connections" / f"{site.harness.name}-{place}.json"
        self._receipt = self._read_receipt(self._receipt_file)
        self.feed_file = home.feeds / self._receipt_file.stem  # With it, the gateway reads the store itself.
        self._staying: dict[str, str] = {}  # why each of these servers must be left out of any further plan

    @property
    def was_made(self) -> bool:
        return bool(self._receipt.changes)

    def plan(self, options: Options) -> Plan:
        site, plan = self._site, Plan()
        if site.managed and not site.can_be_managed:
            raise CannotConnect(
                f"{site.harness.title} has no settings that its account cannot override, so --managed would "
                "protect nothing. Start it with `anchorgate run`."
            )
        if options.operators and (options.token or not isinstance(site, PluginSite)):
            raise CannotConnect(
                "--operator is for a harness with messengers of its own, and a gateway on this machine. "
                "List the accounts under `channels` in gateway.yaml."
            )
        if options.token and key_in(options.token) is None:
            raise CannotConnect(
                "The token in ANCHORGATE_AGENT_TOKEN does not name its gateway, so the hook could not tell "
                "that from an impostor. Use a new one, from `anchorgate token issue NAME --role agent`."
            )
        if options.token and options.model:
            raise CannotConnect(
                "--model changes the gateway's settings, so it cannot be used with a token for another host. "
                "Set the harness's base URL and key yourself."
            )
        workspaces = [folder.absolute() for folder in options.workspaces]
        if options.token:
            token = options.token
            plan.notes.append(
                "A token was given, so the gateway's policy and the MCP servers were left alone."
            )
        else:
            workspaces += policy_workspaces(self._home)  # raises first if the operator's policy is broken
            add_to_policy(plan, self._home, site, options.workspaces)
            open_way_to_messengers(plan, self._home, site, options.agent)
            if isinstance(site, PluginSite):
                # Once the agent has run, it may have written the harness's own list of owners.
                name_operators(plan, self._home, site, options.agent, options.operators, not self.was_made)
            token, shared = self._plan_servers(plan, options, workspaces)
            if shared:
                self._staying |= dict.fromkeys(shared, _SHARED_NAME)
                return self.plan(options)
            ModelRoute(plan, self._home, site, options.agent).set(options.model, options.url, token)
        plan.secrets.add(token)
        self._plan_programs(plan, token)
        if site.harness.transcript.store and not options.token:
            feed = plan.file(self.feed_file, self._home.root)
            feed.after = f"{token}\n{programs.feed_files(site)[TRANSCRIPTS]}"
        self._plan_hooks(plan, options.url, workspaces)
        for change in plan.changes:
            if loses_comments(change.file, change.before or ""):
                plan.notes.append(f"The comments in {change.file} are not kept. --undo brings them back.")
        return plan

    def tried(self, plan: Plan, options: Options) -> tuple[Plan, list[Offer]]:
        """The plan without the servers that fail behind the gateway, and the tools of the others.

        This runs the servers' commands, so the operator must have agreed to the plan.
        """
        untried = {name: each for name, each in plan.moving.items() if name not in options.logins}
        results, redactor = try_servers(self._home, untried), redactor_for(plan)
        failed = {
            name: needs_login(name)
            if each.needs_login
            else f"it fails behind the gateway. {redactor.text(each.why).rstrip('.')}"
            for name, each in results.items()
            if isinstance(each, Failure)
        }
        offers = [each for each in results.values() if isinstance(each, Offer)]
        return self.without(failed, plan, options) if failed else plan, offers

    def without(self, failed: Mapping[str, str], agreed: Plan, options: Options) -> Plan:
        """A new plan, in which these servers stay. It runs no command that the operator has not agreed to."""
        self._staying |= failed
        plan = self.plan(options)
        if any(agreed.moving.get(name) != each for name, each in plan.moving.items()):
            raise CannotConnect("The MCP servers' settings changed just now. Try again.")
        return plan

    def suggestion(self, plan: Plan, agent: str, offers: list[Offer]) -> Suggested | None:
        """Entries for the servers' tools, unless the planned policy has all that they need."""
        if (policy := plan.files.get(self._home.policy)) is None:
            return None
        found = suggest(
            policy.after or "", policy.file, [each for each in offers if each.upstream in plan.moving]
        )
        text, summary = found.text, found.summary()
        for server in sorted(plan.staying):
            if (extended := ask_for_unmoved(text, self._home, agent, server)) != text:
                text = extended
                summary.append(f"{server}: it stays with the agent, so each of its tools needs approval")
        change = replace(policy, before=policy.after, after=text)
        return Suggested(change, summary) if text != policy.after else None

    def tokens_in_projects(self, folders: list[Path], more: Iterable[Path] = ()) -> dict[Path, set[str]]:
        """Looks in these projects, and in every file that an earlier `connect` changed."""
        changed = [each.file for each in self._receipt.changes if each.file.suffix in (".json", ".toml")]
        files = [*changed, *more, *(folder / self._site.project_file for folder in folders)]
        return mcp_servers.tokens_in_projects(self._site, dict.fromkeys(files))

    def _plan_programs(self, plan: Plan, token: str) -> None:
        site = self._site
        public = {PROGRAM: programs.program_source(site.harness), **programs.feed_files(site)}
        for name, text in public.items():
            plan.put(site.hook_folder / name, site.hook_owner, text)
        secret = plan.file(site.hook_folder / TOKEN, site.hook_owner)
        secret.after = f"{token}\n"
        if site.managed:
            plan.file(site.hook_settings, None).mode = 0o644
            secret.mode, secret.group = 0o640, site.agent_home.stat().st_gid

    def _plan_hooks(self, plan: Plan, gateway: str, workspaces: list[Path]) -> None:
        site = self._site
        url = f"{gateway}/hooks/{site.harness.name}"
        seconds = math.ceil(load_settings(self._home, only="wait").wait) + _SECONDS_BEYOND_WAIT
        command = HookCommand(programs.interpreters()[0], site.hook_folder, url, seconds)
        site.install(plan, command, workspaces)
        put_off = load_settings(self._home, only="compaction").compaction.put_off
        if put_off.enabled and site.harness.can_put_off_compaction:
            with plan.settings(site.hook_settings, site.hook_owner) as settings:
                table(settings, "env").update(site.compaction_environment(put_off.due_at))

    def _plan_servers(self, plan: Plan, options: Options, workspaces: list[Path]) -> tuple[str, set[str]]:
        """Returns the agent's token, and the names that a moved server shares with one that stays.

        A token that has been in a project's file is replaced.
        """
        site, given = self._site, options.mcp_files or []
        folders = [*workspaces, *mcp_servers.projects_of(site)]
        exposed = self.tokens_in_projects(folders, given)
        token = self._token_in_use(options.agent)
        if token is None or any(token in tokens for tokens in exposed.values()):
            token = _NEW_TOKEN
        plan.notes += (
            f"{file} held an agent's token, which is taken out. It may have been committed, so "
            "`connect` revokes it if it issued it. Otherwise, revoke it yourself."
            for file in exposed
        )
        variables = re.findall(r"\$\{(\w+)\}", plan.file(self._home.settings, self._home.root).before or "")
        around = Surroundings(site, self._home, workspaces, variables, options.logins)
        mover = mcp_servers.Mover(plan, around, options.url, token, self._staying)
        mover.renew(exposed)
        if options.mcp_files is not None:
            mover.move(given)
        policy = plan.file(self._home.policy, self._home.root)
        for name in plan.moving:
            policy.after = without_unmoved(policy.after or "", mcp_servers.name_at_hook(site, name))
        for name in options.logins:
            if not at(mover.upstreams, name, "oauth"):
                why = [note for note in plan.notes if f"`{name}` stays" in note]
                raise CannotConnect(
                    why[0] if why else f"--login: there is no HTTP server named {name} to move."
                )
            plan.notes.append(
                f"`{name}` works once you have run `anchorgate login {name}`, "
                f"and then `anchorgate policy suggest {name} --apply`."
            )
        folders += (file.parent for file in given)
        plan.notes += key_copies(site, mover.upstreams, folders, plan)
        return token, mover.shared_names

    def make(self, plan: Plan, options: Options) -> dict[str, str]:
        """Makes the changes, unless servers fail in the running gateway. Returns why each of those did."""
        receipt = self._receipt.model_copy()
        if any(_NEW_TOKEN in (change.after or "") for change in plan.changes):
            with self._keys() as (keyring, log):
                key, token = keyring.issue(options.agent, Role.AGENT, DEFAULT_LIFETIME, log, "connect")
            receipt.token_id = key.id
            for change in plan.changes:
                change.after = change.after and change.after.replace(_NEW_TOKEN, token)
        remembered = {change.file: change for change in receipt.changes}
        for change in plan.changes:
            earlier = remembered.get(change.file)
            remembered[change.file] = (
                replace(change, before=earlier.reverted(change.before)) if earlier else change
            )
        receipt.changes = list(remembered.values())
        receipt.secrets = sorted({*receipt.secrets, *plan.secrets})
        receipt.needs = sorted({*receipt.needs, *plan.needs})
        self._save(receipt)  # first, since only the receipt can restore a secret that is moved
        try:
            plan.apply()
        except (OSError, CannotConnect):
            self._abandon(receipt)
            raise
        failed = None
        try:
            failed = self._failures_in_running_gateway(plan, options)
        finally:
            if failed is None or failed:  # An interrupted trial has shown nothing.
                plan.inverse().apply()
                self._abandon(receipt)
        if not failed:
            self._revoke(self._receipt, unless=receipt)
        return failed

    def _failures_in_running_gateway(self, plan: Plan, options: Options) -> dict[str, str]:
        """The gateway starts no server that its policy closes to the agent, so those cannot be tried."""
        names = [name for name in plan.moving if name not in options.logins]
        if not (names and self._home.announced("agent")):
            return {}
        policy, agent = load_policy(self._home.policy), options.agent
        usable = [name for name in names if possible_calls(policy, name, agent, agent)]
        token = plan.files[self._site.hook_folder / TOKEN].after or ""
        return running_trial.failures(options.url, token.strip(), usable)

    def _abandon(self, receipt: _Receipt) -> None:
        self._revoke(receipt, unless=self._receipt)
        self._save(self._receipt)

    def plan_undo(self) -> Plan:
        plan = self._reverting({text for other in self._other_receipts().values() for text in other.needs})
        self._keep_loadable(plan)
        return plan

    def _reverting(self, needed: set[str]) -> Plan:
        plan = Plan(secrets=set(self._receipt.secrets))
        for made in reversed([*self._receipt.changes, *self._receipt.left_over]):
            change = plan.file(made.file, made.owner)
            # An upstream is needed by its name. A workspace that its line happens to name does not keep it.
            keep = {text for text in needed if ": " in text} if made.file == self._home.settings else needed
            change.after = made.reverted(change.after, keep)
            if made.is_reverted_by_line and made.adds_any(keep):
                plan.notes.append(f"What another connected harness needs stays in {made.file}.")
        return plan

    def _keep_loadable(self, plan: Plan) -> None:
        """An entry that outlasts the undo may rest on what we added, and the gateway must still start."""
        home = self._home
        settings, policy = (plan.file(file, home.root) for file in (home.settings, home.policy))
        for change in plan.changes:
            if change.file.suffix == ".env" and f"environments/{change.file.name}" in (settings.after or ""):
                change.after = change.before
                plan.notes.append(f"{change.file} stays, since {home.settings} still has its server.")
        if (error := load_error(home, policy.after or "")) and not load_error(home, policy.before or ""):
            policy.after = policy.before
            cause = error.problems[0].cause.partition(";")[0]
            plan.notes.append(f"{home.policy} stays as it is, since it would no longer load: {cause}.")

    def undo(self, plan: Plan) -> None:
        plan.apply()
        self._revoke(self._receipt, unless=_Receipt())
        if others := self._other_receipts():
            file, heir = others.popitem()
            left = (each for each in self._reverting(set()).changes if each.owner == self._home.root)
            heir.left_over += (replace(each, before=each.after, after=each.before) for each in left)
            heir.secrets += self._receipt.secrets
            self._save(heir, file)
        self._receipt_file.unlink(missing_ok=True)

    def _other_receipts(self) -> dict[Path, _Receipt]:
        files = self._receipt_file.parent.glob("*.json")
        return {file: self._read_receipt(file) for file in files if file != self._receipt_file}

    def _token_in_use(self, agent: str) -> str | None:
        token = (read(self._site.hook_folder / TOKEN, self._site.hook_owner) or "").strip()
        with self._keys() as (keyring, _), suppress(BadToken):
            identity = keyring.identify(token)
            fits = (identity.name, identity.role) == (agent, Role.AGENT) and key_in(token)
            return token if fits else None
        return None

    def _revoke(self, receipt: _Receipt, *, unless: _Receipt) -> None:
        if receipt.token_id not in (None, unless.token_id):
            with self._keys() as (keyring, log):
                log.write(*keyring.revoke(str(receipt.token_id), "connect"))

    def _read_receipt(self, file: Path) -> _Receipt:
        try:
            return _Receipt.model_validate_json(read(file, self._home.root) or "{}")
        except ValidationError:
            raise CannotConnect(f"{file} is damaged, so what was changed is not known.") from None

    def _save(self, receipt: _Receipt, file: Path | None = None) -> None:
        with as_owner_of(self._home.root):
            self._receipt_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(file or self._receipt_file, receipt.model_dump_json().encode())

    @contextmanager
    def _keys(self) -> Iterator[tuple[Keyring, Log]]:
        home = self._home
        with as_owner_of(home.root), closing(open_database(home)) as database, command_log(home) as log:
            yield Keyring(database, home.keys_stamp), log
