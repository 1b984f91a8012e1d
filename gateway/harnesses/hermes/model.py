"""Hermes Agent's settings for its model. At the model door, its provider is the one called `custom`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gateway.base.loose_json import mapping
from gateway.harnesses.model_settings import NO_KEY, KeyMissing, ModelAccess, ModelDoor, ModelSettings
from gateway.harnesses.settings_files import CannotConnect, at, table
from gateway.harnesses.site import Edits

_MESSAGES = "anthropic_messages"


class Provider(NamedTuple):
    url: str
    key_variable: str


PROVIDERS = {
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai-api": Provider("https://api.openai.com/v1", "OPENAI_API_KEY"),
}


class HermesModel(ModelSettings):
    def access(self, shell: Mapping[str, str]) -> ModelAccess:
        model = mapping(self.site.read(self.site.user_settings).get("model"))
        name, variables = model.get("provider") or "auto", self.site.environment(shell, None)
        if name not in ("auto", "custom", *PROVIDERS):
            raise CannotConnect(
                f"The model door does not fit Hermes's provider `{name}`. Choose `custom` or one of "
                f"{', '.join(PROVIDERS)} with `hermes model`."
            )
        url = str(model.get("base_url") or PROVIDERS.get(name, PROVIDERS["openrouter"]).url)
        known = next((each for each in PROVIDERS.values() if _host(each.url) == _host(url)), None)
        key = model.get("api_key") or (known and variables.get(known.key_variable))
        if known and not key:
            raise KeyMissing(f"Hermes has no {known.key_variable}, in its .env or in this shell.")
        if _speaks_messages(model):
            return ModelAccess(url.rstrip("/").removesuffix("/v1"), {"x-api-key": str(key)} if key else {})
        return ModelAccess(url, {"authorization": f"Bearer {key}"} if key else {})

    def point_at(self, edits: Edits, door: ModelDoor) -> None:
        site = self.site
        with edits.settings(site.user_settings, site.agent_home) as config:
            if isinstance(config.get("model"), str):
                config["model"] = {"default": config["model"]}
            model = table(config, "model")
            if _speaks_messages(model):
                if door.token_header:
                    raise CannotConnect(
                        "Hermes adds no header to Anthropic's API, so the upstream needs a key."
                    )
                model["api_mode"] = _MESSAGES
            is_new = model.get("base_url") not in (door.url, door.versioned_url)
            model.update(
                provider="custom", base_url=door.url if _speaks_messages(model) else door.versioned_url
            )
            if door.token_header:
                model.setdefault("api_key", NO_KEY)
                table(model, "default_headers")[door.token_header] = door.token
            else:
                model["api_key"] = door.token
            if is_new and (ways := list(self._ways_around(config))):
                edits.notes.append(
                    f"Hermes can reach a model around the door until you take out {', '.join(ways)}."
                )

    def _ways_around(self, config: Mapping[str, Any]) -> Iterator[str]:
        variables = self.site.environment({}, None)
        names = ("CUSTOM_BASE_URL", *(each.key_variable for each in PROVIDERS.values()))
        yield from (f"{name} in {self.site.config / '.env'}" for name in names if variables.get(name))
        yield from (f"`{key}`" for key in ("fallback_providers", "fallback_model") if config.get(key))
        tasks = {f"auxiliary.{name}": each for name, each in mapping(config.get("auxiliary")).items()}
        for name, task in {**tasks, "delegation": config.get("delegation")}.items():
            if at(task, "base_url") or at(task, "provider") not in (None, "", "auto", "main"):
                yield f"the provider of `{name}`"


def _speaks_messages(model: Mapping[str, Any]) -> bool:
    is_anthropic = model.get("provider") == "anthropic" or _host(model.get("base_url")) == "api.anthropic.com"
    return is_anthropic or model.get("api_mode") == _MESSAGES


def _host(url: object) -> str | None:
    return urlsplit(str(url)).hostname
