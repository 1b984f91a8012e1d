"""Getting an upstream's first tokens: by the authorization code flow with PKCE, or as a client alone."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from secrets import token_urlsafe

from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from gateway.base.console import ExplainedError
from gateway.base.folding import shortened
from gateway.log import Redactor
from gateway.state.logins import StoredLogin, login_id
from gateway.state.settings import Upstream
from gateway.upstream.oauth.callback import Callback
from gateway.upstream.oauth.discovery import AuthorizationServer, Discovery
from gateway.upstream.oauth.fetching import Answer, Declined
from gateway.upstream.oauth.login import configured
from gateway.upstream.oauth.token_endpoint import request_tokens

_LONGEST_QUOTE = 600


class SignIn:
    def __init__(
        self, name: str, upstream: Upstream, show: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        """`show` gets the link that the operator must open."""
        assert upstream.oauth
        self._name = name
        self._upstream = upstream
        self._oauth = upstream.oauth
        self._show = show
        self._warn = warn
        self._secrets = upstream.credentials()

    def run(self) -> StoredLogin:
        """Returns the row to store. Raises ExplainedError."""
        try:
            if self._oauth.acts_for_itself:
                row, scopes = configured(self._name, self._upstream), self._oauth.scopes
                return asyncio.run(request_tokens(self._upstream, row, "client_credentials", scope=scopes))
            if self._oauth.token_url and not self._oauth.authorize_url:
                raise ExplainedError(f"To sign in to `{self._name}`, set `authorize_url` under its `oauth`.")
            with closing(Callback(self._oauth.redirect_url)) as callback:
                return self._through_a_browser(callback)
        except Declined as declined:
            said = shortened(Redactor(self._secrets).text(declined.said), _LONGEST_QUOTE)
            raise ExplainedError(f"The authorization server declined: {said}") from None

    def _through_a_browser(self, callback: Callback) -> StoredLogin:
        server, authorize_url, scopes = None, self._oauth.authorize_url, self._oauth.scopes
        if authorize_url:
            row = configured(self._name, self._upstream)
        else:
            server, row = asyncio.run(self._discover(callback.url))
            authorize_url, scopes = server.authorize_url, server.scopes
            self._warn(
                f"`{self._name}` signs in through {server.issuer}, for: {' '.join(scopes) or 'its default'}"
            )
        verifier = token_urlsafe(48)
        self._show(
            prepare_grant_uri(
                authorize_url,
                client_id=row.client_id,
                response_type="code",
                redirect_uri=callback.url,
                scope=scopes,
                state=callback.state,
                code_challenge=create_s256_code_challenge(verifier),
                code_challenge_method="S256",
                resource=row.resource,
            )
        )
        answer = callback.wait(self._warn)
        if server:
            _check_issuer(server, answer)
        if "error" in answer:
            raise Declined(Answer(200, answer, None))
        self._secrets |= {answer["code"], verifier, *row.secrets}
        proof = {"code": answer["code"], "code_verifier": verifier, "redirect_uri": callback.url}
        return asyncio.run(request_tokens(self._upstream, row, "authorization_code", **proof))

    async def _discover(self, redirect_url: str) -> tuple[AuthorizationServer, StoredLogin]:
        discovery = Discovery(self._upstream)
        server, client_id = await discovery.find(), self._oauth.client_id
        client = {"client_id": client_id} if client_id else await discovery.register(server, redirect_url)
        return server, StoredLogin(
            id=login_id(self._name, self._upstream),
            upstream=self._name,
            token_url=server.token_url,
            resource=server.resource,
            **client,
        )


def _check_issuer(server: AuthorizationServer, answer: dict[str, str]) -> None:
    """A server could send the browser on to another issuer, so as to be handed that one's code (RFC 9207)."""
    is_promised = server.metadata.get("authorization_response_iss_parameter_supported") is True
    if answer.get("iss", None if is_promised else server.issuer) != server.issuer:
        raise ExplainedError(f"The answer did not come from {server.issuer}, so it was not used.")
