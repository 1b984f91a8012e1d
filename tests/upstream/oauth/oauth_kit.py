"""A strict authorization server with an API behind it, on the rig's upstream, and `anchorgate login`."""

import base64
import hashlib
import json
import os
import secrets
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import httpx

from tests.rig import eventually, forks

CLIENT_SECRET = "client+" + "secret/5e1b7d"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"
ISSUER_METADATA = "/.well-known/oauth-authorization-server/tenant"


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Provider:
    """Each refresh token works once. One that comes again ends the login, as at the strictest servers."""

    def __init__(self, upstream):
        self.upstream, self.url = upstream, upstream.url
        self.requests = []  # the forms that the token endpoint has got
        self.issued = []  # every token
        self.access, self.refresh = set(), {"seed-refresh-token-1"}  # those that work
        self.answer_with = {"expires_in": 3600}  # A field that is None is left out.
        self.failure = None  # a body and a status
        self.takes_basic = True
        self.before_answering = lambda: None
        self._codes = {}
        self.documents = {
            RESOURCE_METADATA: {
                "resource": f"{self.url}/mcp",
                "authorization_servers": [f"{self.url}/tenant"],
                "scopes_supported": ["notes"],
            },
            ISSUER_METADATA: {
                "issuer": f"{self.url}/tenant",
                "authorization_endpoint": f"{self.url}/authorize",
                "token_endpoint": f"{self.url}/token",
                "registration_endpoint": f"{self.url}/register",
                "code_challenge_methods_supported": ["S256"],
            },
        }
        for path in self.documents:
            upstream.on(path)(lambda handler: handler.reply(self.documents[handler.path]))
        upstream.on("/token")(self._token)
        upstream.on("/register")(lambda handler: handler.reply({"client_id": "registered"}, 201))
        upstream.on("/api/echo")(self.guarded(self._echo))
        upstream.on("/api/send")(self.guarded(self._echo))
        upstream.on("/mcp")(self.guarded(upstream.answers.get("/mcp", self._echo)))

    def settings(self, **more):
        return {"token_url": f"{self.url}/token", "client_id": "ours", "client_secret": CLIENT_SECRET, **more}

    def guarded(self, answer):
        def check(handler):
            if handler.headers.get("authorization", "").removeprefix("Bearer ") in self.access:
                return answer(handler)
            return handler.reply({"error": "invalid_token"}, 401, {"www-authenticate": "Bearer"})

        return check

    def consent(self, link, **more):
        """Where the browser is sent once the operator has agreed."""
        asked, code = query_of(link), secrets.token_urlsafe()
        self._codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state'], **more})}"

    def _echo(self, handler):
        handler.reply(
            {"heard": ["this", *self.issued]}, headers={"x-heard": handler.headers["authorization"]}
        )

    def _token(self, handler):
        form = dict(parse_qsl(handler.body.decode()))
        if self.takes_basic and (basic := handler.headers.get("authorization")):
            pair = base64.b64decode(basic.removeprefix("Basic ")).decode().split(":")
            form |= dict(zip(("client_id", "client_secret"), map(unquote, pair), strict=True))
        self.requests.append(form)
        self.before_answering()
        if self.failure:
            return handler.reply(*self.failure)
        client = form.get("client_id"), form.get("client_secret")
        if client not in (("ours", CLIENT_SECRET), ("registered", None)):
            return handler.reply({"error": "invalid_client"}, 401)
        if not self._is_granted(form):
            return handler.reply({"error": "invalid_grant", "error_description": json.dumps(form)}, 400)
        tokens = {"access_token": secrets.token_hex(12), "refresh_token": secrets.token_hex(12)}
        if form["grant_type"] == "client_credentials":
            del tokens["refresh_token"]
        tokens = {name: value for name, value in (tokens | self.answer_with).items() if value is not None}
        self.access.add(tokens["access_token"])
        if "refresh_token" in tokens:
            self.refresh = {tokens["refresh_token"]}
        self.issued += [tokens[name] for name in ("access_token", "refresh_token") if name in tokens]
        return handler.reply({"token_type": "Bearer", **tokens})

    def _is_granted(self, form):
        if form["grant_type"] == "refresh_token" and form["refresh_token"] not in self.refresh:
            self.refresh = set()
            return False
        if form["grant_type"] != "authorization_code":
            return True
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = {"code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("=")}
        proof |= {name: form.get(name) for name in ("redirect_uri", "client_id", "resource")}
        asked = self._codes.pop(form["code"], {})
        return all(asked.get(name) == value for name, value in proof.items())


@contextmanager
def logging_in(home, name):
    """Runs the command up to its `link`. It has `paste`, and after the block `status` and `output`."""
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "w") as typing, NamedTemporaryFile("a") as console:
        words = ["login", name, "--home", str(home.root)]
        process = forks.start(words, {"PATH": os.defpath}, (stdin, console, console))
        output = Path(console.name).read_text
        try:
            eventually(lambda: "paste" in output() or process.poll() is not None, 90)
            links = [line for line in output().splitlines() if line.startswith("http")]
            assert links, output()
            login = SimpleNamespace(link=links[0], paste=lambda text: print(text, file=typing, flush=True))
            yield login
            login.status, login.output = process.wait(60), output()
        finally:
            process.kill()


def visit(url):
    return httpx.get(url, trust_env=False, verify=False)


def sign_in(home, name, provider):
    with logging_in(home, name) as login:
        visit(provider.consent(login.link))
    assert login.status == 0, login.output
