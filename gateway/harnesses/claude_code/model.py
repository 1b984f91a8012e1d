"""Claude Code's settings for its model. Each variable in its settings overrides the shell's."""

import shlex
from collections.abc import Mapping
from types import MappingProxyType

from gateway.harnesses.hook_command import TOKEN
from gateway.harnesses.model_settings import ModelAccess, ModelDoor, ModelSettings
from gateway.harnesses.settings_files import CannotConnect, at, table
from gateway.harnesses.site import Edits

_URL, _HEADERS = "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"
_KEY, _BEARER = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


class ClaudeCodeModel(ModelSettings):
    sign_in_hosts = ("platform.claude.com",)
    optional_hosts = ("api.anthropic.com",)
    sandbox_defaults = MappingProxyType({("skipWebFetchPreflight",): True})  # It asks there about each site.

    def access(self, shell: Mapping[str, str]) -> ModelAccess:
        env, account = self.site.environment(shell, None), self.site.read(self.site.mcp_settings)
        if cloud := next((name for name in _CLOUDS if env.get(name, "") not in ("", "0", "false")), None):
            raise CannotConnect(f"With {cloud}, Claude Code speaks an API that the model door does not.")
        url, key = env.get(_URL) or "https://api.anthropic.com", env.get(_KEY)
        if bearer := env.get(_BEARER):
            return ModelAccess(url, {"authorization": f"Bearer {bearer}"})
        # A user who has turned this key down works on a subscription, and must not start to pay by the token.
        if not key or key[-20:] in (at(account, "customApiKeyResponses", "rejected") or ()):
            key = account.get("primaryApiKey")
        return ModelAccess(url, {"x-api-key": key} if isinstance(key, str) else {})

    def point_at(self, edits: Edits, door: ModelDoor) -> None:
        site = self.site
        # A helper keeps the token out of the variables that every command of the agent's inherits.
        helper = f"cat {shlex.quote(str(site.hook_folder / TOKEN))}"
        with edits.settings(site.user_settings, site.agent_home) as settings:
            env = table(settings, "env")
            env[_URL] = door.url
            # Its own hints tell a compaction and a side request from a turn.
            env["CLAUDE_CODE_GATEWAY_HINT_HEADERS"] = "1"
            if door.token_header:
                lines = str(env.get(_HEADERS) or "").splitlines()
                others = (line for line in lines if not line.startswith(f"{door.token_header}:"))
                env[_HEADERS] = "\n".join([*others, f"{door.token_header}: {door.token}"])
                if settings.get("apiKeyHelper") == helper:
                    del settings["apiKeyHelper"]
                return
            settings["apiKeyHelper"] = helper
            env[_KEY] = env[_BEARER] = ""
        if "primaryApiKey" in site.read(site.mcp_settings):
            with edits.settings(site.mcp_settings, site.agent_home) as account:
                del account["primaryApiKey"]
