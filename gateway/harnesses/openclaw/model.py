"""OpenClaw's settings for its model. The door takes the place of the default model's provider."""

import io
from collections.abc import Iterator, Mapping
from string import Template
from typing import Any

from gateway.base.loose_json import mapping, strings
from gateway.harnesses.model_settings import ModelAccess, ModelDoor, ModelSettings
from gateway.harnesses.settings_files import CannotConnect, at, read, table
from gateway.harnesses.site import Edits

_MESSAGES = "anthropic-messages"
_APIS = (_MESSAGES, "openai-completions", "openai-responses")
_BUILT_IN = {
    "anthropic": {"baseUrl": "https://api.anthropic.com", "api": _MESSAGES},
    "openai": {"baseUrl": "https://api.openai.com/v1", "api": "openai-responses"},
    "openrouter": {"baseUrl": "https://openrouter.ai/api/v1", "api": "openai-completions"},
}


def provider_in(settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name and the settings of the default model's provider."""
    model = at(settings, "agents", "defaults", "model")
    name = str(at(model, "primary") or model or "").partition("/")[0]
    return name, {**_BUILT_IN.get(name, {}), **mapping(at(settings, "models", "providers", name))}


class OpenClawModel(ModelSettings):
    def access(self, shell: Mapping[str, str]) -> ModelAccess:
        from dotenv import dotenv_values  # Every `run` imports this module, and few come here.

        site = self.site
        name, provider = provider_in(site.read(site.user_settings))
        if "baseUrl" not in provider or provider.get("api", "openai-completions") not in _APIS:
            raise CannotConnect(
                f"OpenClaw's default model needs a `baseUrl` under `models.providers`, and one of {_APIS}."
            )
        text = (read(site.config / ".env", site.agent_home) or "").removeprefix("\ufeff")
        own = dotenv_values(stream=io.StringIO(text), interpolate=False)
        variables = {**own, **shell}
        match provider.get("apiKey"):
            case str(written):
                key = Template(written).safe_substitute(variables) if "${" in written else written
            case {"source": "env", "id": str(variable)}:
                key = variables.get(variable) or ""
            case _:  # It may be in OpenClaw's own store, and then it stays there.
                key = variables.get(f"{name.upper()}_API_KEY") or ""
        if "${" in key:
            raise CannotConnect(f"The key of OpenClaw's provider `{name}` names a variable that is not set.")
        header = (
            {"x-api-key": key} if provider.get("api") == _MESSAGES else {"authorization": f"Bearer {key}"}
        )
        return ModelAccess(str(provider["baseUrl"]), header if key else {})

    def point_at(self, edits: Edits, door: ModelDoor) -> None:
        site = self.site
        with edits.settings(site.user_settings, site.agent_home) as settings:
            name, before = provider_in(settings)
            url = door.url if before.get("api") == _MESSAGES else door.versioned_url
            provider = table(settings, "models", "providers", name)
            provider["baseUrl"] = url
            if door.token_header:
                table(provider, "headers")[door.token_header] = door.token
            else:  # Without `auth`, a key in OpenClaw's own store would come first.
                provider.update(apiKey=door.token, auth="api-key")
            if others := sorted({*_providers_named(settings)} - {name}):
                edits.notes.append(f"OpenClaw also names models of {', '.join(others)}, which pass no door.")
        # What an agent's own copy says comes before the settings.
        for file in sorted(site.config.glob("agents/*/agent/models.json")):
            if at(site.read(file), "providers", name):
                with edits.settings(file, site.agent_home) as copy:
                    del table(copy, "providers")[name]


def _providers_named(settings: Mapping[str, Any]) -> Iterator[str]:
    for agent in (at(settings, "agents", "defaults"), *mapping(at(settings, "agents", "entries")).values()):
        models = [at(agent, "model"), at(agent, "heartbeat", "model"), at(agent, "subagents", "model")]
        yield from (each.partition("/")[0] for each in strings(models) if "/" in each)
