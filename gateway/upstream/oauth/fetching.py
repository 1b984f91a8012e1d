"""The requests that OAuth itself needs. Each is bounded in time and size, and follows no redirect."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from yarl import URL

from gateway.base.console import ExplainedError
from gateway.base.refusal import Code, Refusal
from gateway.state.settings import Upstream
from gateway.upstream.http import client
from gateway.upstream.http.reply_body import read_whole

_PATIENCE_SECONDS = 20
_LARGEST = 256 * 1024
_STANDARD_ERRORS = (
    *("invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target"),
    *("unauthorized_client", "unsupported_grant_type", "access_denied", "interaction_required"),
)
_HEADERS = {"accept": "application/json", "accept-encoding": "identity", "user-agent": "anchorgate"}


class NoAnswer(ExplainedError):
    """A server could not be reached, or is failing. The message has none of its words."""


class Answer(NamedTuple):
    status: int
    body: dict[str, Any]  # empty unless it was a JSON object
    location: str | None


class Declined(Exception):
    """An authorization server said no. `said` has its own words, which may repeat a secret."""

    def __init__(self, answer: Answer) -> None:
        error, description = answer.body.get("error"), answer.body.get("error_description")
        self.code = str(error) if error in _STANDARD_ERRORS else f"HTTP {answer.status}"
        self.said = ": ".join(str(each) for each in (error or self.code, description) if each)
        super().__init__(self.code)


async def fetch(upstream: Upstream, url: URL, content: str = "", headers: Mapping[str, str] = {}) -> Answer:
    """A GET, or with `content` a POST. It carries none of the upstream's own headers."""
    method, tls = "POST" if content else "GET", upstream.tls_for(url.host)
    try:
        async with (
            asyncio.timeout(_PATIENCE_SECONDS),
            client.new_session() as http,
            client.send(
                http, method, url, _HEADERS | dict(headers), content.encode(), None, tls=tls
            ) as reply,
        ):
            body = await read_whole(reply.content.iter_any(), _LARGEST)
    except TimeoutError:
        raise NoAnswer(f"{url.host} did not answer in time.") from None
    except Refusal as refusal:
        if refusal.code is Code.OUTCOME_UNKNOWN:
            raise NoAnswer(f"The reply of {url.host} could not be read.") from None
        raise NoAnswer(f"A request to {url.host} failed. {refusal.detail}") from None
    try:
        value = json.loads(body or b"")
    except (ValueError, RecursionError):
        value = None
    return Answer(reply.status, value if isinstance(value, dict) else {}, reply.headers.get("location"))
