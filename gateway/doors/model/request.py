"""Which of a provider's paths this door serves, and what the policy and the budget see of a request."""

import re
from dataclasses import dataclass
from typing import Any

from gateway.base.call import LONGEST_NAME
from gateway.base.credentials import PLACEHOLDER
from gateway.base.loose_json import Json, mapping
from gateway.base.web.problem import Problem, quoted
from gateway.base.zstd import zstd
from gateway.doors.model.dialects import ChatCompletions, Dialect, Messages, Responses
from gateway.doors.model.parsing import Parsed
from gateway.doors.model.provider_tools import KEYS, ProviderTool, models_of, provider_tools


@dataclass(frozen=True, slots=True)
class Endpoint:
    dialect: type[Dialect] | None = None  # None for a side route, at which the model writes nothing.
    only_compacts: bool = False


SIDE_ROUTE = Endpoint()

_GENERATING = {
    "/messages": Endpoint(Messages),
    "/chat/completions": Endpoint(ChatCompletions),
    "/responses": Endpoint(Responses),
    "/responses/compact": Endpoint(Responses, only_compacts=True),
}
# Those under `/api`, `/props` and `/version` are how clients ask a local server what it is.
_SIDE_ROUTES = re.compile(
    r"POST /(messages/count_tokens|responses/input_tokens|api/show)"
    r"|(GET|HEAD) /(models(/.+)?|api/(tags|v1/models|hello)|props|version|)"
)
_WINDOW_BITS = 23  # RFC 9659 allows HTTP no larger a window than these 8 MB.
_MOST_MODELS = 16
_TIERS = ("service_tier", "speed")
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_JUDGED = KEYS.union(_TIERS, _LIMITS, ("stream", "n"))


def endpoint_of(method: str, path: str) -> Endpoint | None:
    """None for any other path of the provider, which is an ordinary call."""
    path = path.removeprefix("/v1")
    if method == "POST" and path in _GENERATING:
        return _GENERATING[path]
    return SIDE_ROUTE if _SIDE_ROUTES.fullmatch(f"{method} {path}") else None


def decompressed(content: bytes, limit: int) -> bytes:
    """One harness sends zstd when it is signed in. The request goes on plain, as it was judged."""
    stream = zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _WINDOW_BITS})
    try:
        plain = stream.decompress(content, limit + 1)
    except zstd.ZstdError:
        plain = b""
    if len(plain) > limit:
        raise Problem(413, "too_large", f"The body is larger than the limit of {limit:,} bytes.")
    if not stream.eof or stream.unused_data:
        raise Problem(400, "bad_encoding", "The body is not one whole frame of zstd.")
    return plain


def without_token(content: bytes, token: str) -> bytes:
    """The agent's token gets into a history as soon as the agent lists its environment.

    Refusing that would end the conversation for good. So it is blanked, and in the same way each time, which
    keeps the provider's cache and its signatures valid.
    """
    return content.replace(token.encode(), PLACEHOLDER.encode())


class ModelRequest:
    def __init__(self, content: bytes, parsed: Parsed) -> None:
        """The bytes are forwarded as they are, since strict JSON has one reading."""
        self.content = content
        body, with_tools, self.parsing_cost = parsed
        for key in body:
            if key not in _JUDGED and key.casefold() in _JUDGED:  # Some servers ignore the case of a key.
                raise Problem(400, "duplicate_key", f"Write the key {quoted(key)} in lower case.")
        self.body: Json = body
        self.model, *self.fallbacks = _models(body)
        self.only_compacts = _only_compacts(body)
        self.is_streamed = bool(body.get("stream"))
        self.most_output = most_output(body)
        self.tools: list[ProviderTool] = provider_tools(with_tools)

    @property
    def args(self) -> Json:
        """What the policy can match, and the record keeps. No text of the conversation is among it."""
        body = self.body
        shown: Json = {key: str(body[key])[:40] for key in _TIERS if body.get(key)}
        shown |= {"max_tokens": self.most_output, "stream": self.is_streamed}
        shown["model"] = [self.model, *self.fallbacks] if self.fallbacks else self.model
        return {key: value for key, value in shown.items() if value}


def _models(body: Json) -> list[str]:
    """The policy must see every one."""
    names: list[Any] = models_of(body)
    if len(names) > _MOST_MODELS or not all(isinstance(it, str) and len(it) <= LONGEST_NAME for it in names):
        detail = f"A request names at most {_MOST_MODELS} models, each in up to {LONGEST_NAME} characters."
        raise Problem(400, "bad_json", detail)
    return names


def _only_compacts(body: Json) -> bool:
    """Anthropic has a parameter that asks for a summary in place of a reply, and OpenAI a last item."""
    last = items[-1] if isinstance(items := body.get("input"), list) and items else None
    return bool(body.get("compaction")) or mapping(last).get("type") == "compaction_trigger"


def most_output(body: Json) -> int | None:
    """The request's own limit on the tokens of its reply, over all the choices that it asks for."""
    limits = [limit for key in _LIMITS if isinstance(limit := body.get(key), int) and limit > 0]
    choices = body.get("n")
    return max(limits) * (max(choices, 1) if isinstance(choices, int) else 1) if limits else None
