"""Asking an authorization server for tokens, and reading its answer."""

import re
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_token_request
from yarl import URL

from gateway.state.logins import StoredLogin
from gateway.state.settings import Upstream
from gateway.state.tables import new_id, now
from gateway.upstream.oauth.fetching import Answer, Declined, NoAnswer, fetch

SECRET_METHODS = ("client_secret_basic", "client_secret_post")

_TOKEN = re.compile(r"[!-~]{1,16384}")
_PASSING_ERRORS = ("temporarily_unavailable", "server_error", "slow_down")
_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_LONGEST_LIFE = 10 * 365 * 86400


async def request_tokens(upstream: Upstream, row: StoredLogin, grant: str, **fields: Any) -> StoredLogin:
    """The row with new tokens. Raises Declined or NoAnswer.

    Servers differ in where they want a client's secret. Until that is known, both places are tried.
    """
    assert upstream.oauth
    secret, url = upstream.oauth.client_secret or row.client_secret, URL(row.token_url)
    form = prepare_token_request(grant, resource=row.resource, **fields)
    methods = SECRET_METHODS if row.auth_method not in SECRET_METHODS else (row.auth_method,)
    for method in methods if secret else ("none",):
        plain = {"content-type": "application/x-www-form-urlencoded"}
        _, headers, body = ClientAuth(row.client_id, secret, method).prepare("POST", str(url), plain, form)
        answer = await fetch(upstream, url, body, headers)
        if not _is_declined(answer) or answer.body.get("error") == "invalid_grant":
            break
    if _is_declined(answer):
        raise Declined(answer)
    access, refresh = answer.body.get("access_token"), answer.body.get("refresh_token")
    if answer.status >= 300 or not _is_token(access):
        raise NoAnswer(f"{url.host} answered HTTP {answer.status} with no access token.")
    lifetime = _lifetime(answer.body.get("expires_in"))
    renewed: dict[str, Any] = {
        "serial": new_id("tokens"),
        "auth_method": method,
        "access_token": access,
        "refresh_token": refresh if _is_token(refresh) else row.refresh_token,
        "obtained_at": max(now(), row.obtained_at),  # The log must never seem to know of a later login.
        "expires_at": lifetime and now() + lifetime,
        "claimed_until": None,
    }
    return StoredLogin(**row.model_dump() | renewed)


def _is_declined(answer: Answer) -> bool:
    """GitHub and Slack decline with the status 200."""
    error = answer.body.get("error")
    if answer.status >= 500 or answer.status in _PASSING_STATUSES or error in _PASSING_ERRORS:
        return False
    return bool(error) or answer.status >= 400


def _is_token(value: object) -> bool:
    """It goes into a header, so it must be one word."""
    return isinstance(value, str) and bool(_TOKEN.fullmatch(value))


def _lifetime(expires_in: Any) -> timedelta | None:
    """Some servers give it as text, and some give none."""
    try:
        return timedelta(seconds=min(max(1, int(float(expires_in))), _LONGEST_LIFE))
    except (TypeError, ValueError, OverflowError):
        return None
