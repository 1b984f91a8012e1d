"""An upstream that is a model's API, with the key that the gateway holds for it."""

from collections.abc import Iterable

from gateway.doors.upstreams import HttpUpstream
from gateway.log.redaction.known import known_secrets
from gateway.state.settings import Upstream
from gateway.state.settings.model_api import ModelApi
from gateway.upstream.http.scrub import Scrubber
from gateway.upstream.oauth.login import Login


class Provider(HttpUpstream):
    def __init__(
        self, name: str, settings: Upstream, api: ModelApi, login: Login | None, secrets: Iterable[str]
    ) -> None:
        """`secrets` are all the gateway's credentials, of which this provider is sent only some."""
        super().__init__(settings, api.url, login)
        self.name = name
        self.api = api
        sent = [self.base.query, *settings.headers.values()]
        keys = settings.credentials() | {each for each in secrets if any(each in text for text in sent)}
        self.has_key = settings.has_model_key
        self._in_errors = Scrubber(keys)
        # A local server's key is often a plain word, such as its own name, which the model is free to write.
        words = known_secrets(frozenset(keys), None).words
        self._in_answers = Scrubber({key for key in keys if key.rpartition(" ")[2] not in words})

    def scrubber(self, status: int) -> Scrubber:
        """Only this upstream's own key is blanked, since any other change would spoil a signed reply."""
        if self.login:
            return Scrubber(self.login.secrets)
        return self._in_answers if status < 300 else self._in_errors
