"""What a request would have the provider do beside writing a reply: search, fetch, run code, call a server.

No other door sees that happen, so each such tool is judged as a call before the request leaves. The list
here is of the tools that are harmless or that the client runs. Any other kind is taken for the provider's.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from yarl import URL

from gateway.base.loose_json import Json, mapping, objects, word
from gateway.base.web.problem import Problem

MOST_TOOLS = 32

# A policy knows these two by the same names whoever runs them. Any other gets its upstream's name in front.
_WELL_KNOWN = ("web_search", "web_fetch")
_VERSION = re.compile(r"(_preview)?(_[0-9]{8}|_[0-9]{4}_[0-9]{2}_[0-9]{2})?\Z")
_NOT_JUDGED = frozenset(
    {"function", "custom", "namespace", "bash", "text_editor", "memory", "wait", "local_shell", "apply_patch"}
    | {"computer", "computer_use", "computer_toolset", "browser_toolset"}
    # These only tell the time, or look among the tools that the request offers.
    | {"clock", "tool_search", "tool_search_tool_regex", "tool_search_tool_bm25"}
    | {"mcp_toolset"}  # It chooses among the tools of an entry of `mcp_servers`, which is judged.
)
_ALIASES = {"code_interpreter": "code_execution", "shell": "code_execution"}
# Parameters that switch a tool on without an entry in `tools`. A stored prompt may bring any tools with it.
_PARAMETERS = {
    "web_search_options": "web_search",
    "search_parameters": "web_search",
    "container": "code_execution",
    "plugins": "plugins",
    "prompt": "stored_prompt",
    "background": "background",
}
# The keys of a request that this module reads.
KEYS = frozenset(
    {*_PARAMETERS, "model", "models", "fallbacks", "mcp_servers", "tools", "system", "messages", "input"}
)
_SEARCHING_MODEL = re.compile(r"-search-(preview|api)|:online(:|\Z)")
_HOLDS_PARTS = ("content", "output", "source", "file", "tool_changes")
_LINKS = ("image_url", "file_url", "video_url", "audio_url", "document_url")
_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE)
_CREDENTIALS = ("authorization", "authorization_token", "headers")


class ProviderTool(NamedTuple):
    kind: str
    args: Json
    url: str | None = None  # Where the provider would connect to, if the request says.

    def name(self, upstream: str) -> str:
        return self.kind if self.kind in _WELL_KNOWN else f"{upstream}.{self.kind}"

    @property
    def address(self) -> tuple[str | None, int | None]:
        """An address that parsers could read differently has no host, so no exception for a host applies."""
        try:
            url = URL(self.url or "")
            is_plain = url.scheme in ("http", "https") and not re.search(
                r"[\\@%]", str(self.url).split("/")[2]
            )
            return (url.raw_host, url.port) if is_plain else (None, None)
        except (ValueError, IndexError):
            return None, None


def provider_tools(request: Json) -> list[ProviderTool]:
    found: list[ProviderTool] = []
    lists = (request.get(key) for key in ("system", "messages", "input"))
    for tool in (*_switched_on(request), *_within(request, *lists)):
        if tool not in found:
            found.append(tool)
        if len(found) > MOST_TOOLS:
            detail = f"The request has the provider use more than {MOST_TOOLS} tools and links."
            raise Problem(400, "too_many_tools", detail)
    return found


def has_provider_tools(key: str, item: Json) -> bool:
    """Whether `provider_tools` would find any in this item of the request's list `key`."""
    return any(_of_definitions(item) if key == "tools" else _within(item))


def models_of(request: Json) -> list[object]:
    """The model, and those that the provider may fall back to, which are given by name or as objects."""
    lists = (request.get(key) or [] for key in ("fallbacks", "models"))
    others = (each for listed in lists for each in (listed if isinstance(listed, list) else [listed]))
    return [request.get("model", ""), *(it.get("model") if isinstance(it, dict) else it for it in others)]


def _switched_on(request: Json) -> Iterator[ProviderTool]:
    for parameter, kind in _PARAMETERS.items():
        if request.get(parameter) not in (None, False, []):
            yield ProviderTool(kind, {} if parameter == "prompt" else {parameter: request[parameter]})
    if any(_SEARCHING_MODEL.search(word(model) or "") for model in models_of(request)):
        yield ProviderTool("web_search", {})
    for server in _listed(request.get("mcp_servers")):
        yield ProviderTool("mcp", _shown(server), word(server.get("url")))


def _within(*nodes: object) -> Iterator[ProviderTool]:
    """Tools may also be added in the middle of a conversation, and a link is a fetch of the provider's.

    Only the request's own structure is walked. The arguments of a past call may hold anything.
    """
    waiting: list[Any] = [*nodes]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        if not isinstance(node, dict):
            continue
        for key, value in node.items():
            if key in _HOLDS_PARTS:
                waiting.append(value)
            elif key == "tools":
                yield from _of_definitions(value)
            elif key == "tool":
                yield from _of_definitions(mapping(value).get("definition"))
            elif (link := _link_at(node, key)) and not link.startswith("data:"):
                yield ProviderTool("web_fetch", {"url": link}, link)


def _link_at(part: Json, key: str) -> str | None:
    value = part[key]
    if key == "file_data":  # It is meant for base64, but some providers take a link there too.
        return value if isinstance(value, str) and _SCHEME.match(value) else None
    if key in _LINKS or (key == "url" and part.get("type") == "url"):
        return word(value) or word(mapping(value).get("url"))
    return None


def _of_definitions(definitions: object) -> Iterator[ProviderTool]:
    for tool in _listed(definitions):
        if "tools" in tool:
            yield from _of_definitions(tool["tools"])
        # Anthropic's own format gives a client's tool no type. Nor have Google's, which the provider runs.
        is_plain = ("name" in tool or "function" in tool) and "type" not in map(
            str.casefold, tool.keys() - {"type"}
        )
        written = tool.get("type") or ("custom" if is_plain else "unknown")
        if written in ("function", "custom"):
            continue
        kind = re.sub(r"\W", "_", _VERSION.sub("", str(written)[:64], count=1), flags=re.ASCII)
        is_local = kind == "shell" and mapping(tool.get("environment")).get("type", "local") == "local"
        if not (kind in _NOT_JUDGED or is_local or (kind, tool.get("execution")) == ("video_read", "client")):
            yield ProviderTool(_ALIASES.get(kind, kind), _shown(tool), word(tool.get("server_url")))


def _listed(value: object) -> list[Json]:
    return [value] if isinstance(value, dict) else objects(value)


def _shown(definition: Json) -> Json:
    """The agent's credentials for a remote server stay out of the record and off the card."""
    return {key: value for key, value in definition.items() if key not in (*_CREDENTIALS, "cache_control")}
