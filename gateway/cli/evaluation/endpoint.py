"""The user's model, over HTTP, in either vendor's format."""

import time
from collections.abc import Mapping
from typing import Any

import httpx

from gateway.base.folding import single_spaced
from gateway.cli.evaluation.tasks import Tool
from gateway.client.link import http_url
from gateway.client.messages import Result, is_overflow

_PAUSES = (1, 4, 16)  # seconds, before each further try
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_MISCONFIGURED = (401, 403, 404, 405)
_TIMEOUT = httpx.Timeout(600, connect=10)


class EndpointError(Exception):
    """One request failed."""


class Overflow(EndpointError):
    """The conversation does not fit the context window."""


class Unreachable(EndpointError):
    """The address, the key or the model's name is wrong, so no request would fare better."""


class Endpoint:
    """OpenAI's Chat Completions."""

    key_variable = "OPENAI_API_KEY"

    def __init__(self, url: str, model: str, key: str, extra: Mapping[str, Any]) -> None:
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The API key has characters that no key has.")
        self._url = self._address(str(http_url(url)).rstrip("/"))
        self._http = httpx.Client(headers=self._headers(key), timeout=_TIMEOUT)
        self._model, self._key, self._extra = model, key, extra

    def close(self) -> None:
        self._http.close()

    def ask(self, system: str, tools: Mapping[str, Tool], messages: list[Any]) -> Any:
        body = {"model": self._model, **self._body(system, tools, messages), **self._extra}
        response = self._post({name: value for name, value in body.items() if value is not None})
        if response.is_success:
            try:
                return response.json()
            except ValueError:
                raise EndpointError(f"{self._url} did not answer with JSON.") from None
        said = response.text.replace(self._key, "[key]") if self._key else response.text
        problem = f"{self._url} answered {response.status_code}: {single_spaced(said)[:300]}"
        if response.status_code in _MISCONFIGURED or response.is_redirect:
            raise Unreachable(problem)
        raise Overflow(problem) if is_overflow(said) else EndpointError(problem)

    def answering(self, results: list[Result]) -> list[Any]:
        return [{"role": "tool", "tool_call_id": each.id, "content": each.text} for each in results]

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        pauses = iter(_PAUSES)
        while True:
            try:
                response = self._http.post(self._url, json=body)
            except httpx.HTTPError as error:
                kind = Unreachable if isinstance(error, httpx.ConnectError) else EndpointError
                raise kind(f"{self._url} did not answer: {error or type(error).__name__}") from None
            busy = response.status_code in _BUSY and not is_overflow(response.text)
            if not busy or (pause := next(pauses, None)) is None:
                return response
            asked = response.headers.get("retry-after", "")
            time.sleep(min(int(asked), 60) if asked.isdecimal() else pause)

    def _address(self, base: str) -> str:
        return base.removesuffix("/chat/completions") + "/chat/completions"

    def _headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def _body(self, system: str, tools: Mapping[str, Tool], messages: list[Any]) -> dict[str, Any]:
        functions = [tool.offered(name, "parameters") for name, tool in tools.items()]
        return {
            "messages": [{"role": "system", "content": system}, *messages],
            "tools": [{"type": "function", "function": each} for each in functions] or None,
        }


class AnthropicEndpoint(Endpoint):
    key_variable = "ANTHROPIC_API_KEY"

    def answering(self, results: list[Result]) -> list[Any]:
        blocks = [
            {"type": "tool_result", "tool_use_id": each.id, "content": each.text, "is_error": each.failed}
            for each in results
        ]
        return [{"role": "user", "content": blocks}]

    def _address(self, base: str) -> str:
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def _headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def _body(self, system: str, tools: Mapping[str, Tool], messages: list[Any]) -> dict[str, Any]:
        return {
            "system": system,
            "messages": messages,
            "tools": [tool.offered(name, "input_schema") for name, tool in tools.items()] or None,
            "max_tokens": 4096,
            "cache_control": {"type": "ephemeral"},  # OpenAI caches unasked
        }
