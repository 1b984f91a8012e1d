"""Codex's settings for its model. A built-in provider cannot be changed, so one of ours takes its place."""

from collections.abc import Mapping

from gateway.base.loose_json import mapping
from gateway.harnesses.model_settings import NO_KEY, KeyMissing, ModelAccess, ModelDoor, ModelSettings
from gateway.harnesses.settings_files import CannotConnect, at, table
from gateway.harnesses.site import Edits

_KEY = "OPENAI_API_KEY"
_KEY_SETTINGS = ("env_key", "experimental_bearer_token", "auth", "requires_openai_auth")


class CodexModel(ModelSettings):
    sign_in_hosts = ("auth.openai.com",)
    optional_hosts = ("chatgpt.com",)

    def access(self, shell: Mapping[str, str]) -> ModelAccess:
        config, account = (
            self.site.read(self.site.user_settings),
            self.site.read(self.site.config / "auth.json"),
        )
        name = str(config.get("model_provider", "openai"))
        own = mapping(at(config, "model_providers", name))
        if not own and name != "openai":
            raise CannotConnect(f"Codex's provider `{name}` is not under `model_providers` in its settings.")
        key = shell.get(str(own.get("env_key"))) or own.get("experimental_bearer_token")
        is_signed_in = False
        if not own or own.get("requires_openai_auth"):
            key = key or shell.get("CODEX_API_KEY") or account.get(_KEY)
            is_signed_in = bool(account.get("tokens")) and not key
            key = None if is_signed_in else key or shell.get(_KEY)
            if not (key or is_signed_in):
                raise KeyMissing("Codex has neither a key nor a sign-in in its files. Run `codex login`.")
        usual = "https://chatgpt.com/backend-api/codex" if is_signed_in else "https://api.openai.com/v1"
        url = self.site.model_url() or usual
        return ModelAccess(str(url), {"authorization": f"Bearer {key}"} if key else {})

    def point_at(self, edits: Edits, door: ModelDoor) -> None:
        site, account_file = self.site, self.site.config / "auth.json"
        with edits.settings(site.user_settings, site.agent_home) as config:
            name = str(config.get("model_provider"))
            if not at(config, "model_providers", name):
                name = config["model_provider"] = "anchorgate"
                table(config, "model_providers", name).update(name="Anchorgate", requires_openai_auth=True)
                edits.notes.append(
                    "Codex lists its earlier sessions by provider, so resume those by their ids."
                )
            provider = table(config, "model_providers", name)
            provider.update(base_url=door.versioned_url, supports_websockets=False)
            if door.token_header:
                table(provider, "http_headers")[door.token_header] = door.token
                return
            used_account = provider.get("requires_openai_auth")
            for key in _KEY_SETTINGS:
                provider.pop(key, None)
            provider["experimental_bearer_token"] = door.token
        if used_account and site.read(account_file).get(_KEY):
            with edits.settings(account_file, site.agent_home) as account:
                account[_KEY] = NO_KEY
