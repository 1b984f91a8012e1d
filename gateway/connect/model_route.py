"""How a connected harness reaches its model: by a tunnel, or through the model door.

At the door, its key moves to the gateway and its tunnel goes. A later `connect` leaves it at the door.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.base.document import Document, DocumentError
from gateway.base.document_edit import add_entry
from gateway.base.home import Home
from gateway.base.loose_json import mapping
from gateway.connect.gateway_files import close_way_to_model, open_way_to_model
from gateway.connect.plan import Plan
from gateway.harnesses.model_settings import KeyMissing, ModelAccess, ModelDoor, ModelSettings
from gateway.harnesses.settings_files import CannotConnect, at
from gateway.harnesses.site import Finding, Site
from gateway.state.admission import TOKEN_HEADER
from gateway.state.settings.load import settings_in
from gateway.state.settings.upstream import has_model_key


@dataclass(frozen=True)
class ModelRoute:
    plan: Plan
    home: Home
    site: Site
    agent: str

    def set(self, wanted: str | None, gateway: str, token: str) -> None:
        """`wanted` names the upstream for the door."""
        plan, site = self.plan, self.site
        in_use = site.model_upstream(gateway)
        if not (name := wanted or in_use):
            return open_way_to_model(plan, self.home, site, self.agent)
        if site.model_settings is None:
            raise CannotConnect(f"{site.harness.title} speaks an API that the model door does not.")
        model = site.model_settings(site)
        upstream = self._known(name)
        if in_use and not upstream:
            raise CannotConnect(
                f"{site.harness.title} is pointed at the gateway, whose settings have no upstream `{name}`. "
                f"Add it, or run `{site.connect_command} --undo` first."
            )
        if not in_use:
            upstream = self._take_over(model, name, upstream)
        token_header = None if has_model_key(upstream) else TOKEN_HEADER
        model.point_at(
            plan, ModelDoor.at(gateway, name, str(at(upstream, "model", "url")), token, token_header)
        )
        close_way_to_model(plan, self.home, site, self.agent, model.sign_in_hosts if token_header else ())
        plan.needs.add(f"  {name}: ")
        if wanted and not at(upstream, "model", "budget"):
            plan.notes.append(f"Nothing limits its spending yet. {_how_to_limit(name)}")

    def _known(self, name: str) -> Mapping[str, Any]:
        """As it is written, since its variables may be set only where the gateway runs."""
        text = self.plan.file(self.home.settings, self.home.root).after or ""
        upstream = mapping(at(Document.parse(text.encode(), self.home.settings).data, "upstreams", name))
        if upstream and not upstream.get("model"):
            raise CannotConnect(f"The upstream `{name}` is no model's API. Give --model another name.")
        return upstream

    def _take_over(self, model: ModelSettings, name: str, known: Mapping[str, Any]) -> Mapping[str, Any]:
        try:
            access = model.access(os.environ)
        except KeyMissing:
            if has_model_key(known):
                return known
            raise
        keys = {key for value in access.headers.values() for key in (value, value.rpartition(" ")[2])}
        self.plan.secrets |= keys
        upstream = known or self._add(name, access)
        if has_model_key(upstream) and (
            variables := sorted(each for each in os.environ if os.environ[each] in keys)
        ):
            self.plan.notes.append(
                f"The gateway holds the key now. Take {' and '.join(variables)} out of the agent's shell, or "
                "its scripts can spend around the budget."
            )
        return upstream

    def _add(self, name: str, access: ModelAccess) -> Mapping[str, Any]:
        upstream: dict[str, Any] = {"model": {"url": access.url}}
        if access.headers:
            upstream["headers"] = dict(access.headers)
        # The agent may have written its settings, and must not be able to name a variable of the gateway's.
        if any("${" in text for text in (access.url, *access.headers.values())):
            raise CannotConnect(
                f"The model's address or key names a variable. Write `upstreams.{name}` yourself."
            )
        try:
            alone = add_entry("", "upstreams", upstream, name)
            settings_in(Document.parse(alone.encode(), self.home.settings), self.home)
        except DocumentError as error:
            raise CannotConnect(f"The upstream `{name}` would not load: {error.problems[0].cause}") from None
        settings = self.plan.file(self.home.settings, self.home.root)
        settings.after = add_entry(settings.after or "", "upstreams", upstream, name)
        return upstream


def findings(site: Site, gateway: str, settings: Mapping[str, Any]) -> Iterator[Finding]:
    """For `doctor`. `settings` are the gateway's, as they are written."""
    title, again = site.harness.title, site.connect_command
    if not (name := site.model_upstream(gateway)):
        if site.model_settings:
            text = f"{title} reaches its model directly, so no budget limits what it spends."
            yield Finding("model", "note", text, f"{again} --model NAME")
    elif not (api := at(settings, "upstreams", name, "model")):
        text = f"{title} gets no answer from its model, since the settings have no `upstreams.{name}.model`."
        yield Finding("model", "fail", text, f"Add it, or run `{again} --undo`.")
    elif not at(api, "budget"):
        text = f"{title} reaches its model through the gateway, but nothing limits what it spends."
        yield Finding("model", "warn", text, _how_to_limit(name))
    else:
        yield Finding("model", "ok", f"{title} reaches its model through the gateway, on a budget.")


def _how_to_limit(name: str) -> str:
    return f"Give `upstreams.{name}.model` a budget, such as `budget: {{usd: 20, per: day}}`."
